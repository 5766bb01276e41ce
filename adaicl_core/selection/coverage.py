"""AdaICL+: re-weighted maximum coverage of the hard items.

Mavromatis et al. 2023, "Which Examples to Annotate for In-Context Learning?", section 4.3.
"""

import numpy as np
from scipy.sparse import csr_array

from adaicl_core.selection.situation import Situation
from adaicl_core.types import Floats, Indices

_DISCOUNT = 0.1  # what is left of an item's weight each time it is covered
_FIRST_HARD_SHARE, _LEAST_HARD_SHARE = 0.5, 0.03
_LABELS_BEFORE_SHRINKING = 8


def reweighted_cover(sets: csr_array, weights: Floats, count: int) -> Indices:
    """Greedily pick the `count` rows of `sets` that cover the most weight; ties go to the first."""
    weights, picked = weights.copy(), list[int]()
    for _ in range(min(count, sets.shape[0])):
        gains = (sets @ weights).astype(np.float32)  # rounding must not decide a tie
        gains[picked] = -1
        picked.append(best := int(gains.argmax()))
        weights[sets.indices[sets.indptr[best] : sets.indptr[best + 1]]] *= _DISCOUNT
    return np.array(picked, dtype=np.intp)


def hard_share(labels: int) -> float:
    """Coverage wins early and plain uncertainty later, so the paper's share shrinks."""
    shrunk = _FIRST_HARD_SHARE * _LABELS_BEFORE_SHRINKING / max(labels, _LABELS_BEFORE_SHRINKING)
    return max(shrunk, _LEAST_HARD_SHARE)


def shrinking_coverage(situation: Situation, count: int) -> Indices:
    """AdaICL+ on 1-hop egonets among the hard items, then the rest by margin."""
    candidates, graph = situation.candidates, situation.graph
    by_margin = candidates[np.argsort(situation.margins()[candidates], kind="stable")]
    hard_count = int(hard_share(len(situation.labelled)) * len(candidates))
    hard, easy = by_margin[:hard_count], by_margin[hard_count:]

    # Labelled items discount nothing: the beliefs already show what they taught.
    weights = _DISCOUNT ** graph[situation.in_hand].sum(axis=0)[hard]
    picked = hard[reweighted_cover(graph[hard][:, hard], weights, count)]
    return np.concatenate([picked, easy])[:count]
