"""Do a job with some people, and compare each figure with the truth."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from adaicl_core.records.goal import Goal
from adaicl_core.review.advice import advise
from adaicl_core.review.audits import LEAST_AUDITS
from adaicl_core.review.reviewing import Review
from adaicl_core.review.search import screening
from adaicl_core.types import Item, Prediction
from benchmarks.untidy.people import COUNT, People

Measures = dict[str, list[float]]  # each is averaged over the runs

_FIRST, _ROUNDS, _ROUND, _AUDITS_A_ROUND = 30, 4, 30, 20
_RARE = 0.1  # of the tasks
_JUST = 1e-6
_WITHIN_REACH, _USEFUL_ERROR = 0.12, 0.2


def label_and_count(people: People) -> Measures:
    """The target is set just beyond the truth, and every offered error rate is tried.

    With looks, the run ends when a target that is within reach is said to be met.
    """
    found, looks = defaultdict[str, list[float]](list), "looks" in people.events
    is_count = COUNT in people.events
    audits = _ROUND if is_count else _AUDITS_A_ROUND
    people.pursue(Goal("count" if "change of job" in people.events else "label"), float(is_count))
    people.label(_FIRST, _FIRST * is_count)
    mistakes = np.zeros(2, dtype=bool)
    for number in range(_ROUNDS):
        if number == _ROUNDS // 2:
            people.half_way()
            if "change of job" in people.events:
                _search_a_while(people)
        if not (looks and people.study.records.names == people.names):
            people.label(_ROUND, audits)
            continue
        # Predictions are renewed once a round, and the figures after every label.
        review, guesses = _reviewed(people)
        for replies in people.answers(_ROUND, audits):
            people.hand_in([replies])
            if len(people.study.records.counted_audits) >= LEAST_AUDITS:
                review = _renewed(review, people, guesses)
                accuracy = _accuracy(people, guesses)
                mistakes |= _mistakes(people, review, guesses, accuracy)
                if review.meets(accuracy - _WITHIN_REACH):
                    return _judged(people, review, guesses, mistakes, found)
    review, guesses = _reviewed(people)
    mistakes |= _mistakes(people, review, guesses, _accuracy(people, guesses))
    return _judged(people, review, guesses, mistakes, found)


def search(people: People, settles: bool) -> Measures:
    """For the second class, with a look after every label.

    A team that `settles` answers the skipped and disputed texts after each round.
    """
    name, texts = people.names[1], len(set(people.items.values()))
    people.pursue(Goal())
    if "change of job" in people.events:
        people.label(_FIRST)
        people.label(_FIRST, _AUDITS_A_ROUND)
    if name not in people.study.records.names:  # it will come from the split
        people.label(_FIRST)
        people.half_way()
    people.pursue(goal := Goal("find", name))
    hits = {item for task, item in people.items.items() if people.truth[task] == 1}
    while answers := people.answers(max(_FIRST, len(people.study.replies.left_at) // 2)):
        # The test only gains from a miss, so a look after each run of misses finds any stop.
        label = people.study.records.names.index(name)
        is_miss = [all(reply.label not in (label, None) for reply in own) for own in answers]
        ends = [
            at + 1 for at, pair in enumerate(pairwise([*is_miss, False])) if pair == (True, False)
        ]
        for start, end in pairwise([0, *ends, len(answers)]):
            people.hand_in(answers[start:end])
            if settles and end == len(answers):
                people.settle()
            study = people.study
            if screening(study.records, name).reaches(goal.recall_target):
                held = hits & study.tasks.tasks_of.keys()
                recall = len(held & study.replies.item_labels.keys()) / len(held)
                return {"search": [recall < goal.recall_target], "search stops": [True]}
        if len(people.study.replies.left_at) > texts // 4:
            people.half_way()
    return {"search": [False], "search stops": [False]}


def _search_a_while(people: People) -> None:
    people.pursue(Goal("find", people.names[1]))
    for _ in range(2):
        people.label(len(people.study.pool or ()) // 8)
    people.pursue(Goal(), float(COUNT in people.events))


def _reviewed(people: People) -> tuple[Review, dict[Item, Prediction]]:
    """With what is really suggested for each unlabelled text."""
    study = people.study = people.study.reviewed()
    assert study.review
    assert study.predictor
    items = [item for item in study.tasks.tasks_of if item not in study.replies.item_labels]
    return study.review, study.predictor.uncorrected(items, study.readings)


def _renewed(review: Review, people: People, guesses: Mapping[Item, Prediction]) -> Review:
    """For today's records. The texts that were labelled since had a prediction made before."""
    records = people.study.records
    new = {item: guesses[item] for item in records.replies.left_at if item not in review.held_out}
    return replace(review, records=records, held_out={**review.held_out, **new})


def _unlabelled(people: People) -> dict[int, Item]:
    study = people.study
    labels = study.replies.item_labels
    return {task: item for task, item in study.tasks.item_of.items() if item and item not in labels}


def _accuracy(people: People, guesses: Mapping[Item, Prediction]) -> float:
    rest = _unlabelled(people).items()
    return sum(guesses[item].label == people.truth[task] for task, item in rest) / len(rest)


def _is_over_a_rate(people: People, review: Review, guesses: Mapping[Item, Prediction]) -> bool:
    """Whether someone who picks the worst of the offered rates gets more errors than it allows."""
    if not (review.acceptable and (steps := review.acceptable.steps())):
        return False
    rule, rest = review.acceptable.rule(steps[-1].max_error), _unlabelled(people)
    shown = review.correction.shown(
        map(guesses.__getitem__, rest.values()), review.records.question
    )
    accepted = [(t, one) for t, one in zip(rest, shown, strict=True) if rule.accepts(t, one)]
    wrong = np.array([one.label != people.truth[task] for task, one in accepted])
    confidence = np.array([one.confidence for _, one in accepted])
    parts = ((wrong[confidence >= one.least_confidence], one.max_error) for one in steps)
    return any(own.sum() > rate * len(own) for own, rate in parts)


def _mistakes(
    people: People, review: Review, guesses: Mapping[Item, Prediction], accuracy: float
) -> list[bool]:
    """Whether a stop is wrongly advised, and whether accepted tasks exceed their bound."""
    target = accuracy + _JUST
    is_stopped = review.meets(target) and advise(review, target).action == "stop"
    return [is_stopped, _is_over_a_rate(people, review, guesses)]


def _judged(
    people: People,
    review: Review,
    guesses: Mapping[Item, Prediction],
    mistakes: NDArray[np.bool_],
    found: Measures,
) -> Measures:
    rest, tasks = _unlabelled(people), list(people.study.tasks.item_of)
    suggested = np.array([guesses[item].label for item in rest.values()])
    truth, every = (np.array([people.truth[task] for task in own]) for own in (rest, tasks))

    def note(name: str, low: float, high: float, true: float, is_rare: bool = False) -> None:
        for key in [name, *["rare"] * is_rare]:
            found[key].append(low - _JUST <= true <= high + _JUST)
        found[f"{name} width"].append(high - low)

    if estimate := review.estimate:
        note("accuracy", estimate.low, estimate.high, float(np.mean(suggested == truth)))
    for at, name in enumerate(people.names):
        share = float(np.mean(every == at))
        if review.shares:
            note("share", *review.shares[name][1:], share, share < _RARE)
        figures = review.per_class.classes[name] if review.per_class else None
        if figures and figures.precision and (suggested == at).any():
            true = float(np.mean(truth[suggested == at] == at))
            note("precision", *figures.precision[1:], true, share < _RARE)
        if figures and figures.recall and (truth == at).any():
            true = float(np.mean(suggested[truth == at] == at))
            note("recall", *figures.recall[1:], true, share < _RARE)
    for compared in review.comparison:
        said = people.would_say(compared.source)
        its = np.array([said.get(item, -1) for item in rest.values()])
        lead = ((suggested == truth) * 1 - (its == truth))[its >= 0]
        note("lead", *compared.lead[1:], float(lead.mean()))
    rule = review.acceptance(_USEFUL_ERROR)
    found["stop"] = [bool(mistakes[0])]
    found["acceptance"] = [bool(mistakes[1])]
    found["accepted"] = [rule.summary.share if rule else 0]
    return found
