"""How much a label for each item would teach the blend about the items that are in doubt.

Where labels abound and still disagree, the blend has little variance left. So an item that is only
ambiguous is of little use, however small its margin.
"""

import numpy as np

from adaicl_core.estimators.blend import Blend
from adaicl_core.estimators.features import Features
from adaicl_core.types import Floats, Indices

_DOUBT_SCALE = 0.2  # the margin at which doubt has fallen by a factor of e
_MOST_DOUBTFUL, _MOST_WEIGHED = 600, 300  # items; weighing costs their square


def usefulness(blend: Blend, pool: Features, margins: Floats, unlabelled: Indices) -> Floats:
    """Items that are not weighed get minus their margin, and so come after those that are."""
    found, order = -margins, unlabelled[np.argsort(margins[unlabelled], kind="stable")]
    if not len(order := order[:_MOST_DOUBTFUL]):
        return found
    # The most doubtful are all weighed, and of the others ever fewer, each standing for more.
    places = np.unique((np.linspace(0, 1, _MOST_WEIGHED, False) ** 2 * len(order)).astype(int))
    rows, stand_for = order[places], np.diff(places, append=len(order))
    doubt, taught = np.exp(-margins[rows] / _DOUBT_SCALE), blend.teaching(pool.only(rows))
    np.fill_diagonal(taught, 0)  # a labelled item needs no suggestion
    found[rows] = np.sqrt(doubt) * (taught @ (doubt * stand_for))
    return found
