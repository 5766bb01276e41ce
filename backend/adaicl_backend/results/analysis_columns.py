"""The columns of an export that ppi-python and dsl need."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from adaicl_backend.labeling import Form
from adaicl_backend.tables.columns import NUMBER, Columns
from adaicl_core.analysis.corrections import sampled
from adaicl_core.text.unreadable import skipping_unreadable
from adaicl_core.types import Item, Prediction

if TYPE_CHECKING:  # as in table.py
    from adaicl_backend.results.labels import Labelled, Labels

_TASKS_A_STEP, _PLACES = 100, 6


def analysis_names(form: Form) -> list[str]:
    predictions = (f"prediction.{name}" for name in form.driver.class_names)
    return ["inclusion_probability", "label_weight", *predictions]


def analysis_columns(labels: "Labels") -> Columns:
    """None without audits, and none beside the faster model, which they did not check."""
    study = labels.study
    is_audited = study.review and study.review.designs.audits
    if not (study.records.names and is_audited and labels.predictors[0] is study.predictor):
        return {}
    return dict.fromkeys(analysis_names(labels.form), NUMBER)


def with_analysis(
    labels: "Labels", tasks: Iterable["Labelled"]
) -> Iterator[tuple["Labelled", list[Any]]]:
    """Each task with its cells of those columns."""
    review, size, tasks = labels.study.review, len(analysis_columns(labels)), iter(tasks)
    if not (review and size):
        yield from ((task, []) for task in tasks)
        return
    labelled, other = sampled(review)
    while step := list(islice(tasks, _TASKS_A_STEP)):
        unread = _predicted(labels, {one.item for one in step if one.item} - review.held_out.keys())
        for task in step:
            guess = unread.get(task.item or ()) or review.held_out.get(task.item or ())
            if not guess or guess.probabilities is None:
                yield task, [None] * size
                continue
            chance, weight = (
                other if task.verdicts[0].answer is None else labelled.get(task.id, other)
            )
            predictions = review.model_weight.applied(guess.probabilities[: size - 2]).tolist()
            # Rounded up, since dsl refuses a chance of 0, and scales all up if their sum is short.
            cells = [math.ceil(chance * 10**_PLACES) / 10**_PLACES, weight, *predictions]
            yield task, [None if one is None else round(float(one), _PLACES) for one in cells]


def _predicted(labels: "Labels", items: set[Item]) -> dict[Item, Prediction]:
    """For texts outside the working set, made as the audits' predictions were."""
    assert labels.study.predictor
    plain = replace(labels.study.predictor, examples=0)
    return skipping_unreadable(lambda own: list(plain.uncorrected(own).values()), sorted(items))[0]
