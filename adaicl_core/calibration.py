"""Turn beliefs, which are regression estimates, into probabilities that mean what they say.

A project's own labels cannot set the scale: they are few, and chosen for being the hardest. How
often the pool disagrees with itself can, since clean clusters go with right answers. The constants
are the same for all projects; docs/evidence.md says how they were fitted.
"""

import numpy as np
from scipy.special import softmax

from adaicl_core.types import Floats

_SLOPE, _LEAST_DISAGREEMENT = 0.25, 0.01
_POWER, _LEAST_BELIEF = 0.55, 0.01
_HALF_TRUST = 3  # logits are halved at zero labels, and this sets how fast they recover


def calibrated(beliefs: Floats, disagreement: float, labels_seen: int) -> Floats:
    """(items, labels) probabilities, in the same order within a row as `beliefs`."""
    logits = _SLOPE * beliefs / (disagreement + _LEAST_DISAGREEMENT)
    # With many labels a belief is small even where it is right, and ratios say more than gaps.
    logits += _POWER * np.log(beliefs.shape[1] / 2) * np.log(beliefs.clip(0) + _LEAST_BELIEF)
    trust = (labels_seen + _HALF_TRUST) / (labels_seen + 2 * _HALF_TRUST)
    return np.asarray(softmax(trust * logits, axis=1))
