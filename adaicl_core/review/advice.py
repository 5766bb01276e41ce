"""Say in plain words whether to go on labelling."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from adaicl_core.review.audits import LABELS_BEFORE_AUDITS, LEAST_AUDITS
from adaicl_core.review.estimate import Estimate
from adaicl_core.review.per_class import PerClass
from adaicl_core.review.recall import Screening
from adaicl_core.review.reviewing import RECENT_LABELS, Review
from adaicl_core.review.shares import Share

Action: TypeAlias = Literal["go on", "stop", "not helping"]

DEFAULT_TARGET = 0.9
_LEEWAY = 0.02  # how far below the target the interval may reach
_SETTLED = 0.05  # of the suggestions, changed by the recent labels
_DONE = (
    "Nothing is left to label. A task that is still in the queue repeats a labelled text, or has "
    "none that can be read."
)


class Advice(NamedTuple):
    """Whether to go on, and why."""

    action: Action
    reason: str


def advise(
    found: Review, target: float, before: Action = "go on", names: Sequence[str] = ()
) -> Advice:
    """For labelling the rest. `names` are the labels', if they differ from the question's own.

    `before` is the last advice for this target. It stands until the audits speak against it, so
    that one more answer does not flip it.
    """
    estimate, goal = found.estimate, f"your target of {100 * target:g}%"
    if found.confidence is None:
        return Advice("stop", _DONE)
    if not estimate or estimate.audited < LEAST_AUDITS:
        if not estimate and found.labels < LABELS_BEFORE_AUDITS:
            return Advice("go on", f"Audits begin after {LABELS_BEFORE_AUDITS} labels.")
        return Advice("go on", f"It takes at least {LEAST_AUDITS} audits to judge {goal}.")
    classes = found.per_class
    names = names or (found.evidence.question.answers if found.evidence else ())
    weak = weak_classes(classes, names) if classes else ""
    is_met = estimate.accuracy >= target and estimate.low >= target - _LEEWAY
    is_held = before == "stop" and estimate.accuracy >= target - _LEEWAY
    to_beat = estimate.accuracy if is_held else estimate.low
    if classes and classes.baseline >= to_beat and estimate.high >= target:
        return Advice("go on", _against_commonest(estimate, classes, names, weak))
    if is_met or is_held:
        verdict = f"meet {goal}" if is_met else f"met {goal} earlier, and are still near it"
        return Advice(
            "stop",
            f"The suggestions {verdict}: they score {estimate.accuracy:.0%}, and very likely at "
            f"least {estimate.low:.0%}. {weak}Export them to label the rest.",
        )
    return _short_of_target(estimate, found.changed, target, goal, before)


def weak_classes(figures: PerClass, names: Sequence[str]) -> str:
    """Sentences that name every class whose texts may be mostly missed, each with a space after."""
    weak = [
        (name, one) for name, one in zip(names, figures.classes, strict=False) if one.may_be_missed
    ]
    groups = {
        "They miss most texts of": [name for name, one in weak if one.is_missed],
        "They may miss most texts of": [n for n, one in weak if one.recall and not one.is_missed],
        "The audits have not measured": [name for name, one in weak if not one.recall],
    }
    return "".join(f"{start} {', '.join(map(repr, own))}. " for start, own in groups.items() if own)


def advise_search(screening: Screening, target: float, name: str) -> Advice:
    """For finding the texts of one class. A stop stands when more is read, since none is lost."""
    found, missed = screening.found, screening.most_missed()
    if not screening.unread:
        return Advice("stop", _DONE)
    left = f"At 95% confidence, at most {missed:,} unread texts are {name!r}"
    goal = f"your target of {100 * target:g}% recall"
    if missed <= found / target - found + 1e-9:
        return Advice("stop", f"{left}, so the {found:,} that you have found meet {goal}.")
    return Advice("go on", f"{left}. That is too many to be sure of {goal}.")


def advise_count(found: Review, shares: Mapping[str, Share] | None) -> Advice:
    """For counting the classes. Only the user knows how narrow an interval is narrow enough."""
    if found.confidence is None:
        return Advice("stop", _DONE)
    if not shares or len(found.audits) < LEAST_AUDITS:
        needed = f"The count needs at least {LEAST_AUDITS} audits"
        return Advice("go on", f"{needed}, which begin after {LABELS_BEFORE_AUDITS} labels.")
    width, name = max((one.high - one.low, name) for name, one in shares.items())
    return Advice(
        "go on",
        f"Stop when the intervals are narrow enough for you. The widest, of {name!r}, spans "
        f"{100 * width:.0f} points, and four times as many audits would about halve it.",
    )


def _against_commonest(
    estimate: Estimate, classes: PerClass, names: Sequence[str], weak: str
) -> str:
    return (
        f"The suggestions score {estimate.accuracy:.0%}, which is not clearly above the "
        f"{classes.baseline:.0%} of always answering {names[classes.commonest]!r}. {weak}"
    ).strip()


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
