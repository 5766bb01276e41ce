"""The encoder as a source: a view of each word."""

from collections.abc import Sequence

from adaicl_core.models import Encoder, Role
from adaicl_core.questions import Spans
from adaicl_core.sources.source import Source
from adaicl_core.types import Arrays, Item, Output, Use

WORDS = Output("encoder", "words", Use.VIEW)


class EncoderSource(Source):
    """Reads the field that spans are marked in."""

    name, outputs, role = WORDS.source, (WORDS,), Role.ENCODER
    model: Encoder

    def __init__(self, question: Spans, model: Encoder) -> None:
        self._question, self.model = question, model

    @property
    def identity(self) -> str:
        return f"{self.model.identity}|{self._question.cache_key()!a}"

    def read(self, inputs: Sequence[Item]) -> list[Arrays]:
        texts = [item[self._question.field] for item in inputs]
        found = self.model.encode(texts, list(map(self._question.words, inputs)))
        return [{WORDS: table} for table in found]
