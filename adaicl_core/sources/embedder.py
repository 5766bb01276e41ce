"""The embedder as a source: of whole texts, and of a long text's passages."""

from collections.abc import Sequence

import numpy as np

from adaicl_core.models import Embedder, Role
from adaicl_core.questions import Question
from adaicl_core.sources.source import Cost, Source
from adaicl_core.text.passages import passages
from adaicl_core.types import Arrays, Item, Output, Use

EMBEDDING = Output("embedder", "embedding", Use.EMBEDDING)
PARTS = Output("embedder", "parts", Use.PARTS)
LIKENESS = Output("embedder", "likeness", Use.LIKENESS)
PASSAGES = Output("passages", "embeddings", Use.PASSAGES)


class EmbedderSource(Source):
    """Embeds the whole item, and each text that the question compares or lists."""

    name, outputs, cost, role = EMBEDDING.source, (EMBEDDING,), Cost.LOW, Role.EMBEDDER
    model: Embedder

    def __init__(self, question: Question, model: Embedder) -> None:
        self._question, self.model = question, model

    @property
    def identity(self) -> str:
        return f"embedding|{self.model.identity}"

    def read(self, inputs: Sequence[Item]) -> list[Arrays]:
        return [{EMBEDDING: row} for row in self.model.embed([text for (text,) in inputs])]

    def inputs(self, item: Item) -> list[Item]:
        is_pair = self._question.compares_fields and len(item) > 1
        parts = item[:2] if is_pair else self._question.parts(item)
        return [(text,) for text in (joined(item), *parts)]

    def combine(self, item: Item, found: Sequence[Arrays]) -> Arrays:
        if len(found) == 1:
            return found[0]
        parts = np.array([one[EMBEDDING] for one in found[1:]])
        if self._question.compares_fields:
            return {**found[0], LIKENESS: parts[:1] @ parts[1]}
        return {**found[0], PARTS: parts}


class PassageSource(EmbedderSource):
    """A text can have hundreds of passages, so it costs as much as a language model."""

    name, cost = PASSAGES.source, Cost.HIGH

    def inputs(self, item: Item) -> list[Item]:
        return [(text,) for text in passages(item)]

    def combine(self, item: Item, found: Sequence[Arrays]) -> Arrays:
        return {PASSAGES: np.array([one[EMBEDDING] for one in found])} if found else {}


def joined(item: Item) -> str:
    return "\n".join(text for text in item if text)
