"""What the user is after: to label the rest, to find one class's texts, or to count the classes."""

from dataclasses import asdict, dataclass, replace
from typing import Literal, Self

from adaicl_backend.labeling import Labeling
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.storage.journal import Journal


@dataclass(frozen=True)
class Goal:
    """One of the three jobs, with the settings of all three."""

    job: Literal["label", "find", "count"]
    find: str | None  # the label to find, as the config spells it
    recall_target: float
    max_error: float | None  # of the suggestions that are accepted without a look

    @classmethod
    def of(cls, settings: ProjectSettings, labeling: Labeling) -> Self:
        """As the extra params have it."""
        goal = cls("label", None, settings.recall_target, settings.max_error)
        if settings.find:
            name = labeling.class_names[labeling.class_number(settings.find)]
            return replace(goal, job="find", find=name)
        return replace(goal, job="count") if settings.count and labeling.class_names else goal

    def audit_share(self, usual: float) -> float:
        """A search needs no audits, and a count gains most from nothing else."""
        return {"label": usual, "find": 0.0, "count": float(bool(usual))}[self.job]


def load_goal(journal: Journal, settings: ProjectSettings, labeling: Labeling) -> Goal:
    """One chosen on the dashboard holds until the extra params name another, or its label goes."""
    usual, saved = Goal.of(settings, labeling), journal.note("goal")
    if not saved or saved["instead_of"] != asdict(usual) or not labeling.class_names:
        return usual
    chosen = Goal(**saved["chosen"])
    return chosen if chosen.find in (None, *labeling.class_names) else usual


def save_goal(journal: Journal, goal: Goal, settings: ProjectSettings, labeling: Labeling) -> None:
    usual = Goal.of(settings, labeling)
    journal.set_note("goal", {"chosen": asdict(goal), "instead_of": asdict(usual)})
