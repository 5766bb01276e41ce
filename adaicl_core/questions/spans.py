"""Mark stretches of one field, such as named entities. An answer is a sorted tuple of `Span`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from adaicl_core.estimators.tagging import Tagging
from adaicl_core.questions.metrics import ClassScore, class_scores, members, micro_f1
from adaicl_core.questions.question import Question
from adaicl_core.text.wording import Label
from adaicl_core.text.words import word_bounds
from adaicl_core.types import Floats, Item, Reading, Span

Marked: TypeAlias = tuple[Span, ...]


@dataclass(frozen=True)
class Spans(Question):
    """A small generative model is poor at this, so the encoder reads in its place."""

    labels: tuple[Label, ...]
    field: int = 0

    default_question = "Which spans of the text does each option name?"
    metric = "span-f1"
    takes_prompts = has_first_prompt = False

    def words(self, item: Item) -> list[tuple[int, int]]:
        return word_bounds(item[self.field])

    def cache_key(self) -> list[object]:
        return ["words", self.field]

    def answer_from(self, saved: Any) -> Marked:
        return tuple(Span(*span) for span in saved)

    def check(self, answer: Marked) -> None:
        if not isinstance(answer, tuple) or not all(
            isinstance(span, Span) and 0 <= span.start < span.end and span.label < len(self.labels)
            for span in answer
        ):
            raise ValueError(f"{answer!r} is not a tuple of the question's spans")

    def tally(self, answers: Sequence[Marked]) -> list[tuple[str, int]]:
        counts = Counter(span.label for spans in answers for span in spans)
        return [(label.name, counts[at]) for at, label in enumerate(self.labels)]

    def estimator(self, pool: Sequence[Reading], names: Floats) -> Tagging:
        return Tagging(pool, len(self.labels), self.field)

    def score(self, guessed: Sequence[Marked | None], truth: Sequence[Marked]) -> float:
        """A span is right if its start, its end and its label are."""
        return micro_f1(guessed, truth)

    def class_scores(
        self, guessed: Sequence[Marked | None], truth: Sequence[Marked]
    ) -> dict[str, ClassScore]:
        labels = ([span.label for span in spans] for spans in members(guessed, truth))
        return class_scores([label.name for label in self.labels], *labels)
