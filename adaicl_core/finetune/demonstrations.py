"""Choose solved examples to show beside an item: one a class, of those most like it."""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np

from adaicl_core.types import Floats, Item

Embed = Callable[[Sequence[Item]], Floats]
SIMILAR_SHARE = 0.5


class Demonstrations:
    """The labelled examples that can be shown, by class."""

    def __init__(self, classes: Sequence[Sequence[Item]], embed: Embed | None, draws: int) -> None:
        """With no `embed`, any example of a class may be drawn, as in GPT-3."""
        self.classes, self.draws, self._embed = classes, draws, embed
        self.by_similarity = bool(embed)
        self._embeddings = [embed(own) for own in classes] if embed else []

    def draw(self, item: Item, rng: np.random.Generator) -> list[tuple[int, Item]]:
        """Each class's number and its example, which is never the item itself."""
        asked, drawn = self._embed([item])[0] if self._embed else None, []
        for number, own in enumerate(self.classes):
            others = np.flatnonzero([other != item for other in own])
            if asked is not None:
                nearest = np.argsort(-self._embeddings[number][others] @ asked, kind="stable")
                others = others[nearest[: ceil(SIMILAR_SHARE * len(others))]]
            if len(others):
                drawn.append((number, own[rng.choice(others)]))
        return drawn
