"""Texts with their true classes and their readings, made up or from a real set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.special import log_softmax

from adaicl_core.estimators.views import unit_rows
from adaicl_core.models.model_set import ModelSet
from adaicl_core.questions import Label, SingleChoice
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.sources.embedder import EMBEDDING
from adaicl_core.sources.language_model import SCORES
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Floats, Indices, Item, Reading

MODELS = "good", "useless", "confidently wrong"
_SHARES = 0.52, 0.3, 0.14, 0.04
_WIDTH, _SEPARATION = 8, 3.0
_DISGUISED = 0.2  # of the texts look, to a wrong model, just like those of another class


@dataclass(frozen=True)
class World:
    """Distinct texts. The classes are numbered from the commonest."""

    readings: Sequence[Reading]
    truth: Indices
    names: Floats  # the classes' embeddings

    @property
    def is_hard(self) -> np.ndarray[Any, np.dtype[np.bool_]]:
        """The fifth whose true class the model likes least."""
        scores = log_softmax(np.stack([one.arrays[SCORES] for one in self.readings]), axis=1)
        own = scores[np.arange(len(scores)), self.truth]
        return np.asarray(own < np.quantile(own, 0.2))

    def seen_as(self, classes: Sequence[int]) -> dict[Item, Reading]:
        """The readings under a codebook that has only these classes."""
        if list(classes) == list(range(len(self.names))):
            return {one.item: one for one in self.readings}
        return {
            one.item: replace(one, arrays={**one.arrays, SCORES: one.arrays[SCORES][list(classes)]})
            for one in self.readings
        }


def made_up(model: str, size: int, rng: np.random.Generator) -> World:
    classes = len(_SHARES)
    truth = rng.choice(classes, size, p=_SHARES)
    looks = rng.choice(classes, size, p=_SHARES) if model == "useless" else truth
    if model == "confidently wrong":
        looks = np.where(rng.random(size) < _DISGUISED, (truth + 1) % classes, truth)
    names = np.eye(classes, _WIDTH, dtype=np.float32)
    points = _SEPARATION * names[looks] + rng.standard_normal((size, _WIDTH), dtype=np.float32)
    scores = _SEPARATION * points[:, :classes]
    if model == "confidently wrong":  # and its word is that of the next class
        scores = 3 * np.roll(scores, 1, axis=1)
    sources = frozenset({EMBEDDING.source, SCORES.source})
    arrays = zip(unit_rows(points), log_softmax(scores, axis=1), strict=True)
    readings = [
        Reading((f"t{number}",), {EMBEDDING: embedding, SCORES: opinion}, sources)
        for number, (embedding, opinion) in enumerate(arrays)
    ]
    return World(readings, truth, names)


def reader_for(names: Sequence[str]) -> BulkReader:
    """All texts come with their readings, so its models need only names."""
    model: Any = SimpleNamespace(name="none", identity="none", is_on_gpu=False)
    question = SingleChoice(tuple(map(Label, names)))
    return BulkReader(Reader(question, ModelSet(model, model, load=lambda *_: None), MemoryCache()))
