"""Vote-k and fast vote-k (Su et al. 2022), as the AdaICL paper's section 5 describes them."""

from collections.abc import Iterable

import numpy as np

from adaicl_core.selection.coverage import DISCOUNT, first_best, members
from adaicl_core.selection.situation import Situation
from adaicl_core.types import Indices

_NEIGHBOURS = 150


def fast_vote_k(situation: Situation, count: int) -> Indices:
    """The most voted-for items. It needs no language model."""
    return _elect(situation, [situation.candidates] * min(count, len(situation.candidates)))


def vote_k(situation: Situation, budget: int) -> Indices:
    """The most voted-for item of each of `budget` equal buckets of confidence."""
    return _elect(situation, np.array_split(situation.by_confidence(), budget))


def _elect(situation: Situation, shortlists: Iterable[Indices]) -> Indices:
    """An open item votes for its neighbours, with a tenth of the weight for each one chosen."""
    voters_of = situation.graph(situation.embeddings, _NEIGHBOURS)
    chosen = np.concatenate([situation.labelled, situation.in_hand])
    represented = np.asarray(voters_of[chosen].sum(axis=0), dtype=float)
    represented[chosen] = np.inf
    picked = list[int]()
    for shortlist in shortlists:
        # Counted from the least represented voter, or the weights would underflow.
        votes = voters_of @ DISCOUNT ** (represented - represented.min())
        votes[picked] = -1
        picked.append(winner := int(shortlist[first_best(votes[shortlist])]))
        represented[members(voters_of, winner)] += 1
        represented[winner] = np.inf
    return np.array(picked, dtype=np.intp)
