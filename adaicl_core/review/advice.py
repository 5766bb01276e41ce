"""The one piece of advice: where a job stands, the next step, and how many labels it will take."""

import math
from bisect import bisect_left
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from adaicl_core.review import forecast
from adaicl_core.review.acceptance import Acceptance, AcceptanceCurve
from adaicl_core.review.audits import LABELS_BEFORE_AUDITS, LEAST_AUDITS
from adaicl_core.review.estimate import Estimate
from adaicl_core.review.per_class import PerClass
from adaicl_core.review.recall import Screening
from adaicl_core.review.reviewing import RECENT_LABELS, Review
from adaicl_core.review.search_costs import labels_to_go
from adaicl_core.review.words import counted, exact_percent, percent, quoted, roughly

Action: TypeAlias = Literal["go on", "stop", "not helping"]
Step: TypeAlias = Literal["label", "audit", "review", "improve", "choose rate", "export", "report"]

COUNT_MARGIN = 0.05  # a count is done once no share can be further off than this
_ACTIONS: dict[Step, Action] = {
    "improve": "not helping",
    "choose rate": "not helping",
    "export": "stop",
    "report": "stop",
}
_SETTLED = 0.05  # of the suggestions, changed by the recent labels
_MANY_UNDECIDED = 0.1  # of the audits


class Advice(NamedTuple):
    """What to do next, and why."""

    action: Action
    reason: str  # all its sentences
    headline: str  # the first of them
    step: Step
    more_labels: int | None  # a forecast; None where labelling is not the next step


def advise(
    found: Review, target: float, before: Action = "go on", max_error: float | None = None
) -> Advice:
    """For labelling the rest. An error rate takes the target's place, since the export follows it.

    `before` is the last advice, which one more answer must not flip.
    """
    if found.confidence is None:
        return _nothing_open(found, "export")
    curve, estimate = found.acceptable if max_error else None, found.estimate
    if curve and max_error and curve.at(max_error).tasks:
        return _accepting(found, curve, max_error)
    if not estimate or estimate.audited < LEAST_AUDITS:
        return _beginning(found, "how good the suggestions are")
    if curve and max_error:
        advice = _accepting_none(found, estimate, curve, max_error, before)
    else:
        advice = _toward_target(found, estimate, target, before)
    return advice if advice.action == "stop" else _undecided_audits(found) or advice


def advise_search(screening: Screening, target: float, name: str, can_test: bool) -> Advice:
    """For finding the texts of one class. The test needs a queue that is ranked from all texts."""
    found, undecided = f"{counted(screening.found, 'text')} of “{name}”", screening.undecided
    goal = f"your target of {exact_percent(target)} recall"
    if not (screening.unread or undecided):
        return _advice("export", f"You have read everything, and found {found}.")
    so_far = f"You have found {found} so far."
    if not screening.found:
        so_far = f"The likeliest texts of “{name}” come first, and none is found yet."
    if screening.unread and not can_test:
        wait = "A stop can be advised once the model has read all texts"
        return _advice("label", so_far, f"{wait}, up to 20 times the working_set.")
    missed, unclear = screening.most_missed, f"{counted(undecided, 'text')} with no clear label"
    most = f"at most {missed:,}" if missed else "no"
    left = f"At 95% confidence, the unread texts hold {most} more"
    left += f", and {unclear} may hold others." if undecided else "."
    if screening.reaches(target):
        return _advice("export", f"You can stop: with {found}, you meet {goal}.", left)
    if not replace(screening, unread=0).reaches(target):
        if not screening.unread or replace(screening, undecided=0).reaches(target):
            return _advice("review", f"You have found {found}, and cannot be sure of {unclear}.")
        left += " No stop can be advised until those have one."
        screening = replace(screening, undecided=0)
    more = labels_to_go(screening, target) or screening.unread
    return _advice(
        "label",
        so_far,
        f"It takes about {_more(more, 'label')} to be sure of {goal}.",
        left if missed < screening.unread or undecided else "",
        more=more,
    )


def advise_count(found: Review) -> Advice:
    """For counting the classes."""
    if found.confidence is None:
        return _nothing_open(found, "report")
    if not found.shares or len(found.designs.audits) < LEAST_AUDITS:
        return _beginning(found, "how common each class is")
    margin = max(max(s.high - s.share, s.share - s.low) for s in found.shares.values())
    within = f"every share is known to within {counted(math.ceil(100 * margin), 'point')}"
    if margin <= COUNT_MARGIN:
        finer = "If you need it finer, four times as many audits would at least halve that."
        return _advice("report", f"You can stop: {within}.", finer)
    more = forecast.audits_to_narrow(found, margin, COUNT_MARGIN)
    more = min(roughly(more), forecast.open_texts(found))
    return _undecided_audits(found) or _advice(
        "label",
        f"So far, {within}.",
        f"It takes about {_more(more, 'label')} to bring that to {100 * COUNT_MARGIN:g} points.",
        more=more,
    )


def advise_reopened(count: int) -> Advice:
    """In any job, before all else: these tasks have lost their labels, and would export empty."""
    headline = f"A change of classes has reopened {counted(count, 'task')}."
    queue = f"The queue begins there, so {_more(count, 'label')} will settle that."
    return _advice("label", headline, queue, more=count)


def weak_classes(figures: PerClass | None) -> str:
    """A score of all suggestions together can hide a class whose texts are mostly missed."""
    classes = figures.classes if figures else {}
    missed = [name for name, one in classes.items() if one.is_missed]
    unsure = [name for name, one in classes.items() if one.may_be_missed and not one.is_missed]
    found = [f"The suggestions seem to miss most texts of {quoted(missed)}."] if missed else []
    if unsure:
        which = "any single class" if len(unsure) == len(classes) else quoted(unsure)
        found.append(f"The audits are still too few to judge {which}.")
    return " ".join(found)


def lowest_rate(steps: list[Acceptance]) -> str:
    if not steps:
        return ""
    rate, tasks = exact_percent(steps[0].max_error), counted(steps[0].tasks, "task")
    return f"The lowest rate that works today is {rate}, for about {tasks}."


def _advice(step: Step, headline: str, *details: str, more: int | None = None) -> Advice:
    reason = " ".join(filter(None, (headline, *details)))
    return Advice(_ACTIONS.get(step, "go on"), reason, headline, step, more)


def _more(count: int, noun: str) -> str:
    return counted(count, f"more {noun}")


def _nothing_open(found: Review, last_step: Step) -> Advice:
    if undecided := len(found.records.replies.undecided):
        left = counted(undecided, "text")
        return _advice("review", f"All that is left is {left} that people skipped or differ on.")
    rest = (
        "A task that is still in the queue repeats a labelled text, or has none that can be read."
    )
    return _advice(last_step, "Nothing is left to label.", rest)


def _beginning(found: Review, question: str) -> Advice:
    labelled, left = len(found.records.replies.labels), forecast.open_texts(found)
    audits = max(LEAST_AUDITS - len(found.designs.audits), 1)
    first = 0 if found.is_count else max(LABELS_BEFORE_AUDITS - labelled, 0)
    more = min(first + audits, left)
    labels = _more(more, "label") if labelled else counted(more, "label")
    if more == left:
        return _advice("label", f"With {labels}, every text will have one.", more=more)
    headline = f"After {labels}, you will see {question}."
    audit = "An audit is a task that is drawn at random, and shown with no suggestion."
    if first:
        plan = f"The first {LABELS_BEFORE_AUDITS} teach the model, and audits then check it."
        return _advice("label", headline, plan, audit, more=more)
    if found.is_count:
        return _advice("label", headline, "Every task is an audit.", audit, more=more)
    return _advice("audit", headline, "It is now time for audits.", audit, more=more)


def _undecided_audits(found: Review) -> Advice | None:
    """Each stands for many tasks, so further labels cannot make up for them."""
    replies, audits = found.records.replies, found.designs.audits
    count = sum(replies.tasks.item_of[one.task] in replies.undecided for one in audits)
    if count < max(_MANY_UNDECIDED * len(audits), 1):
        return None
    return _advice(
        "review",
        f"The figures are wide because of {counted(count, 'audit')} with no clear label.",
        "A label there narrows them more than any other would.",
    )


def _toward_target(found: Review, estimate: Estimate, target: float, before: Action) -> Advice:
    classes, goal = found.per_class, f"your target of {exact_percent(target)}"
    score = f"about {percent(estimate.accuracy)} {found.records.question.metric}"
    audits, strict = forecast.audits_to_meet(found, estimate, target), ""
    if classes and classes.baseline >= estimate.low and estimate.high >= target:
        audits = max(audits, forecast.audits_to_clear(estimate, classes.baseline))
        headline = (
            f"The suggestions reach {score}, which is not clearly above the "
            f"{percent(classes.baseline)} of always answering “{classes.commonest}”."
        )
    elif estimate.accuracy >= target and found.meets(target) and not found.is_worse_than_none:
        return _advice(
            "export",
            f"You can stop: the suggestions meet {goal}.",
            f"That holds at 95% confidence, and they reach {score}.",
            weak_classes(classes),
        )
    elif _is_stuck(found, before, estimate.high < target, estimate.accuracy < target):
        return _advice(
            "improve",
            f"More labels are not helping: the suggestions stay at {score}, below {goal}.",
            _change(found),
            "Describe the labels, or try a larger model.",
            _met_today(found, estimate),
        )
    elif estimate.low >= target:
        headline = f"The suggestions reach {score}, and seem to meet {goal}."
        strict = "A stop needs more than this interval, since it must hold however often you look."
    else:
        how = "which is below" if estimate.high < target else "and are not yet sure to meet"
        headline = f"The suggestions reach {score}, {how} {goal}."
    if audits < (left := forecast.open_texts(found)):
        more = min(roughly(audits), left)
        tell = f"About {_more(more, 'audit')} should tell."
        return _advice("audit", headline, strict, tell, more=more)
    return _learning(found, estimate, 1 - target, headline, strict or _met_today(found, estimate))


def _met_today(found: Review, estimate: Estimate) -> str:
    """The highest target that would give a stop."""
    targets = range(1, math.floor(100 * estimate.accuracy) + 1)
    met = bisect_left(targets, True, key=lambda target: not found.meets(target / 100))
    baseline = found.per_class.baseline if found.per_class else 0
    return f"A target of {met}% is met today." if min(met / 100, estimate.low) > baseline else ""


def _accepting(found: Review, curve: AcceptanceCurve, max_error: float) -> Advice:
    tasks, rate = curve.at(max_error).tasks, f"an error of at most {exact_percent(max_error)}"
    sure, weak = "That holds at 95% confidence.", weak_classes(found.per_class)
    if (left := round(found.evidence.design.rest.sum()) - tasks) <= 0:
        headline = f"You can stop: all {counted(tasks, 'suggestion')} can be accepted at {rate}."
        return _advice("export", headline, sure, weak)
    more = min(left, forecast.open_texts(found))
    return _advice(
        "label",
        f"About {counted(tasks, 'suggestion')} can be accepted at {rate}.",
        sure,
        f"The queue serves the other tasks, which take up to {_more(more, 'label')}.",
        weak,
        more=more,
    )


def _accepting_none(
    found: Review, estimate: Estimate, curve: AcceptanceCurve, max_error: float, before: Action
) -> Advice:
    none = f"suggestion can be accepted at an error of {exact_percent(max_error)}"
    instead = lowest_rate(curve.steps())
    if audits := curve.at(max_error).more_audits:
        more = min(audits, forecast.open_texts(found))
        do = f"About {_more(more, 'audit')} should do."
        return _advice("audit", f"No {none} yet.", do, instead, more=more)
    is_short = estimate.high < 1 - max_error, estimate.accuracy < 1 - max_error
    if _is_stuck(found, before, *is_short):
        return _advice(
            "choose rate" if instead else "improve",
            f"More labels are not helping: no {none}.",
            _change(found),
            instead or "Describe the labels, or try a larger model.",
        )
    return _learning(found, estimate, max_error, f"No {none} yet.", instead)


def _learning(
    found: Review, estimate: Estimate, allowed_error: float, headline: str, instead: str
) -> Advice:
    """Audits alone will not do."""
    left = forecast.open_texts(found)
    more = min(roughly(min(forecast.labels_to_improve(found, estimate, allowed_error), left)), left)
    if more < left:
        takes = f"At the usual pace of learning, it takes about {_more(more, 'label')}."
        return _advice("label", headline, takes, instead, more=more)
    takes = f"It may take up to {_more(left, 'label')}, which is all that are left."
    quicker = "Descriptions of the labels, or a larger model, may get there sooner."
    return _advice("label", headline, takes, instead or quicker, more=more)


def _is_stuck(found: Review, before: Action, is_surely_short: bool, seems_short: bool) -> bool:
    if found.changed is None:
        return False
    is_held = before == "not helping" and found.changed < 2 * _SETTLED and seems_short
    return is_held or (found.changed < _SETTLED and is_surely_short)


def _change(found: Review) -> str:
    return f"The last {RECENT_LABELS} labels changed {found.changed:.1%} of the suggestions."
