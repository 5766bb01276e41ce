"""Each screener's decision on each task, and what follows from them."""

import enum
from collections import Counter
from typing import NamedTuple

from adaicl_backend.bibliography.decisions import EXCLUDE, INCLUDE, choices_of
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.screening.form import reason_in, reasons_listed
from adaicl_backend.strings import folded
from adaicl_backend.studio.records import Annotation
from adaicl_core.records.replies import Author, Reply

KNOWN = "known beforehand"  # stands as the screener of a paper that starts the ranking
AGAIN = ", on a duplicate"  # follows the name of one who decided a paper's records differently


class Stage(enum.StrEnum):
    """Where a task stands. Each task has exactly one."""

    INCLUDED = "included"
    EXCLUDED = "excluded"
    OTHER = "another label"
    CONFLICT = "in conflict"
    WAITING = "awaiting a second screener"
    SKIPPED = "skipped"
    UNSCREENED = "not screened"


class Vote(NamedTuple):
    """One screener's decision."""

    screener: str
    label: str
    reason: str
    annotation: int | None  # None while a change of classes has it off its task
    settles: bool


class Ruling(NamedTuple):
    """`label` and `reason` are empty until the decision is final."""

    stage: Stage = Stage.UNSCREENED
    label: str = ""
    reason: str = ""
    votes: tuple[Vote, ...] = ()


def rulings(now: Snapshot, config: str) -> dict[int, Ruling]:
    """For the tasks that people have met. The others have `Ruling()`."""
    replies, labeling, names = now.study.replies, now.labeling, _names(now)
    ordered = sorted(now.answers.annotations, key=lambda one: (one.ground_truth, one.updated_at))
    latest = {(one.task, one.annotator): one for one in ordered if not one.was_cancelled}
    places = {reason: at for at, reason in enumerate(reasons_listed(config))}
    listed = {folded(reason): reason for reason in places}
    choices = choices_of(labeling.class_names)
    choices |= {labeling.class_name(one) or one: one for one in (INCLUDE, EXCLUDE)}

    def vote(reply: Reply) -> Vote:
        item, own = now.texts.item_of.get(reply.task), latest.get((reply.task, reply.annotator))
        label = labeling.control.say(reply.label, item or ())
        # The editor can keep a reason after the decision has changed.
        reason = reason_in(own.result) if own and choices.get(label) == EXCLUDE else ""
        reason = listed.get(folded(reason), reason)  # files spell one in several ways
        name = names.get(reply.annotator, "unknown")
        return Vote(name, label, reason, own.id if own else None, reply.is_ground_truth)

    def ruling(task: int) -> Ruling:
        votes = tuple(map(vote, replies.given.get(task, ())))
        if task in replies.awaiting_second:
            return Ruling(Stage.WAITING, votes=votes)
        if task in replies.disputed:
            return Ruling(Stage.CONFLICT, votes=votes)
        if task not in replies.labels:
            return Ruling(Stage.SKIPPED, votes=votes)
        deciding = [one for one in votes if one.settles][-1:] or votes
        label = deciding[0].label
        reasons = (one.reason for one in deciding if one.reason)
        reason = min(reasons, key=lambda one: (places.get(one, len(places)), one), default="")
        stages = {INCLUDE: Stage.INCLUDED, EXCLUDE: Stage.EXCLUDED}
        return Ruling(stages.get(choices.get(label) or "", Stage.OTHER), label, reason, votes)

    met = {one.task for one in replies.every if one.author is not Author.MODEL}
    return {task: ruling(task) for task in sorted(met) if task in now.texts.item_of}


def _names(now: Snapshot) -> dict[object, str]:
    """A different one for each annotator."""
    found = dict[object, str]()
    for one in sorted(now.answers.annotations, key=lambda one: bool(one.created_username)):
        found[one.annotator] = screener_of(one)
    counts = Counter(found.values())
    twins = (who for who, name in found.items() if counts[name] > 1 and isinstance(who, int))
    return found | {who: f"{found[who]} ({who})" for who in twins}


def screener_of(annotation: Annotation) -> str:
    """An account's name, or its address if it has none."""
    if name := annotation.name_in_file:
        return name
    name, _, address = (annotation.created_username or "").rpartition(",")[0].rpartition(" ")
    if address or isinstance(annotation.annotator, int):
        return name.strip() or address or f"user {annotation.annotator}"
    return "unknown"
