"""Selection by maximum coverage of the hard items.

Mavromatis et al. 2023, "Which Examples to Annotate for In-Context Learning?", sections 4.2 and 4.3.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from adaicl_core.selection.families import MOST_KEPT, distinct_first
from adaicl_core.selection.graph import egonets
from adaicl_core.selection.situation import HARD_SHARE, Situation
from adaicl_core.types import Floats, Indices

DISCOUNT = 0.1  # what is left of an item's weight each time it is covered
_NEIGHBOURS_FOR_HOPS = {1: 15, 2: 5}
_LEAST_HARD_SHARE = 0.03
_LABELS_BEFORE_SHRINKING = 8
MOST_PROMISING = 100  # so that a search covers only the likeliest few


def greedy_cover(sets: csr_array, count: int) -> Indices:
    """Algorithm 1: up to `count` rows of `sets`, stopping once no row covers anything new."""
    uncovered, picked = np.ones(sets.shape[1]), list[int]()
    while len(picked) < count and (gains := sets @ uncovered).any():
        picked.append(best := int(gains.argmax()))
        uncovered[members(sets, best)] = 0
    return np.array(picked, dtype=np.intp)


def reweighted_cover(sets: csr_array, weights: Floats, count: int) -> Indices:
    """Greedily pick the `count` rows of `sets` that cover the most weight."""
    weights, picked = weights.copy(), list[int]()
    for _ in range(min(count, sets.shape[0])):
        gains = sets @ weights
        gains[picked] = -1
        picked.append(best := first_best(gains))
        weights[members(sets, best)] *= DISCOUNT
    return np.array(picked, dtype=np.intp)


def members(sets: csr_array, row: int) -> Indices:
    return np.asarray(sets.indices[sets.indptr[row] : sets.indptr[row + 1]])


def first_best(gains: Floats) -> int:
    """Ties go to the first, and rounding does not decide them."""
    return int(np.isclose(gains, gains.max(), rtol=1e-9, atol=0).argmax())


def adaicl(situation: Situation, budget: int) -> Indices:
    """A round of Algorithm 3: cover the hard items with 2-hop egonets."""
    hard, _ = situation.hard_and_easy()
    return _cover_once(situation, hard, hard, budget)


def adaicl_easy(situation: Situation, budget: int) -> Indices:
    """Section 6.3: the same, with the egonets built around easy items."""
    hard, easy = situation.hard_and_easy()
    return _cover_once(situation, easy[::-1] if len(easy) else hard, hard, budget)


def adaicl_plus(situation: Situation, budget: int) -> Indices:
    """A round of Algorithm 4: B/T picks by re-weighted coverage with 1-hop egonets."""
    options, (hard, _) = situation.options, situation.hard_and_easy()
    size = max(1, options.strategy_budget // options.rounds)
    sets = _sets(situation, hard, hard, options.hops or 1)
    # The last round also takes what the division leaves over.
    return hard[reweighted_cover(sets, np.ones(len(hard)), size if budget >= 2 * size else budget)]


def hard_share(labels: int, first: float = HARD_SHARE) -> float:
    """Coverage wins early and plain uncertainty later, so the paper's share shrinks."""
    shrunk = first * _LABELS_BEFORE_SHRINKING / max(labels, _LABELS_BEFORE_SHRINKING)
    return max(shrunk, min(first, _LEAST_HARD_SHARE))


class HardItems(NamedTuple):
    """The items that the model is least sure of, the others, and what each covers."""

    hard: Indices
    easy: Indices
    sets: Callable[[Indices], csr_array]  # the hard items that each of these centres covers


def hard_items(situation: Situation, ordered: Indices) -> HardItems:
    """As the default strategy sees them: the first of `ordered` are hard."""
    options = situation.options
    share = hard_share(len(situation.labelled), options.hard_share or HARD_SHARE)
    hard, easy = np.split(ordered, [int(share * len(ordered))])
    hops = options.hops or 1
    graph = situation.graph(situation.joined, _NEIGHBOURS_FOR_HOPS[hops], hops)
    return HardItems(hard, easy, lambda centres: egonets(graph, centres, hard, hops))


def shrinking_coverage(situation: Situation, count: int) -> Indices:
    """AdaICL+ after every label, with a search for classes that lack examples every few picks."""
    useful, guide = situation.by_usefulness(), situation.guide()
    search = guide.search() if guide else None
    taken = np.concatenate([situation.labelled, situation.in_hand])

    def order(picks: int) -> Indices:
        ordered = _covering(situation, useful, picks)
        if search:
            turns = np.arange(-(len(taken) + 1) % search.every, picks, search.every)
            promising = situation.by_promise(search)[:MOST_PROMISING]
            sought = _covering(situation, promising, len(turns))[: len(turns)]
            places = (turns - np.arange(len(turns)))[: len(sought)].clip(max=len(ordered))
            ordered = np.insert(ordered, places, sought)
            ordered = ordered[np.sort(np.unique(ordered, return_index=True)[1])]
        return np.concatenate([ordered, np.intersect1d(situation.copies, situation.candidates)])

    plain, items = order(count), situation.items
    if not items or np.array_equal(distinct_first(plain, taken, items, count), plain[:count]):
        return plain[:count]
    # What takes the place of one of a family must not depend on how many are asked for.
    return distinct_first(order(max(count, MOST_KEPT)), taken, items, count)


def _covering(situation: Situation, ordered: Indices, picks: int) -> Indices:
    """All of `ordered`, led by so many picks that cover its first items."""
    hard, easy, sets = hard_items(situation, ordered)
    # Labelled items discount nothing: the beliefs already show what they taught.
    weights = DISCOUNT ** sets(situation.in_hand).sum(axis=0)
    picked = hard[reweighted_cover(sets(hard), weights, picks)]
    return np.concatenate([picked, hard[~np.isin(hard, picked)], easy])


def _sets(situation: Situation, centres: Indices, hard: Indices, hops: int) -> csr_array:
    graph = situation.graph(situation.embeddings, _NEIGHBOURS_FOR_HOPS[hops], hops)
    return egonets(graph, centres, hard, hops)


def _cover_once(situation: Situation, centres: Indices, hard: Indices, budget: int) -> Indices:
    picked = greedy_cover(_sets(situation, centres, hard, situation.options.hops or 2), budget)
    return centres[picked] if len(picked) else centres[:1]  # with no edges, a round must still end
