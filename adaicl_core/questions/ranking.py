"""Put an item's own options in order. An answer holds their positions, best first, by bucket."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import numpy as np
from scipy.special import ndtr

from adaicl_core.questions.listed import Listed, are_positions
from adaicl_core.questions.metrics import micro_f1
from adaicl_core.types import Floats, Prediction

Ranked: TypeAlias = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Ranking(Listed):
    """With no buckets, an answer is one list of all the options."""

    buckets: int = 0
    default: int | None = None  # the bucket that holds what is in no other; else that is left out

    default_question = "Put the options in order, the best first."
    metric = "rank-agreement"

    @property
    def outputs(self) -> int:
        return 1 + self.buckets

    def targets(self, answer: Ranked, count: int) -> Floats:
        targets = np.zeros((count, self.outputs))
        for bucket, positions in enumerate(answer):
            read = [at for at in positions if at < count]
            targets[read, 0] = np.linspace(0.5, -0.5, len(read)) * (len(read) > 1)
            if self.buckets:
                targets[read, 1 + bucket] = 1
        return targets

    def decide(self, beliefs: Floats, spread: float) -> Prediction:
        """The confidence is the expected share of pairs, or of buckets, that are right."""
        good, margins = beliefs[:, 0], beliefs[:, 1:]
        order = np.argsort(-good, kind="stable").tolist()
        if not self.buckets:
            gaps = abs(good[:, None] - good)[np.triu_indices(len(good), 1)]
            return Prediction(
                (tuple(order),), float(ndtr(gaps / spread).mean()) if len(gaps) else 1.0
            )
        rest = -1 if self.default is None else self.default
        placed = np.where(margins.max(axis=1) > 0, margins.argmax(axis=1), rest)
        answer = tuple(tuple(at for at in order if placed[at] == n) for n in range(self.buckets))
        return Prediction(answer, float(ndtr(abs(margins) / spread).prod(axis=1).mean()))

    def check(self, answer: Ranked) -> None:
        has_lists = isinstance(answer, tuple) and len(answer) == max(self.buckets, 1)
        if not (has_lists and all(map(are_positions, answer))):
            raise ValueError(f"{answer!r} is not a tuple of positions for each bucket")

    def score(self, guessed: Sequence[Ranked | None], truth: Sequence[Ranked]) -> float:
        """F1 over what an answer states. With no buckets, the share of pairs in the right order."""
        return micro_f1([one and self._facts(one) for one in guessed], [*map(self._facts, truth)])

    def _facts(self, answer: Ranked) -> set[tuple[str, int, int]]:
        facts = {("before", *pair) for own in answer for pair in combinations(own, 2)}
        placed = {("in", at, bucket) for bucket, own in enumerate(answer) for at in own}
        return facts | placed if self.buckets else facts
