"""Distil a predictor into a small model: to take away, or to answer first for `--fast`."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from adaicl_core.estimators.familiarity import Familiarity
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.lessons import lessons_of
from adaicl_core.learning.predictor import Predictor
from adaicl_core.models import Role
from adaicl_core.progress import Progress, silent
from adaicl_core.questions import MultiChoice, Question, SingleChoice
from adaicl_core.small.model import Lessons, Rule
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Floats, Item, Prediction, Use

if TYPE_CHECKING:  # it imports torch
    from adaicl_core.small.training import SmallModel

log = logging.getLogger(__name__)

_LEAST_LESSONS, _LEAST_POOL = 20, 30
_CHECKED_EVERY = 5  # of the unlabelled texts, one in so many is kept from a student, to check it
_LEAST_AGREEMENT = 0.93  # the macro-F1 of the answers with a student, against those without
_LEAST_FAMILIAR = 0.5


class SmallModelError(ValueError):
    """A small model cannot be made. The message says why."""


def why_no_small_model(question: Question) -> str | None:
    if type(question) not in (SingleChoice, MultiChoice):
        return "a small model is only for Choices and a Taxonomy with fixed labels"
    return None


def why_no_student(learner: Learner) -> str | None:
    pool = learner.pool
    if reason := why_no_small_model(pool.question):
        return reason
    if not any(reading.first(Use.OPINION).size for reading in pool.readings.values()):
        return "it uses no language model as it is"
    if len(pool) < _LEAST_POOL:
        return f"the faster way needs {_LEAST_POOL} texts to learn from"
    return None


def distilled(
    reader: Reader, lessons: Lessons, progress: Progress = silent, unfinished: Path | None = None
) -> "SmallModel":
    """It starts from the reader's embedder. See `why_no_small_model`."""
    from adaicl_core.small.network import SmallNetwork, base_for
    from adaicl_core.small.training import train

    if len(lessons.items) < _LEAST_LESSONS:
        raise SmallModelError(f"it needs {_LEAST_LESSONS} different texts to learn from")
    question = reader.question
    is_multiple = isinstance(question, MultiChoice)
    rule = Rule(allows_several=is_multiple, most=getattr(question, "most", None))
    try:
        base = base_for(reader.models.use(Role.EMBEDDER).name, lessons.items)
        network = SmallNetwork(base, lessons.chosen.shape[1])
    except OSError as error:
        cause = str(error).strip().partition("\n")[0]
        raise SmallModelError(f"the embedder to start from cannot be loaded ({cause})") from error
    return train(network, lessons, rule, progress, unfinished)


def with_student(predictor: Predictor) -> Predictor:
    """For `--fast`. See `why_no_student`."""
    return replace(predictor, student=Student(predictor).predictions)


class Student:
    """A small model that answers what it is sure of. It is trained when it is first asked."""

    def __init__(self, teacher: Predictor) -> None:
        self._teacher = teacher

    def predictions(self, items: Sequence[Item]) -> dict[Item, Prediction]:
        """A text that is unlike the pool's is left to the teacher, which can tell."""
        if not self._trained:
            return {}
        model, least, familiarity = self._trained
        logits, features = model.network.outputs(items)
        is_sure = model.rule.margins(logits) > least
        if familiarity:
            is_sure &= familiarity(features) >= _LEAST_FAMILIAR
        found = zip(compress(items, is_sure), model.rule.predictions(logits[is_sure]), strict=True)
        return {item: Prediction(*one, one.probabilities, True) for item, one in found}

    @cached_property
    def _trained(self) -> tuple["SmallModel", float, Familiarity | None] | None:
        lessons, bulk = lessons_of(self._teacher), self._teacher.bulk
        is_checked = np.arange(len(lessons.items)) % _CHECKED_EVERY == 0
        try:
            model = distilled(bulk.reader, lessons.only(~is_checked), bulk.progress)
        except SmallModelError as error:
            log.warning("There is no faster way, since %s.", error)
            return None
        checked = lessons.only(is_checked)
        logits, features = model.network.outputs(checked.items)
        least = least_margin(model.rule.margins(logits), model.rule.chosen(logits), checked.chosen)
        return model, least, Familiarity.of(np.vstack([model.outputs.features, features]))


def least_margin(margins: Floats, ours: NDArray[np.bool_], taught: NDArray[np.bool_]) -> float:
    """The lowest at which leaving all up to it to the teacher gives enough of its answers."""

    def agreement(least: float) -> float:
        chosen = np.where(margins[:, None] > least, ours, taught)
        hits, sizes = (chosen & taught).sum(axis=0), chosen.sum(axis=0) + taught.sum(axis=0)
        return float(np.mean(2 * hits[sizes > 0] / sizes[sizes > 0])) if sizes.any() else 1

    tried = [float(margins.min()) / 2, *np.sort(margins).tolist()]
    return next(one for one in tried if agreement(one) >= _LEAST_AGREEMENT)
