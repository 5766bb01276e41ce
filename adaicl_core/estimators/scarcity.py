"""Which classes are short of examples, and where more might be found."""

from collections.abc import Callable, Sequence

import numpy as np

from adaicl_core.types import Exploration, Floats, Indices

_ENOUGH = 3  # examples of a class
_PATIENCE = 40  # labels with no example of a class that was short: it may not be in the pool at all
_MANY_UNSEEN = 15  # classes; above it, every second pick searches and not every fourth
_RARE = 0.5  # of an even share of the pool


class Scarcity:
    """`given` marks each label's classes, oldest first. Nobody need ever choose `unusual` ones."""

    def __init__(self, given: Floats, unusual: Sequence[int]) -> None:
        self._counts, self._earlier = given.sum(axis=0), given[:-_PATIENCE].sum(axis=0)
        self._is_usual = ~np.isin(np.arange(given.shape[1]), unusual)

    def search(self, probabilities: Floats, novelty: Callable[[], Floats]) -> Exploration | None:
        """An item's promise is its chance to be of such a class, the unseen ones foremost.

        It counts for less if the item is near a labelled one, or is placed already.
        """
        counts = self._counts
        is_short = self._is_usual & (counts < min(_ENOUGH, _RARE * counts.mean()))
        has_found = (self._earlier < _ENOUGH) & (self._earlier < counts)
        if not (is_short.any() and has_found.any()):
            return None
        is_early = np.sum(counts[self._is_usual] == 0) > _MANY_UNSEEN
        chance = probabilities @ (is_short / (1 + counts) ** 2)
        doubt = 1 - probabilities.max(axis=1)
        return Exploration(chance * novelty() ** 2 * doubt.clip(0) ** 0.25, 2 if is_early else 4)

    def rare(self, shares: Floats) -> Indices:
        """The classes that are rare in the pool or lack examples, those with the fewest first."""
        is_rare = (shares < _RARE * shares.mean()) | (self._counts < _ENOUGH)
        rare = np.flatnonzero(self._is_usual & is_rare)
        return rare[np.argsort(self._counts[rare], kind="stable")]
