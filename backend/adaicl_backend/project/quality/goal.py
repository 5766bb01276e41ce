"""A project's goal, from its extra params or as it was chosen on the dashboard."""

from adaicl_backend.labeling import Labeling
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.storage.journal import Journal
from adaicl_core.records.goal import Goal


def load_goal(journal: Journal, settings: ProjectSettings, labeling: Labeling) -> Goal:
    """One chosen on the dashboard holds until the extra params name another, or its label goes."""
    usual, saved = _usual(settings, labeling), journal.note("goal")
    if not saved or not labeling.class_names:
        return usual
    then = Goal(**saved["instead_of"])
    if then._replace(find=labeling.class_name(then.find or "")) != usual:
        return usual
    chosen = Goal(**saved["chosen"])
    name = labeling.class_name(chosen.find or "")
    return chosen._replace(find=name) if name or not chosen.find else usual


def save_goal(journal: Journal, goal: Goal, settings: ProjectSettings, labeling: Labeling) -> None:
    usual = _usual(settings, labeling)
    journal.set_note("goal", {"chosen": goal._asdict(), "instead_of": usual._asdict()})


def _usual(settings: ProjectSettings, labeling: Labeling) -> Goal:
    goal = Goal("label", None, settings.recall_target, settings.max_error)
    if name := labeling.class_name(settings.find):
        return goal._replace(job="find", find=name)
    return goal._replace(job="count") if settings.count and labeling.class_names else goal
