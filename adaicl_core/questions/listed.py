"""What the kinds have in common whose options come with each item, one on each line of a field."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from adaicl_core.estimators.candidates import Candidates, OwnOptions
from adaicl_core.questions.prompting import ReadingLimits
from adaicl_core.questions.question import Question
from adaicl_core.text.wording import Label, Wording
from adaicl_core.types import Floats, Item, Reading, Scores

MOST_LISTED = 50  # options of one item that are read; each takes a prompt


@dataclass(frozen=True)
class Listed(Question, OwnOptions):
    """The language model is asked about each option alone. An option is named by its position."""

    field: int = 0

    takes_prompts = False
    limits = ReadingLimits(pool=400, held_out=0, step=32)
    options = Label("yes"), Label("no")

    @property
    def asked(self) -> Wording:
        question = f"{self.wording.question} Is this option a good answer?".strip()
        fields = (*self._others(self.wording.fields), "Option")
        return replace(self.wording, fields=fields, question=question)

    def candidates(self, item: Item) -> list[str]:
        return item[self.field].split("\n")[:MOST_LISTED] if item[self.field] else []

    def is_read_whole(self, item: Item) -> bool:
        return item[self.field].count("\n") < MOST_LISTED

    def asked_about(self, item: Item) -> list[Item]:
        return [(*self._others(item), text) for text in self.candidates(item)]

    def combined(self, found: Sequence[Scores]) -> Scores:
        """Each option's log-odds of "yes", and its state."""
        odds = np.array([one.log_probs[0] - one.log_probs[1] for one in found], dtype=np.float32)
        return Scores(odds, np.stack([one.hidden for one in found]) if found else odds[:, None])

    def parts(self, item: Item) -> list[str]:
        return ["\n".join(self._others(item)) or self.asked.question, *self.candidates(item)]

    def cache_key(self) -> list[object]:
        return [*super().cache_key(), "listed", self.field]

    def estimator(self, pool: Sequence[Reading], names: Floats) -> Candidates:
        return Candidates(pool, self)

    def _others(self, texts: Sequence[str]) -> list[str]:
        return [text for at, text in enumerate(texts) if at != self.field]


def are_positions(answer: object) -> bool:
    return isinstance(answer, tuple) and all(isinstance(at, int) and at >= 0 for at in answer)
