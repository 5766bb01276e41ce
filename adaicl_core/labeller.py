"""The learner for a notebook: texts and label names in, batches and predictions out."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias, cast, get_args

import numpy as np

from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.learning.predictor import Predictor
from adaicl_core.models import DEFAULT_EMBEDDER, DEFAULT_MODEL, Embedder, LanguageModel
from adaicl_core.models.protocols import Precision
from adaicl_core.progress import Progress, silent
from adaicl_core.questions import Label, SingleChoice, Wording
from adaicl_core.review.confidence import agreeing_with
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
from adaicl_core.saved.models import load_models, needed, precision_here
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES, SelectionOptions
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.sources.reader import Reader
from adaicl_core.types import MAX_CHARACTERS, Floats, Item, Opinion

Text: TypeAlias = str | Sequence[str]  # several strings for a pair


class Prediction(NamedTuple):
    """A text's suggested label, and the chance that it is right."""

    label: str
    confidence: float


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
        model: str | LanguageModel = DEFAULT_MODEL,
        embedder: str | Embedder = DEFAULT_EMBEDDER,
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
        embedder, model, precision = _models(embedder, model, "auto")
        embedder.load()
        model.load()
        self._bulk = BulkReader(Reader(asked, embedder, model, MemoryCache()), progress)
        pool = Pool(asked, self._bulk.read_pool(items), self._bulk.reader.embed_labels())
        learner = Learner(pool, STRATEGIES[strategy], selection)
        models = ModelNames(embedder=embedder.name, model=model.name, precision=precision)
        notes = {"strategy": strategy, "options": selection.model_dump()}
        self._start(Saved(models, [SavedQuestion("label", names, learner, examples)], notes), items)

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
        write_folder(Path(folder), saved.files(card(saved, [self._bulk])))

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
        taught = self._learner.labels.items()
        return {self._position[item]: self._names[label] for item, label in taught}

    def next_batch(self, size: int = 1) -> list[int]:
        """The positions of the most useful texts to label, best first."""
        return [self._position[item] for item in self._learner.rank(max(0, size))]

    def teach(self, position: int, label: str) -> None:
        """Give a text its label, or change it."""
        if label not in self._names:
            raise ValueError(f"{label!r} is not one of the labels: {', '.join(self._names)}")
        item = self._items[position]
        self._learner.teach(item, self._readings[item], self._names.index(label))

    def forget(self, position: int) -> None:
        self._learner.forget(self._items[position])

    def predict(self, texts: Sequence[Text] | None = None) -> list[Prediction]:
        """A prediction for each of `texts`, by default the pool. A taught text gets its label."""
        guesses = (one.guess for one in self._opinions(texts))
        return [Prediction(self._names[cast(int, one.answer)], one.confidence) for one in guesses]

    def predict_proba(self, texts: Sequence[Text] | None = None) -> Floats:
        """(texts, labels). The label that `predict` gives has its confidence here."""
        opinions = self._opinions(texts)
        rows = [agreeing_with(one.guess, cast(Floats, one.probabilities)) for one in opinions]
        return np.array(rows, dtype=float).reshape(len(rows), len(self._names))

    def __getstate__(self) -> Files:
        """For pickle and joblib: the saved form, which leaves out the models."""
        return self._with_positions().files(card="")

    def __setstate__(self, files: Files) -> None:
        self._open(files, None, None, silent)

    def _opinions(self, texts: Sequence[Text] | None) -> list[Opinion]:
        items = self._items if texts is None else _items(texts, len(self._items[0]))
        question, predictor = self._saved.questions[0], Predictor(self._learner, self._bulk)
        found = predictor.opinions(items, question.examples, self._readings)
        return [one._replace(guess=question.correction.applied(one.guess)) for one in found]

    def _start(self, saved: Saved, items: list[Item]) -> None:
        self._saved, self._items = saved, items
        self._learner, self._names = saved.questions[0].learner, saved.questions[0].label_names
        self._readings = {**self._learner.readings, **self._learner.pool.readings}
        self._position = {item: at for at, item in reversed(list(enumerate(items)))}

    def _with_positions(self) -> Saved:
        saved, learner = self._saved, self._learner
        rows = {item: row for row, item in enumerate(_held(learner))}
        notes = {**saved.notes, "positions": [rows[item] for item in self._items if item in rows]}
        return Saved(saved.models, saved.questions, notes)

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
        self._bulk = BulkReader(Reader(question, embedder, model, MemoryCache()), progress)
        load_models(self._bulk.reader, kept.learner, set())
        strategy = notes.get("strategy", DEFAULT_STRATEGY)
        if strategy not in STRATEGIES:
            raise SavedError(f"it has a strategy, '{strategy}', that is not known here")
        options = SelectionOptions(**notes.get("options", {}))
        learner = kept.learner.with_strategy(STRATEGIES[strategy], options)
        held = _held(learner)
        items = [held[row] for row in notes.get("positions", range(len(held)))]
        # A project's own notes are left out: the answers in them would overrule new labels.
        own = {"strategy": strategy, "options": options.model_dump()}
        self._start(Saved(names, [kept._replace(learner=learner)], own), items)


def _held(learner: Learner) -> list[Item]:
    """The pool's items, and then the labelled ones outside it."""
    return list(dict.fromkeys([*learner.pool.items, *learner.readings]))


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
