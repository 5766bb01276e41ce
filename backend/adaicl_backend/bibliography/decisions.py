"""Screening decisions, in any tool's words."""

from collections.abc import Sequence
from typing import NamedTuple

from adaicl_backend.strings import folded

INCLUDE, EXCLUDE, MAYBE = "include", "exclude", "maybe"
_SPELLINGS = {
    INCLUDE: ("include", "included", "relevant", "yes", "true", "1", "1.0"),
    EXCLUDE: ("exclude", "excluded", "irrelevant", "not relevant", "no", "false", "0", "0.0"),
    MAYBE: ("maybe", "unsure"),
}
_CHOICES = {name: choice for choice, names in _SPELLINGS.items() for name in names}


class ScreenerDecision(NamedTuple):
    """What one person said of a paper."""

    choice: str
    screener: str = ""  # empty if the file does not name them
    reasons: tuple[str, ...] = ()


class PaperScreening(NamedTuple):
    """All that was decided about a paper."""

    decisions: tuple[ScreenerDecision, ...] = ()
    settled: str | None = None  # the choice that holds although the screeners differ

    @property
    def outcome(self) -> str | None:
        """Include or exclude. It is None if nobody was sure, or if a conflict is open."""
        choices = {self.settled} if self.settled else {one.choice for one in self.decisions}
        return choices.pop() if len(choices) == 1 and MAYBE not in choices else None

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(reason for one in self.decisions for reason in one.reasons))


def choice_named(label: str) -> str | None:
    return _CHOICES.get(folded(label))


def choices_of(labels: Sequence[str]) -> dict[str, str]:
    """What a form's labels stand for. Of two, one that includes makes the other exclude."""
    found = {label: choice for label in labels if (choice := choice_named(label))}
    if len(labels) == 2 and list(found.values()) == [INCLUDE]:
        return dict.fromkeys(labels, EXCLUDE) | found
    return found


def combined(screenings: Sequence[PaperScreening]) -> PaperScreening:
    """Of a paper's several records."""
    decisions = dict.fromkeys(one for screening in screenings for one in screening.decisions)
    outcomes = {one.outcome for one in screenings if one.decisions}
    is_settled = len(outcomes) == 1 and any(one.settled for one in screenings)
    return PaperScreening(tuple(decisions), outcomes.pop() if is_settled else None)
