"""Keep k-shot readings for as long as the labels in their prompts stand."""

from collections import defaultdict, deque
from collections.abc import Mapping

from adaicl_core.types import Example, Floats, Item

_KEPT_PER_ITEM = 8  # reading ahead makes one for each answer that the annotator may give


class KShotReadings:
    def __init__(self) -> None:
        self._readings: defaultdict[Item, deque[tuple[tuple[Example, ...], Floats]]] = defaultdict(
            lambda: deque(maxlen=_KEPT_PER_ITEM)
        )

    def add(self, item: Item, examples: tuple[Example, ...], log_probs: Floats) -> None:
        self._readings[item].appendleft((examples, log_probs))

    def newest(self, item: Item, labels: Mapping[Item, int]) -> Floats | None:
        """The item's newest reading whose examples all agree with `labels`."""
        for examples, log_probs in self._readings.get(item, ()):
            if all(labels.get(example.item) == example.label for example in examples):
                return log_probs
        return None

    def held_out(self, labels: Mapping[Item, int]) -> dict[Item, Floats]:
        """The readings of labelled items. No prompt holds its own item's label."""
        found = ((item, self.newest(item, labels)) for item in labels)
        return {item: log_probs for item, log_probs in found if log_probs is not None}
