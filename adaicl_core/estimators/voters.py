"""Other models' answers beside one pool. They come in while it stands, and join it at each fit."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from adaicl_core.estimators.calibration import Weight
from adaicl_core.estimators.features import Features
from adaicl_core.estimators.protocols import Votes
from adaicl_core.estimators.vote_priors import MOST_ANSWERS, PRIORS, VotePriors
from adaicl_core.types import Floats, Indices, Item

_DISPLACED = 0.4  # of our own priors' first weights, by a source that is fully trusted
_LOG_ODDS, _LEAST_SPREAD = 0.5, 0.01  # that its plain answer adds, and how far that may stray


class Voters:
    """There may be none, and then nothing is changed."""

    def __init__(
        self,
        votes: Sequence[Votes],
        items: Sequence[Item],
        pool: Features,
        usual: Indices,
        beliefs: Floats,
    ) -> None:
        """`usual` are rows of the pool in a random order, and `beliefs` are made with no label."""
        self.votes, self._own, self._each = votes, len(pool.priors), list[VotePriors]()
        for one in votes:
            answered = (row for row in usual if items[row] in one.said)
            rows = np.fromiter(islice(answered, MOST_ANSWERS), dtype=int)
            own = [items[row] for row in rows]
            self._each.append(VotePriors(one, own, pool.only(rows), beliefs[rows]))
        self.heard_on_pool = self.heard(items)
        self.pool = self.added(pool, items, self.heard_on_pool)

    def heard(self, items: Sequence[Item], with_trials: bool = False) -> NDArray[np.bool_]:
        """(items, sources): which have an answer that may be used."""
        found = np.zeros((len(items), len(self.votes)), dtype=bool)
        for column, one in zip(found.T, self.votes, strict=True):
            column[:] = [i in one.said and (with_trials or i not in one.trial) for i in items]
        return found

    def added(
        self, features: Features, items: Sequence[Item], heard: NDArray[np.bool_]
    ) -> Features:
        pairs = zip(self._each, heard.T, strict=True)
        more = (priors(items, features, own) for priors, own in pairs)
        return replace(features, priors=np.concatenate([features.priors, *more]))

    def opinions(self, features: Features) -> list[Floats]:
        """Each one's plain answer, from features that were `added` to."""
        return list(features.priors[self._own :: PRIORS])

    def with_views(self, features: Features, label: int) -> Features:
        """With their answers about one class as views, for a search to learn their worth."""
        views = (one[:, [label]].clip(-1, 1) for one in self.opinions(features))
        return replace(features, views=(*features.views, *views))

    def expected(
        self, own: Floats, labelled: Sequence[Item], given: Floats
    ) -> tuple[Floats, list[Weight]]:
        """The first weights of all priors, which begin with our `own`, and those of `opinions`."""
        each = [one.expected(labelled, given) for one in self._each]
        kept = own * (1 - _DISPLACED * max((trust for trust, _ in each), default=0))
        priors = np.concatenate([kept, *(weights for _, weights in each)])
        return priors, [Weight(_LOG_ODDS * trust, max(trust, _LEAST_SPREAD)) for trust, _ in each]
