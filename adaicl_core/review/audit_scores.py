"""Score any model's answers on the audits alone.

The other figures lean on the predictions for all open tasks, and take the labelled ones out. That
would flatter a model that was trained on those texts. These are for the tasks that were open when
the audits were drawn, and use no answer but those to the audits.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaicl_core.review.evidence import Evidence
from adaicl_core.review.totals import Interval, Marks, Total, total
from adaicl_core.types import Floats, Item, Prediction


class AuditScores(NamedTuple):
    """A class that people have used and that no audit bears on may have any F1."""

    accuracy: Interval  # the share that get the very answer
    macro_f1: Interval


def audit_scores(evidence: Evidence, guesses: Mapping[Item, Prediction]) -> AuditScores:
    """For a question with classes. `guesses` must hold the audited texts."""
    design = evidence.design
    tasks = len(design.items) + design.unread
    none_left = np.zeros_like(design.windows)
    design = replace(design, windows=none_left, unread=tasks - int(design.is_open.sum()))
    own = Evidence(evidence.records, design, guesses)
    right, true, suggested = own.right, own.classes, own.suggested
    # The columns: is right, and then for each class is a hit, and is an error.
    surely = np.hstack(
        [right.surely, suggested & true.surely, np.where(suggested, ~true.maybe, true.surely)]
    )
    maybe = np.hstack(
        [right.maybe, suggested & true.maybe, np.where(suggested, ~true.surely, true.maybe)]
    )
    found = total(design, Marks(np.zeros(surely.shape), surely, maybe), np.zeros(len(maybe), bool))
    weights = design.coefficients()
    accuracy = weights @ right.surely / (weights @ (right.surely == right.maybe)).clip(1e-9)
    (hits, errors), (least_hits, least_errors), (most_hits, most_errors) = (
        np.split(one[..., 1:], 2, axis=-1) for one in (weights @ surely, found.lows, found.highs)
    )
    is_audited = hits + errors > 0
    is_used = is_audited | true.surely.any(axis=0)
    macro_f1 = Total(
        _mean_f1(hits, errors, is_audited),
        _mean_f1(least_hits, most_errors, is_used),
        _mean_f1(most_hits, least_errors, is_used),
    )
    right_tasks = Total(tasks * accuracy, found.lows[:, :1], found.highs[:, :1])
    return AuditScores(*right_tasks.intervals(tasks), *macro_f1.intervals(1))


def _mean_f1(hits: Floats, errors: Floats, classes: NDArray[np.bool_]) -> Floats:
    scores = 2 * hits / (2 * hits + errors).clip(1e-9)
    return np.asarray(scores @ classes / max(classes.sum(), 1))[..., None]
