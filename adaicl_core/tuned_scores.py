"""What the slow learner's model says about the items that it was not trained on."""

from collections.abc import Callable, Iterable, Sequence

from adaicl_core.types import Floats, Item

_STEP = 64


class TunedScores:
    """One tuned model's log-probabilities, each worked out once. Threads may share it.

    An item that the model was trained on never has any, so no label is judged by a model that has
    seen it.
    """

    def __init__(
        self, score: Callable[[Sequence[Item]], Floats], has_seen: Callable[[Item], bool]
    ) -> None:
        """`score` runs the model, and gives (items, classes) log-probabilities."""
        self._score, self._has_seen = score, has_seen
        self._found: dict[Item, Floats | None] = {}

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
