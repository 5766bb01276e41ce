"""Say in plain words whether to go on labelling."""

from typing import Literal, NamedTuple, TypeAlias

from adaicl_core.review.audits import LABELS_BEFORE_AUDITS, LEAST_AUDITS
from adaicl_core.review.estimate import Estimate
from adaicl_core.review.per_class import PerClass
from adaicl_core.review.recall import Screening
from adaicl_core.review.reviewing import RECENT_LABELS, Review

Action: TypeAlias = Literal["go on", "stop", "not helping"]

_SETTLED = 0.05  # of the suggestions, changed by the recent labels
_DONE = (
    "Nothing is left to label. A task that is still in the queue repeats a labelled text, or has "
    "none that can be read."
)


class Advice(NamedTuple):
    """Whether to go on, and why."""

    action: Action
    reason: str


def advise(found: Review, target: float, before: Action = "go on") -> Advice:
    """For labelling the rest. `before` is the last advice, which one more answer must not flip."""
    estimate, classes, goal = found.estimate, found.per_class, f"your target of {100 * target:g}%"
    if found.confidence is None:
        return _nothing_open(len(found.records.replies.undecided))
    if not estimate or estimate.audited < LEAST_AUDITS:
        if not estimate and found.labels < LABELS_BEFORE_AUDITS:
            return Advice("go on", f"Audits begin after {LABELS_BEFORE_AUDITS} labels.")
        return Advice("go on", f"It takes at least {LEAST_AUDITS} audits to judge {goal}.")
    weak = weak_classes(classes) if classes else ""
    if classes and classes.baseline >= estimate.low and estimate.high >= target:
        return Advice(
            "go on",
            f"The suggestions score {estimate.accuracy:.0%}, which is not clearly above the "
            f"{classes.baseline:.0%} of always answering {classes.commonest!r}. {weak}".strip(),
        )
    if estimate.accuracy >= target and found.meets(target):
        return Advice(
            "stop",
            f"The suggestions meet {goal}, at 95% confidence. They score about "
            f"{estimate.accuracy:.0%}. {weak}Export them to label the rest.",
        )
    return _short_of_target(estimate, found.changed, target, goal, before)


def weak_classes(figures: PerClass) -> str:
    """Sentences that name every class whose texts may be mostly missed, each with a space after."""
    weak = [(name, one) for name, one in figures.classes.items() if one.may_be_missed]
    groups = {
        "They miss most texts of": [name for name, one in weak if one.is_missed],
        "They may miss most texts of": [n for n, one in weak if one.recall and not one.is_missed],
        "The audits have not measured": [name for name, one in weak if not one.recall],
    }
    return "".join(f"{start} {', '.join(map(repr, own))}. " for start, own in groups.items() if own)


def advise_search(screening: Screening, target: float, name: str) -> Advice:
    """For finding the texts of one class."""
    found, missed, undecided = screening.found, screening.most_missed(), screening.undecided
    if not (screening.unread or undecided):
        return Advice("stop", _DONE)
    left = f"At 95% confidence, the unread texts hold at most {missed:,} of {name!r}"
    if undecided:
        left += f", and {counted(undecided, 'text')} with no clear label may hold more"
    goal = f"your target of {100 * target:g}% recall"
    if screening.reaches(target):
        return Advice("stop", f"{left}, so the {found:,} that you have found meet {goal}.")
    return Advice("go on", f"{left}. That is too many to be sure of {goal}.")


def advise_count(found: Review) -> Advice:
    """For counting the classes. Only the user knows how narrow an interval is narrow enough."""
    if found.confidence is None:
        return _nothing_open(len(found.records.replies.undecided))
    if not found.shares or len(found.designs.audits) < LEAST_AUDITS:
        needed = f"The count needs at least {LEAST_AUDITS} audits"
        return Advice("go on", f"{needed}, which begin after {LABELS_BEFORE_AUDITS} labels.")
    width, name = max((one.high - one.low, name) for name, one in found.shares.items())
    return Advice(
        "go on",
        f"Stop when the intervals are narrow enough for you. The widest, of {name!r}, spans "
        f"{100 * width:.0f} points, and four times as many audits would about halve it.",
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _nothing_open(undecided: int) -> Advice:
    if undecided:
        left = counted(undecided, "text")
        return Advice("go on", f"All that is left is {left} that people skipped or differ on.")
    return Advice("stop", _DONE)


def _short_of_target(
    estimate: Estimate, changed: float | None, target: float, goal: str, before: Action
) -> Advice:
    if changed is None:
        return Advice("go on", f"The suggestions are not yet sure to meet {goal}.")
    change = f"The last {RECENT_LABELS} labels changed {changed:.1%} of the suggestions"
    is_held = before == "not helping" and changed < 2 * _SETTLED
    if (changed < _SETTLED and estimate.high < target) or (is_held and estimate.accuracy < target):
        return Advice(
            "not helping",
            f"{change}, which stay below {goal}. Try a larger model, describe the labels, or "
            "review the doubtful ones.",
        )
    if changed < _SETTLED:
        return Advice("go on", f"{change}. More audits will show soonest if they meet {goal}.")
    return Advice("go on", f"{change}, which are not yet sure to meet {goal}.")
