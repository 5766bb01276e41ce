"""The slow learner's model as a source: an opinion of each item that it was not trained on."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

from adaicl_core.models.hub import Pretrained
from adaicl_core.questions import Question
from adaicl_core.sources.source import Source
from adaicl_core.text.fingerprint import fingerprint
from adaicl_core.types import Arrays, Floats, Item, Output, Use

if TYPE_CHECKING:  # it imports torch
    from adaicl_core.finetune.slow_learner import SlowLearner

TUNED = Output("tuned model", "scores", Use.LEARNT)


class TunedWeights(NamedTuple):
    """What it takes to build a tuned model again."""

    base_model: str
    trained_on: frozenset[str]  # the items' fingerprints
    arrays: Mapping[str, Floats]  # the weights that tuning changed


class TunedSource(Source):
    """It says nothing of the items that it has seen, so that no label is judged by itself."""

    name, outputs = TUNED.source, (TUNED,)

    def __init__(
        self, question: Question, weights: TunedWeights, learner: "SlowLearner | None" = None
    ) -> None:
        self._question, self.weights, self._learner = question, weights, learner

    @classmethod
    def trained(
        cls, question: Question, base_model: str, items: Sequence[Item], learner: "SlowLearner"
    ) -> Self:
        arrays = {name: weight.cpu().numpy() for name, weight in learner.weights().items()}
        seen = frozenset(map(fingerprint, items))
        return cls(question, TunedWeights(base_model, seen, arrays), learner)

    @cached_property
    def identity(self) -> str:
        digest = hashlib.sha256(ascii(sorted(self.weights.trained_on)).encode())
        for name in sorted(self.weights.arrays):
            digest.update(self.weights.arrays[name].tobytes())
        return Pretrained(self.weights.base_model).identity(f"tuned {digest.hexdigest()}")

    def load(self) -> "SlowLearner":
        if not self._learner:
            import torch

            from adaicl_core.finetune.slow_learner import SlowLearner

            learner = SlowLearner(self.weights.base_model, self._question)
            tuned = {name: torch.tensor(one) for name, one in self.weights.arrays.items()}
            learner.model.load_state_dict(tuned, strict=False)
            self._learner = learner
        return self._learner

    def read(self, inputs: Sequence[Item]) -> list[Arrays]:
        return [{TUNED: row} for row in self.load().log_probs(inputs)]

    def inputs(self, item: Item) -> list[Item]:
        return [] if fingerprint(item) in self.weights.trained_on else [item]

    def combine(self, item: Item, found: Sequence[Arrays]) -> Arrays:
        return found[0] if found else {}
