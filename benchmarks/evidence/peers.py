"""The default learner on the real sets, beside SetFit, small-text and TF-IDF.

All get the same pools and test rows, and the first two our embedder. They come with the `peers`
extra.
"""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np
import setfit
import small_text
import torch
from datasets import Dataset as Table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from adaicl_backend.json_type import Json
from adaicl_backend.tables.labelled import Dataset
from adaicl_core.simulation import Rows
from adaicl_core.types import Floats, Indices
from benchmarks.evidence import real
from benchmarks.evidence.bench import Bench, point_at, print_table

SETS, SEEDS = real.SETS, real.SEEDS
# SetFit takes minutes a run, so it gets the first seed of these sets, and the two small budgets.
_SETFIT_SETS, _SETFIT_BUDGETS = ("counselling", "fomc_tone", "technical_debt"), (30, 100)
_HEAD = {"class_weight": "balanced", "max_iter": 1000}
_LOOSENESS = (1, 100)  # the head's C. SetFit gets the last, and the others whichever does better.
_PAIR_ROUNDS = 20  # of SetFit's contrastive pairs for each label
_QUERY_STRATEGIES = ("BreakingTies", "LightweightCoreset", "RandomSampling")
_QUERY_SIZE = 10

Predictor: TypeAlias = Callable[[Rows], Indices]


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    found: dict[str, dict[str, list[Json]]] = {"Ours": {}, "small-text": {}, "TF-IDF": {}}
    for name in sets:
        ours = real.curve(bench, name, seeds)
        found["Ours"][name] = [point_at(ours, labels) for labels in real.BUDGETS]
        for peer, measure in (("small-text", _small_text), ("TF-IDF", _tf_idf)):
            key = f"{peer}-{name}-{seeds}-seeds"
            found[peer][name] = bench.once(key, partial(measure, bench, name, seeds))["curve"]
    _print(found, sets, real.BUDGETS)

    if tuned := [name for name in sets if name in _SETFIT_SETS]:
        found["SetFit"] = {
            name: [
                bench.once(f"setfit-{name}-{labels}", partial(_setfit, bench, name, labels))
                for labels in _SETFIT_BUDGETS
            ]
            for name in tuned
        }
        _print(found, tuned, _SETFIT_BUDGETS)


def _print(found: dict[str, dict[str, list[Json]]], sets: Sequence[str], at: Sequence[int]) -> None:
    rows = [
        [tool, *(real.cell([curves[name][step] for name in sets]) for step in range(len(at)))]
        for tool, curves in found.items()
    ]
    print_table([", ".join(sets), *(f"{labels} labels" for labels in at)], rows)


def _point(predicted: Indices, rows: Rows) -> Json:
    truth = _labels(rows)
    macro = f1_score(truth, predicted, average="macro")
    return {"mean": 100 * float(np.mean(predicted == truth)), "macro_f1": 100 * float(macro)}


def _mean_curve(runs: Sequence[Sequence[Json]]) -> list[Json]:
    return [
        {key: float(np.mean([point[key] for point in points])) for key in points[0]}
        for points in zip(*runs, strict=True)
    ]


def _whole(bench: Bench, name: str) -> tuple[Dataset, Rows]:
    dataset = bench.dataset(name, None, None)
    assert dataset.test
    return dataset, dataset.test


def _with_every_class(pool: Rows, seed: int) -> Indices:
    """The pool's positions in random order, but for one of each class, which come first.

    No peer can predict a class that it has not seen, so they get this for free.
    """
    order = np.random.default_rng([seed, 1]).permutation(len(pool.labels))
    _, firsts = np.unique(_labels(pool)[order], return_index=True)
    return np.concatenate([order[firsts], np.delete(order, firsts)])


def _best(
    dataset: Dataset,
    test: Rows,
    seeds: int,
    settings: Iterable[tuple[Any, ...]],
    train: Callable[..., list[Predictor]],
) -> Json:
    """The test curve of the setting with the best macro-F1 on the pool rows that seeds left out.

    `train` takes a pool, its seed and a setting, and gives a predictor for each budget.
    """
    found = []
    for setting in settings:
        own, tested = [], []
        for seed in range(seeds):
            pool = dataset.pool.drawn(seed)
            rest = dataset.pool.only([row for row in dataset.pool.items if row not in pool.items])
            predictors = train(pool, seed, *setting)
            own += [_point(predict(rest), rest)["macro_f1"] for predict in predictors]
            tested.append([_point(predict(test), test) for predict in predictors])
        found.append((sum(own), {"setting": setting, "curve": _mean_curve(tested)}))
    return max(found, key=lambda pair: pair[0])[1]


def _predictor(head: Any, vectors: Callable[[Rows], Any]) -> Predictor:
    return lambda rows: np.asarray(head.predict(vectors(rows)))


def _tf_idf(bench: Bench, name: str, seeds: int) -> Json:
    def train(pool: Rows, seed: int, looseness: float) -> list[Predictor]:
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|\S")
        known, answers = words.fit_transform(_texts(pool)), _labels(pool)
        taught = (_with_every_class(pool, seed)[:labels] for labels in real.BUDGETS)
        heads = (
            LogisticRegression(C=looseness, **_HEAD).fit(known[at], answers[at]) for at in taught
        )
        return [_predictor(head, lambda rows: words.transform(_texts(rows))) for head in heads]

    return _best(*_whole(bench, name), seeds, product(_LOOSENESS), train)


def _setfit(bench: Bench, name: str, budget: int, seed: int = 0) -> Json:
    torch.set_float32_matmul_precision("medium")  # bfloat16 products, as in our own reading
    dataset, test = _whole(bench, name)
    pool = dataset.pool.drawn(seed)
    taught, texts = _with_every_class(pool, seed)[:budget], _texts(pool)
    model = trained_setfit(
        bench, [texts[at] for at in taught], _labels(pool)[taught].tolist(), seed
    )
    return _point(model.predict(_texts(test), as_numpy=True), test)


def trained_setfit(
    bench: Bench, texts: list[str], labels: list[int], seed: int, **bounds: int
) -> Any:
    table = Table.from_dict({"text": texts, "label": labels})
    model = setfit.SetFitModel.from_pretrained(
        bench.settings.embedder, head_params=_HEAD | {"C": _LOOSENESS[-1]}
    )
    with tempfile.TemporaryDirectory() as folder:
        arguments = setfit.TrainingArguments(
            folder,
            num_iterations=_PAIR_ROUNDS,
            seed=seed,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            **bounds,
        )
        setfit.Trainer(model, arguments, train_dataset=table).train()
    return model


class _OnEmbeddings(small_text.SklearnClassifier):  # type: ignore[misc]
    """A small-text classifier whose inputs are already embeddings."""

    def embed(self, rows: Any, return_proba: bool = False, **_: Any) -> Any:
        return (rows.x, self.predict_proba(rows)) if return_proba else rows.x


def _small_text(bench: Bench, name: str, seeds: int) -> Json:
    dataset, test = _whole(bench, name)
    bulk, classes = bench.simulator.reader(dataset.question), len(dataset.question.options)

    def embedded(rows: Rows) -> Floats:
        readings = bulk.read(rows.items.values(), bulk.reader.quick)
        return np.stack([readings[item].embedding for item in rows.items.values()])

    def train(pool: Rows, seed: int, strategy: str, looseness: float) -> list[Predictor]:
        np.random.seed(seed)  # small-text draws from the global generator
        factory = SimpleNamespace(
            new=lambda: _OnEmbeddings(LogisticRegression(C=looseness, **_HEAD), classes)
        )
        answers, start = _labels(pool), _with_every_class(pool, seed)[:classes]
        hidden = np.full(len(answers), small_text.LABEL_UNLABELED)
        rows = small_text.SklearnDataset(embedded(pool), hidden, np.arange(classes))
        learner = small_text.PoolBasedActiveLearner(factory, getattr(small_text, strategy)(), rows)
        learner.initialize_data(start, answers[start])
        heads = []
        for budget in real.BUDGETS:
            while left := budget - len(learner.indices_labeled):
                learner.update(answers[learner.query(min(_QUERY_SIZE, left))])
            heads.append(learner.classifier.model)
        return [_predictor(head, embedded) for head in heads]

    return _best(dataset, test, seeds, product(_QUERY_STRATEGIES, _LOOSENESS), train)


def _texts(rows: Rows) -> list[str]:
    return ["\n".join(item) for item in rows.items.values()]


def _labels(rows: Rows) -> Indices:
    return np.array(list(rows.labels.values()))
