"""The learner for a notebook: texts and label names in, batches and predictions out."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast, get_args

from adaicl_core.bulk import BulkReader
from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim
from adaicl_core.learner import Learner
from adaicl_core.models import DEFAULT_EMBEDDER, DEFAULT_MODEL, Embedder, LanguageModel
from adaicl_core.pool import Pool
from adaicl_core.predictor import Predictor
from adaicl_core.progress import Progress, silent
from adaicl_core.reader import MemoryCache, Reader
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES, SelectionOptions
from adaicl_core.tasks import Label, SingleChoice, Wording
from adaicl_core.types import MAX_CHARACTERS, Item

Text: TypeAlias = str | Sequence[str]  # several strings for a pair


class Prediction(NamedTuple):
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
        self._items, self._names = _items(texts), list(labels)
        if not self._items:
            raise ValueError("there are no texts")
        if isinstance(labels, str) or len(set(self._names)) < max(2, len(self._names)):
            raise ValueError("give at least two label names, each once")
        if strategy not in STRATEGIES:
            raise ValueError(f"no strategy '{strategy}'; choose one of: {', '.join(STRATEGIES)}")
        if metric not in get_args(Aim):
            raise ValueError(f"no metric '{metric}'; choose one of: {', '.join(get_args(Aim))}")
        if examples < 0:
            raise ValueError("examples cannot be negative")
        selection, self._examples = SelectionOptions(**options), examples

        hints = labels if isinstance(labels, Mapping) else {}
        fields = ("Text", *(f"Text {n}" for n in range(2, len(self._items[0]) + 1)))
        described = tuple(Label(name, hints.get(name, "")) for name in self._names)
        task = SingleChoice(described, wording=Wording(fields, question), aim=metric)
        reader = Reader(task, *_loaded(embedder, model), MemoryCache())
        self._bulk = BulkReader(reader, progress)
        self._readings = self._bulk.read_pool(self._items)
        pool = Pool(task, self._readings, reader.embed_labels())
        self._learner = Learner(pool, STRATEGIES[strategy], selection)
        self._position = {item: at for at, item in reversed(list(enumerate(self._items)))}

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
        items = self._items if texts is None else _items(texts, len(self._items[0]))
        guesses = Predictor(self._learner, self._bulk).predict(items, self._examples)
        return [Prediction(self._names[cast(int, one.answer)], one.confidence) for one in guesses]


def _loaded(embedder: str | Embedder, model: str | LanguageModel) -> tuple[Embedder, LanguageModel]:
    # Importing torch takes seconds, and every command imports this package.
    from adaicl_core.models.device import best_device
    from adaicl_core.models.sentence_embedder import SentenceEmbedder
    from adaicl_core.tuning.tuned_model import language_model

    if isinstance(embedder, str):
        embedder = SentenceEmbedder(embedder, best_device())
    if isinstance(model, str):
        model = language_model(model, best_device())
    embedder.load()
    model.load()
    return embedder, model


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
