"""Keep k-shot readings for as long as the labels in their prompts stand."""

from collections import defaultdict, deque
from collections.abc import Mapping
from typing import NamedTuple

from adaicl_core.learning.learner import Learner
from adaicl_core.types import Answer, Example, Item, Scores

_KEPT_PER_ITEM = 8  # reading ahead makes one for each answer that the annotator may give
_TRIAL = 30  # labels with a k-shot reading, before they can show that it is of no use
_LEAST_GAIN = 1.0  # in log-likelihood: what one more weight must earn, by Akaike's rule


def pays(learner: Learner, held_out: Mapping[Item, Scores]) -> bool:
    """Whether k-shot readings are worth their time, by those of the labelled items."""
    if len(held_out) < _TRIAL:
        return True
    gain = learner.fit.k_shot_gain([held_out.get(item) for item in learner.readings])
    return gain is None or gain >= _LEAST_GAIN


class KShotReading(NamedTuple):
    """The scores of one prompt, and the examples that were in it."""

    examples: tuple[Example, ...]
    scores: Scores


class KShotReadings:
    """A learner's k-shot readings, by item."""

    def __init__(self) -> None:
        self._readings: defaultdict[Item, deque[KShotReading]] = defaultdict(
            lambda: deque(maxlen=_KEPT_PER_ITEM)
        )

    def add(self, item: Item, examples: tuple[Example, ...], scores: Scores) -> None:
        self._readings[item].appendleft(KShotReading(examples, scores))

    def newest(self, item: Item, labels: Mapping[Item, Answer]) -> KShotReading | None:
        """The item's newest reading whose examples all agree with `labels`."""
        for reading in self._readings.get(item, ()):
            if all(labels.get(example.item) == example.label for example in reading.examples):
                return reading
        return None

    def held_out(self, labels: Mapping[Item, Answer]) -> dict[Item, Scores]:
        """The readings of labelled items. No prompt holds its own item's label."""
        found = ((item, self.newest(item, labels)) for item in labels)
        return {item: reading.scores for item, reading in found if reading}
