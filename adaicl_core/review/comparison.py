"""Score each source's own answers beside our suggestions, on the same audits."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adaicl_core.learning.predictor import Predictor
from adaicl_core.questions.choice import Choice
from adaicl_core.review.design import Design
from adaicl_core.review.evidence import Evidence
from adaicl_core.review.per_class import per_class
from adaicl_core.review.totals import Interval, Marks, total
from adaicl_core.types import Answer, Item, Prediction, Scores, Use


class Rival(NamedTuple):
    """What one source would answer by itself."""

    name: str
    answers: Mapping[Item, Answer]
    is_fixed: bool = False  # it has no answer for the other texts, and could not be asked for one


class Compared(NamedTuple):
    """On the unlabelled tasks that the source answers. Intervals are 95% ones."""

    source: str
    tasks: int
    audits: int  # that it has answered
    accuracy: Interval  # the share that get the very answer
    ours: Interval
    lead: Interval  # ours less the source's, task by task
    macro_f1: float | None  # None unless it has answered every one of the tasks
    our_macro_f1: float | None


def rivals(predictor: Predictor) -> list[Rival]:
    learner, question = predictor.learner, predictor.learner.pool.question
    if not isinstance(question, Choice):
        return []
    read = defaultdict[str, dict[Item, Answer]](dict)
    for item, reading in predictor.with_tuned(
        {**learner.pool.readings, **learner.readings}
    ).items():
        for output, scores in reading.arrays.items():
            if output.use in (Use.OPINION, Use.LEARNT):
                read[output.source][item] = question.model_guess(Scores(scores)).label
    given = (
        Rival(one.name, one.answers(question.allows_several), is_fixed=not one.trial)
        for one in learner.answer_sources
    )
    return [*given, *map(Rival, read, read.values())]


def comparison(
    evidence: Evidence,
    macro_f1: float | None,
    design_of: Callable[[Collection[int]], Design],
    each: Iterable[Rival],
) -> list[Compared]:
    """`macro_f1` is ours. A source that has answered no audit or no open task is left out."""
    found, tasks = [], evidence.records.replies.tasks.item_of.items()
    for rival in each:
        ours = evidence
        if rival.is_fixed:
            own = [task for task, item in tasks if item and item in rival.answers]
            ours = replace(evidence, design=design_of(own))
        drawn = (ours.design.items[row] for row in ours.design.drawn if row >= 0)
        if ours.unlabelled and (audits := sum(item in rival.answers for item in drawn)):
            our_macro_f1 = _macro_f1(ours) if rival.is_fixed else macro_f1
            found.append(_compared(rival, ours, audits, our_macro_f1))
    return found


def _compared(rival: Rival, ours: Evidence, audits: int, our_macro_f1: float | None) -> Compared:
    design, mine = ours.design, ours.right
    pairs = zip(design.items, ours.rows, strict=True)
    guesses = {i: _beside(guess, rival.answers[i]) for i, guess in pairs if i in rival.answers}
    theirs = replace(ours, guesses=guesses)
    is_silent = np.array([[item not in guesses] for item in design.items])
    is_whole = not is_silent[design.is_open].any()
    # Whether a text was asked about may hang on its being an audit, and its chance must not.
    chance = theirs.right.chance if is_whole else mine.chance
    its = Marks(chance, theirs.right.surely, theirs.right.maybe | is_silent)
    is_same = np.array([[a.label == b.label] for a, b in zip(ours.rows, theirs.rows, strict=True)])
    # The lead is -1, 0 or 1 on a task, and is scaled to run from 0 to 1 like the others.
    ends = ((mine.surely, its.maybe), (mine.maybe, its.surely))
    least, most = (np.where(is_same, 0.5, (1.0 + one - other) / 2) for one, other in ends)
    lead = Marks((1 + mine.chance - its.chance) / 2, least, most)
    columns = Marks(*map(np.hstack, zip(its, mine, lead, strict=True)))
    accuracy, own, scaled = total(design, columns, ours.is_unlabelled).intervals(ours.unlabelled)
    return Compared(
        *(rival.name, ours.unlabelled, audits, accuracy, own),
        Interval(*(2 * end - 1 for end in scaled)),
        _macro_f1(theirs) if is_whole else None,
        our_macro_f1,
    )


def _beside(guess: Prediction, answer: Answer) -> Prediction:
    """Another answer, with the chance that we give it."""
    if answer == guess.label:
        return guess
    if guess.probabilities is None or isinstance(answer, tuple):
        return guess.changed(answer, 0.0)
    return guess.changed(answer, float(guess.probabilities[answer]))


def _macro_f1(evidence: Evidence) -> float | None:
    return per_class(evidence, evidence.records.question.metric != "accuracy").macro_f1
