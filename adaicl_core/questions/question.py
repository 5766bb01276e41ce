"""What every kind of question has."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from adaicl_core.estimators import Estimator
from adaicl_core.questions.prompting import Prompting
from adaicl_core.questions.scoring import Scoring
from adaicl_core.types import Answer, Floats, Item, Reading


@dataclass(frozen=True)
class Question(Prompting, Scoring):
    """One question about each item: what an answer is, and how answers are learnt."""

    compares_fields: ClassVar[bool] = False
    shares_answers: ClassVar[bool] = False  # an answer holds for a near-copy of its item too

    @property
    def learns_from_readings(self) -> bool:
        """If not, a label acts only as an example in a prompt, and its embedding is enough."""
        return not self.is_generative

    def parts(self, item: Item) -> list[str]:
        """Texts that are embedded beside the whole item."""
        return []

    def answer_from(self, saved: Any) -> Answer:
        """An answer that went through JSON, which has lists in place of tuples."""
        return tuple(map(self.answer_from, saved)) if isinstance(saved, list) else saved

    @abstractmethod
    def check(self, answer: Answer) -> None:
        """Raise ValueError unless this is an answer to the task."""

    @abstractmethod
    def estimator(self, pool: Sequence[Reading], names: Floats) -> Estimator:
        """`names` are the options' embeddings."""
