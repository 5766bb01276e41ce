"""What the slow learner's model says about the items that it was not trained on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from adaicl_core.types import Floats, Item

_STEP = 64


class TunedWeights(NamedTuple):
    """What it takes to build a tuned model again."""

    base_model: str
    trained_on: frozenset[str]  # the items' fingerprints
    arrays: Callable[[], dict[str, Floats]]  # the weights that tuning changed


class TunedScores:
    """One tuned model's log-probabilities, each worked out once. Threads may share it.

    An item that the model was trained on never has any, so no label is judged by a model that has
    seen it.
    """

    def __init__(
        self,
        score: Callable[[Sequence[Item]], Floats],
        has_seen: Callable[[Item], bool],
        weights: TunedWeights | None = None,
        known: Mapping[Item, Floats | None] | None = None,
    ) -> None:
        """`score` runs the model, and gives (items, classes) log-probabilities."""
        self._score, self._has_seen, self.weights = score, has_seen, weights
        self._found = dict(known or {})

    def copy(self) -> "TunedScores":
        """For a stream of items, whose scores need not be kept."""
        return TunedScores(self._score, self._has_seen, self.weights, self._found)

    def get(self, item: Item) -> Floats | None:
        return self._found.get(item)

    def read(self, items: Iterable[Item]) -> None:
        """Run the model on those that are new. If it is interrupted, the steps so far are kept."""
        new = dict.fromkeys(item for item in items if item not in self._found)
        self._found.update(dict.fromkeys(filter(self._has_seen, new)))
        unseen = sorted((i for i in new if i not in self._found), key=lambda i: sum(map(len, i)))
        for start in range(0, len(unseen), _STEP):
            step = unseen[start : start + _STEP]
            self._found.update(zip(step, self._score(step), strict=True))
