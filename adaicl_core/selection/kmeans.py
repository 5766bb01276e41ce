"""Selection by k-means: the start, and AdaICL-base."""

import warnings

import numpy as np

from adaicl_core.selection.situation import Situation
from adaicl_core.types import Floats, Indices


def representatives(points: Floats, count: int, seed: int) -> Indices:
    """For each of `count` clusters, largest first, the nearest point not taken before."""
    from sklearn.cluster import KMeans  # takes a second to import

    if count >= len(points):
        return np.arange(len(points))
    clusters = KMeans(count, n_init=1, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # equal points leave clusters empty
        distances = clusters.fit_transform(points)
    picked = []
    for cluster in np.argsort(-np.bincount(clusters.labels_, minlength=count), kind="stable"):
        picked.append(nearest := distances[:, cluster].argmin())
        distances[nearest] = np.inf
    return np.array(picked)


def adaicl_base(situation: Situation, budget: int) -> Indices:
    """Algorithm 2: one item from each cluster of the hard items."""
    hard, _ = situation.hard_and_easy()
    return hard[representatives(situation.embeddings.points[hard], budget, situation.options.seed)]
