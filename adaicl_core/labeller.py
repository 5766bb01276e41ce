"""The learner for a notebook: texts and label names in, batches and predictions out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, cast, get_args

import numpy as np

from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.learning.predictor import Predictor
from adaicl_core.models import (
    DEFAULT_EMBEDDER,
    DEFAULT_MODEL,
    MULTILINGUAL_EMBEDDER,
    MULTILINGUAL_MODEL,
    Embedder,
    LanguageModel,
)
from adaicl_core.models.model_set import ModelSet
from adaicl_core.models.protocols import Precision
from adaicl_core.progress import Progress, silent
from adaicl_core.questions import Label, SingleChoice, Wording
from adaicl_core.records.records import Records
from adaicl_core.records.replies import Replies, Reply, Stance
from adaicl_core.records.tasks import Tasks
from adaicl_core.saved import (
    Files,
    ModelNames,
    Saved,
    SavedError,
    SavedQuestion,
    read_folder,
    write_folder,
)
from adaicl_core.saved.card import card
from adaicl_core.saved.models import needed, opened, precision_here
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES, SelectionOptions
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.sources.reader import Reader
from adaicl_core.study import Study
from adaicl_core.text.language import are_foreign
from adaicl_core.types import MAX_CHARACTERS, Floats, Item, Prediction

Text: TypeAlias = str | Sequence[str]  # several strings for a pair


class Labeller:
    """Reads all of `texts` once, when it is made. After that a text is named by its position.

    `labels` are names, or names with their descriptions. `options` are a strategy's settings.
    """

    def __init__(
        self,
        texts: Sequence[Text],
        labels: Sequence[str] | Mapping[str, str],
        question: str = SingleChoice.default_question,
        *,
        strategy: str = DEFAULT_STRATEGY,
        metric: Aim = DEFAULT_AIM,
        examples: int = 0,
        model: str | LanguageModel | None = None,
        embedder: str | Embedder | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> None:
        items, names = _items(texts), list(labels)
        if not items:
            raise ValueError("there are no texts")
        if isinstance(labels, str) or len(set(names)) < max(2, len(names)):
            raise ValueError("give at least two label names, each once")
        if strategy not in STRATEGIES:
            raise ValueError(f"no strategy '{strategy}'; choose one of: {', '.join(STRATEGIES)}")
        if metric not in get_args(Aim):
            raise ValueError(f"no metric '{metric}'; choose one of: {', '.join(get_args(Aim))}")
        if examples < 0:
            raise ValueError("examples cannot be negative")
        selection = SelectionOptions(**options)

        hints = labels if isinstance(labels, Mapping) else {}
        fields = ("Text", *(f"Text {n}" for n in range(2, len(items[0]) + 1)))
        described = tuple(Label(name, hints.get(name, "")) for name in names)
        asked = SingleChoice(described, wording=Wording(fields, question), aim=metric)
        if not (model or embedder) and are_foreign(items):
            model, embedder = MULTILINGUAL_MODEL, MULTILINGUAL_EMBEDDER
        embedder, model, precision = _models(
            embedder or DEFAULT_EMBEDDER, model or DEFAULT_MODEL, "auto"
        )
        reader = Reader(asked, ModelSet(embedder, model), MemoryCache())
        bulk = BulkReader(reader, progress)
        pool = Pool(asked, bulk.read_pool(items), reader.prompter.names)
        predictor = Predictor(Learner(pool, STRATEGIES[strategy], selection), bulk, examples)
        models = ModelNames(embedder=embedder.name, model=model.name, precision=precision)
        notes = {"strategy": strategy, "options": selection.model_dump()}
        self._start(predictor, "label", names, items, Saved(models, [], notes))

    @classmethod
    def load(
        cls,
        folder: str | PathLike[str],
        *,
        model: str | LanguageModel | None = None,
        embedder: str | Embedder | None = None,
        progress: Progress = silent,
    ) -> Self:
        """What `save` or `adaicl save` wrote. Name the models only if they have moved."""
        labeller = cls.__new__(cls)
        try:
            labeller._open(read_folder(Path(folder)), embedder, model, progress)
        except SavedError as error:
            raise SavedError(f"{folder} cannot be used: {error}") from None
        return labeller

    def save(self, folder: str | PathLike[str]) -> None:
        """Into a new folder, which then holds all the texts and their labels."""
        saved = self._with_positions()
        write_folder(Path(folder), saved.files(card(saved, [self._study.bulk])))

    @property
    def texts(self) -> list[Text]:
        """By position."""
        return [item if len(item) > 1 else item[0] for item in self._items]

    @property
    def label_names(self) -> list[str]:
        """In the order of the columns of `predict_proba`."""
        return list(self._names)

    @property
    def labels(self) -> dict[int, str]:
        """What has been taught, oldest first. Equal texts go by the first one's position."""
        return {position: self._names[label] for position, label in self._labels.items()}

    def next_batch(self, size: int = 1) -> list[int]:
        """The positions of the most useful texts to label, best first."""
        return self._current().next_tasks(max(0, size))

    def teach(self, position: int, label: str) -> None:
        """Give a text its label, or change it."""
        if label not in self._names:
            raise ValueError(f"{label!r} is not one of the labels: {', '.join(self._names)}")
        self.forget(position)
        self._labels[self._first(position)] = self._names.index(label)

    def forget(self, position: int) -> None:
        self._labels.pop(self._first(position), None)
        self._is_changed = True

    def predict(self, texts: Sequence[Text] | None = None) -> list[Prediction]:
        """A prediction for each of `texts`, by default the pool. A taught text gets its label."""
        items = self._items if texts is None else _items(texts, len(self._items[0]))
        found = self._predictor().predict(items, self._study.readings)
        return [one.changed(self._names[cast(int, one.label)], one.confidence) for one in found]

    def predict_proba(self, texts: Sequence[Text] | None = None) -> Floats:
        """(texts, labels). The label that `predict` gives has its confidence here."""
        rows = [one.probabilities for one in self.predict(texts)]
        return np.array(rows, dtype=float).reshape(len(rows), len(self._names))

    def __getstate__(self) -> Files:
        """For pickle and joblib: the saved form, which leaves out the models."""
        return self._with_positions().files(card="")

    def __setstate__(self, files: Files) -> None:
        self._open(files, None, None, silent)

    def _start(
        self, predictor: Predictor, name: str, names: Sequence[str], items: list[Item], saved: Saved
    ) -> None:
        """`saved` has what is saved beside the learner. A task of the study is a position."""
        learner, tasks = predictor.learner, Tasks(dict(enumerate(items)))
        self._name, self._names, self._items, self._saved = name, names, items, saved
        self._correction, self._doubts = predictor.correction, predictor.doubts_unfamiliar
        self._labels = {tasks.tasks_of[item][0]: label for item, label in learner.labels.items()}
        self._is_changed = True
        self._study = Study(
            Records(learner.pool.question, tuple(names), Replies(tasks)),
            predictor.bulk,
            examples=predictor.examples,
            readings={**learner.readings, **learner.pool.readings},
            tuned=predictor.tuned,
            answer_sources={source.name: source for source in learner.answer_sources},
        ).with_learner(learner)

    def _first(self, position: int) -> int:
        return self._study.tasks.tasks_of[self._items[position]][0]

    def _current(self) -> Study:
        """Labels go in together when they are needed, since `fit` brings thousands."""
        if self._is_changed:
            given = enumerate(self._labels.items())
            replies = [Reply(at, task, Stance.ANSWERED, label) for at, (task, label) in given]
            self._study = self._study.with_replies(Replies(self._study.tasks, replies))
            self._is_changed = False
        return self._study

    def _predictor(self) -> Predictor:
        predictor = self._current().predictor
        assert predictor
        return replace(predictor, correction=self._correction, doubts_unfamiliar=self._doubts)

    def _with_positions(self) -> Saved:
        predictor = self._predictor()
        rows = {item: row for row, item in enumerate(predictor.learner.held)}
        notes = {**self._saved.notes, "positions": [rows[i] for i in self._items if i in rows]}
        return Saved(
            self._saved.models, [SavedQuestion.of(self._name, self._names, predictor)], notes
        )

    def _open(
        self,
        files: Files,
        embedder: str | Embedder | None,
        model: str | LanguageModel | None,
        progress: Progress,
    ) -> None:
        saved = Saved.of(files)
        kept, names, notes = saved.questions[0], saved.models, saved.notes
        if not isinstance(question := kept.learner.pool.question, SingleChoice):
            raise SavedError("a Labeller gives one label of several. Use it with adaicl predict")
        if names.is_served and not model:
            raise SavedError("its language model ran on a server. Use it with adaicl predict")
        with needed("language model", names.model):
            embedder, model, _ = _models(
                embedder or names.embedder, model or names.model, precision_here(names.precision)
            )
        reader = Reader(question, ModelSet(embedder, model), MemoryCache())
        predictor = opened(kept, reader, progress)
        strategy = notes.get("strategy", DEFAULT_STRATEGY)
        if strategy not in STRATEGIES:
            raise SavedError(f"it has a strategy, '{strategy}', that is not known here")
        options = SelectionOptions(**notes.get("options", {}))
        learner = kept.learner.with_strategy(STRATEGIES[strategy], options)
        held = learner.held
        items = [held[row] for row in notes.get("positions", range(len(held)))]
        # A project's own notes are left out: the answers in them would overrule new labels.
        own = {"strategy": strategy, "options": options.model_dump()}
        predictor = replace(predictor, learner=learner)
        self._start(predictor, kept.name, kept.label_names, items, Saved(names, [], own))


def _models(
    embedder: str | Embedder, model: str | LanguageModel, precision: Precision
) -> tuple[Embedder, LanguageModel, Precision]:
    """Not loaded yet."""
    # Importing torch takes seconds, and every command imports this package.
    from adaicl_core.finetune.tuned_model import language_model
    from adaicl_core.models.device import best_device
    from adaicl_core.models.sentence_embedder import SentenceEmbedder

    device = best_device(precision)
    if isinstance(embedder, str):
        embedder = SentenceEmbedder(embedder, device)
    if isinstance(model, str):
        model = language_model(model, device)
    return embedder, model, device.precision


def _items(texts: Sequence[Text], fields: int | None = None) -> list[Item]:
    if isinstance(texts, str):
        raise TypeError("give a list of texts, not one string")
    items = []
    for position, text in enumerate(texts):
        parts = tuple(text) if isinstance(text, tuple | list) else (text,)
        if not parts or not all(isinstance(part, str) for part in parts):
            raise TypeError(f"text {position} is not a string or a tuple of strings: {text!r}")
        if len(parts) != (fields := fields or len(parts)):
            raise ValueError(f"text {position} has {len(parts)} part(s), and the others {fields}")
        items.append(tuple(str(part).strip()[:MAX_CHARACTERS] for part in parts))
    return items
