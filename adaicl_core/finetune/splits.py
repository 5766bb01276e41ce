"""Divide labelled items into those to train on and those to choose by."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from adaicl_core.finetune.objective import Objective, TuningError
from adaicl_core.types import Example

LEAST_A_CLASS = 2  # an example's demonstration is another one, and a search holds one out
_MOST_NAMED = 5


class Split(NamedTuple):
    """Labelled items to train on, and others that are held out."""

    train: list[Example]
    dev: list[Example]


def few_shot(objective: Objective, examples: Iterable[Example], shots: int, seed: int) -> Split:
    """LM-BFF's protocol: `shots` a class to train on, and as many for dev."""
    classes = _shuffled_classes(objective, examples, seed)
    _require(objective, classes, 2 * shots, f"{shots} to train on and {shots} for dev")
    return _halves([own[: 2 * shots] for own in classes])


def whole(objective: Objective, examples: Iterable[Example], seed: int) -> Split:
    """Every label is trained on, as they are few and dear."""
    classes = _shuffled_classes(objective, examples, seed)
    _require(objective, classes, LEAST_A_CLASS, "the least that can be tuned on")
    return Split([example for own in classes for example in own], [])


def for_search(objective: Objective, split: Split, shots: int, seed: int) -> Split:
    """A split that has a dev part, and is small enough to be fine-tuned on many times."""
    if split.dev:
        return split
    return _halves([own[: 2 * shots] for own in _shuffled_classes(objective, split.train, seed)])


def _halves(classes: list[list[Example]]) -> Split:
    train, dev = ([example for own in classes for example in own[first::2]] for first in (0, 1))
    return Split(train, dev)


def _shuffled_classes(
    objective: Objective, examples: Iterable[Example], seed: int
) -> list[list[Example]]:
    """Equal texts count once, so that none is in both parts."""
    distinct = [Example(*pair) for pair in dict(examples).items()]
    classes: list[list[Example]] = [[] for _ in objective.names]
    for at in np.random.default_rng(seed).permutation(len(distinct)):
        classes[objective.class_of(distinct[at].label)].append(distinct[at])
    return classes


def _require(objective: Objective, classes: list[list[Example]], least: int, why: str) -> None:
    short = [
        f"{objective.describe(n)} has {len(own)}"
        for n, own in enumerate(classes)
        if len(own) < least
    ]
    if short:
        more = f", and {len(short) - _MOST_NAMED} more" if len(short) > _MOST_NAMED else ""
        raise TuningError(
            f"Too few labels: each class needs {least} different texts ({why}), but "
            f"{', '.join(short[:_MOST_NAMED])}{more}"
        )
