"""What a tuned folder says of itself, beside the files that transformers writes."""

from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, PositiveFloat, ValidationError

from adaicl_core.finetune.cloze import Cloze
from adaicl_core.finetune.objective import Ends, Objective, TuningError
from adaicl_core.finetune.options import DRAWS, MethodName
from adaicl_core.questions import Number, Question, SingleChoice
from adaicl_core.text.fingerprint import fingerprint
from adaicl_core.types import Item

FILE = "prompt.json"


class TunedManifest(BaseModel):
    """How a tuned model was made, and how it is prompted."""

    format: Literal[1] = 1
    method: MethodName
    base_model: str
    fields: int
    labels: list[str]
    options: list[int]  # each label's place in the labeling config
    scale: Ends | None
    template: str | None  # None for a new head
    label_words: dict[str, str]
    label_tokens: list[list[int]]
    trained_on: list[str]  # fingerprints, which do not give the texts away
    demonstrations: list[list[Item]] = []  # of each label
    embedder: str | None = None  # that finds the similar ones
    draws: int = DRAWS
    temperature: PositiveFloat = 1.0  # the logits are divided by it

    @classmethod
    def of(cls, folder: Path) -> "TunedManifest | None":
        """None for any other model."""
        if not (path := folder / FILE).is_file():
            return None
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            is_newer = first["loc"] == ("format",)
            fault = "is from a newer AdaICL. Upgrade" if is_newer else f"is damaged: {first['msg']}"
            raise TuningError(f"{path} {fault}") from None

    @property
    def objective(self) -> Objective:
        return Objective(tuple(self.labels), tuple(self.options), self.scale)

    @property
    def cloze(self) -> Cloze | None:
        return Cloze(self.template, tuple(self.label_words.values())) if self.template else None

    def suits(self, question: Question) -> bool:
        """Whether this is the task that it was tuned for. The labels' order does not matter."""
        if not self.template or len(question.wording.fields) != self.fields:
            return False
        if isinstance(question, Number):
            return bool(self.scale and question.bounds in (None, (self.scale.low, self.scale.high)))
        if not isinstance(question, SingleChoice) or self.scale:
            return False
        usual = {option.name for option in question.options if not option.is_group}
        return usual <= set(self.labels) <= set(question.answers)

    def has_seen(self, item: Item) -> bool:
        return fingerprint(item) in self._seen

    @cached_property
    def _seen(self) -> frozenset[str]:
        return frozenset(self.trained_on)
