"""What a strategy is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array

from adaicl_core.estimators.protocols import Guide
from adaicl_core.selection.graph import Space, neighbour_bounds
from adaicl_core.selection.options import SelectionOptions
from adaicl_core.types import Exploration, Floats, Indices, Item

HARD_SHARE = 0.5  # the paper's
_MOST_NEIGHBOURS = 150  # Equation 7 grows with the pool, and the graph would with its square
NO_ROWS: Indices = np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Situation:
    """The pool as it stands. Indices are its rows."""

    # The (items, labels) probabilities, or one column of certainty, after so many of `labelled`.
    # They can cost a k-shot reading of the whole pool, so they are only worked out when asked for.
    beliefs_after: Callable[[int], Floats]
    embeddings: Space  # the paper's similarity space
    joined: Space  # with the language model's hidden states, where there are any
    candidates: Indices  # the items that may be picked
    labelled: Indices = field(default_factory=NO_ROWS.copy)  # oldest first
    in_hand: Indices = field(default_factory=NO_ROWS.copy)  # being labelled right now
    options: SelectionOptions = field(default_factory=SelectionOptions)
    items: Sequence[Item] = ()  # the rows' texts
    guide: Callable[[], Guide | None] = lambda: None  # costs a fit, so it too waits to be asked
    copies: Indices = field(default_factory=NO_ROWS.copy)  # answered by another item's label

    def rewound(self, labels: int) -> "Situation":
        """As it stood after the first `labels` labels."""
        open_then = np.sort(np.concatenate([self.candidates, self.in_hand, self.labelled[labels:]]))
        return replace(self, candidates=open_then, labelled=self.labelled[:labels], in_hand=NO_ROWS)

    def by_confidence(self) -> Indices:
        """The candidates, from the one whose likeliest label is least likely."""
        return self._rising(self.beliefs_after(len(self.labelled)).max(axis=1))

    def hard_and_easy(self) -> tuple[Indices, Indices]:
        """The same, cut at the share that counts as hard."""
        ordered = self.by_confidence()
        size = max(1, int((self.options.hard_share or HARD_SHARE) * len(ordered)))
        return ordered[:size], ordered[size:]

    def by_margin(self) -> Indices:
        """The candidates, from the one whose likeliest label leads the next by least."""
        beliefs = self.beliefs_after(len(self.labelled))
        if beliefs.shape[1] == 1:
            return self._rising(beliefs[:, 0])
        ordered = np.partition(beliefs, -2, axis=1)
        return self._rising(ordered[:, -1] - ordered[:, -2])

    def by_usefulness(self) -> Indices:
        """The candidates, from the one whose label would teach most. Near-copies are left out."""
        guide = self.guide()
        ordered = self._rising(-guide.pool_usefulness()) if guide else self.by_margin()
        return ordered[~np.isin(ordered, self.copies)]

    def by_promise(self, search: Exploration) -> Indices:
        """The same items, from the likeliest to be of a class that is looked for."""
        ordered = self._rising(-search.promise)
        return ordered[~np.isin(ordered, self.copies)]

    def graph(self, space: Space, neighbours: int, hops: int = 1) -> csr_array:
        """The graph that the options ask for. `neighbours` is the strategy's own m."""
        options = self.options
        if options.neighbours == "auto":
            items = max(0, len(space.points) - options.start)
            share = options.hard_share or HARD_SHARE
            least, _ = neighbour_bounds(items, options.strategy_budget, share, hops, options.rounds)
            return space.graph(options.graph, min(max(1, round(least)), _MOST_NEIGHBOURS))
        return space.graph(options.graph, options.neighbours or neighbours)

    def _rising(self, scores: Floats) -> Indices:
        return self.candidates[np.argsort(scores[self.candidates], kind="stable")]


class Strategy(Protocol):
    """Chooses which items to label next."""

    def __call__(self, situation: Situation, count: int) -> Indices:
        """`count` distinct candidates, or all there are, the most useful first."""
