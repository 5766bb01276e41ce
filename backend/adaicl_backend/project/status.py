"""What the status route says about a project."""

from dataclasses import dataclass, field
from typing import Literal

from adaicl_backend.chat.status import ChatStatus
from adaicl_backend.project.learning.larger_status import LargerStatus
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.learning.tuning_status import TuningStatus
from adaicl_backend.project.quality.history import Rewording
from adaicl_backend.project.queue.worker import QueueWorker
from adaicl_backend.project.session import Session
from adaicl_backend.project.sync.own_labels import LabelField, label_field
from adaicl_backend.runtime.models import cannot_read
from adaicl_backend.runtime.services import Services
from adaicl_backend.storage.store import ProjectRecord
from adaicl_core.models import Role
from adaicl_core.questions import Spans
from adaicl_core.review.results import Results

_PROBLEMS_LISTED = 20
_TELLING_LABELS, _WHOLE_SHARE = 3, 0.9


@dataclass(frozen=True)
class Problem:
    """What is wrong with one task's data or annotations."""

    task: int
    message: str


@dataclass
class Status(Results):
    """The JSON of the status route. docs/reference.md explains each key."""

    state: Literal["reading", "ready", "error"]
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)
    label_field: LabelField | None = None
    tasks: int = 0
    embedded: int = 0
    read: int = 0
    pool: int = 0
    seconds_left: int | None = None
    unreadable: int = 0
    labelled: int = 0
    skipped: int = 0
    misfits: int = 0
    blanks: int = 0
    queue: list[int] = field(default_factory=list)
    suggested_with_examples: int = 0
    audits: list[int] = field(default_factory=list)
    rewordings: list[Rewording] = field(default_factory=list)
    tuning: TuningStatus | None = None
    larger: LargerStatus | None = None
    chat: ChatStatus | None = None
    requests: dict[str, int] | None = None
    problem_count: int = 0
    problems: list[Problem] = field(default_factory=list)


def describe(
    sessions: list[Session],
    queue: QueueWorker,
    record: ProjectRecord | None,
    errors: list[str],
    is_changing: bool,
    services: Services,
) -> Status:
    """While a newer session reads behind the one that serves, the progress is the newer one's.

    `is_changing` is true from the first sign of a new config until it has been fetched.
    """
    services = sessions[-1].services if sessions else services  # with the project's own models
    errors = errors + _model_errors(sessions, services)
    found = sessions[0].study.results() if sessions else Results()
    status = Status("error" if errors else "reading", " ".join(errors) or None, **vars(found))
    status.suggested_with_examples = record.suggested_with_examples if record else 0
    if allowance := services.models.allowance:
        status.requests = {"spent": allowance.spent, "cap": allowance.cap}
    if not sessions:
        return status
    session = sessions[-1]
    snapshots = [control.snapshot for control in session.controls]
    pairs, driver = list(zip(session.controls, snapshots, strict=True)), snapshots[0]
    is_read = all(control.pool_reader.is_done(snapshot) for control, snapshot in pairs)
    if is_read and queue.complete_for is driver.study.pool and not (errors or is_changing):
        status.state = "ready"
    status.pool = len(driver.study.pool or ())
    notes = _count_readings(status, driver) | _count_answers(status, snapshots)
    status.controls = [labeling.control.name for labeling in session.form.labelings]
    status.left_alone = list(session.form.left_alone)
    warnings = (
        cannot_read(control.reader, role, services.settings)
        for control, snapshot in pairs
        for role in snapshot.unsupported
    )
    status.warnings = sorted({*warnings, *_misused_labels(driver)})
    status.warnings += session.warnings() + status.cautions
    settled = session.columns.makers
    status.label_field = label_field(session.project_id, session.form, driver.answers, settled)
    status.warnings += [status.label_field.hint] if status.label_field else []
    if status.state == "reading":
        left = [control.pool_reader.progress().seconds_left for control in session.controls]
        status.seconds_left = None if None in left else round(sum(filter(None, left)))
    status.audits = list(sessions[0].audits.pending())
    status.rewordings = sessions[0].reviewer.history.rewordings()
    status.tuning = sessions[0].tuner.status
    published = queue.published
    status.queue, status.labelled = published.queue, published.labelled
    status.problem_count = len(notes)
    status.problems = [Problem(*note) for note in sorted(notes.items())[:_PROBLEMS_LISTED]]
    return status


def _model_errors(sessions: list[Session], services: Services) -> list[str]:
    """Of the models that these sessions need."""
    snapshots = [control.snapshot for session in sessions for control in session.controls]
    readers = [snapshot.study.bulk.reader for snapshot in snapshots]
    roles = {
        Role.EMBEDDER,
        Role.LANGUAGE_MODEL,
        *(r for one in readers for r in one.roles(one.sources)),
    }
    faults = (faults for role, faults in services.models.faults.copy().items() if role in roles)
    failures = dict.fromkeys(filter(None, map(Snapshot.reading_failure, snapshots)))
    return [*(message for one in faults for message in one.messages()), *failures]


def _misused_labels(snapshot: Snapshot) -> list[str]:
    """Its config looks like any other for spans, so only the answers show this mistake."""
    question = snapshot.labeling.question
    if not isinstance(question, Spans) or len(snapshot.study.replies.item_labels) < _TELLING_LABELS:
        return []
    for item, spans in snapshot.study.replies.item_labels.items():
        whole = _WHOLE_SHARE * len(item[question.field].strip())
        if any(span.end - span.start < whole for span in spans):
            return []
    return [
        f"No answer marks a part of its text. To classify whole texts, replace the tag "
        f"'{snapshot.labeling.control.name}' with Choices: it saves only what is highlighted."
    ]


def _count_readings(status: Status, snapshot: Snapshot) -> dict[int, str]:
    """Returns what is wrong with each task's data."""
    notes, slow = dict(snapshot.texts.notes), snapshot.slow
    for task, item in snapshot.texts.item_of.items():
        reading = snapshot.study.readings.get(item) if item else None
        status.embedded += bool(reading)
        status.read += bool(reading and slow <= reading.sources)
        status.unreadable += not item or item in snapshot.study.unreadable
        if item and item in snapshot.study.unreadable:
            notes[task] = snapshot.study.unreadable[item]
    status.tasks = len(snapshot.texts.item_of)
    return notes


def _count_answers(status: Status, snapshots: list[Snapshot]) -> dict[int, str]:
    """Returns what is wrong with each task's annotations."""
    answers, replies = snapshots[0].answers, snapshots[0].study.replies
    misfits = {
        annotation: found
        for snapshot in reversed(snapshots)
        for annotation, found in snapshot.answers.misfits.items()
    }
    status.skipped, status.misfits = len(replies.skipped), len(misfits)
    status.blanks, given = len(answers.blanks), {*replies.given, *replies.by_model}
    given |= {one.task for one in replies.every if one.split}
    unanswered = () if answers.labeling.conditions else replies.submitted - given
    empty = f"its annotation does not answer '{answers.labeling.control.name}', so it is no label"
    return dict.fromkeys(unanswered, empty) | dict(misfits.values())


def not_connected(project_id: int) -> str:
    return f"Project {project_id} is not connected. Add this backend under Settings > Model."
