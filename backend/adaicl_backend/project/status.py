"""What the status route says about a project."""

from dataclasses import dataclass, field
from typing import Literal

from adaicl_backend.project.pipeline import Pipeline
from adaicl_backend.project.publisher import Publisher
from adaicl_backend.store import ProjectRecord

_PROBLEMS_LISTED = 20


@dataclass(frozen=True)
class Problem:
    task: int
    message: str


@dataclass
class Status:
    state: Literal["reading", "ready", "error"]
    error: str | None = None
    tasks: int = 0
    embedded: int = 0
    read: int = 0
    unreadable: int = 0
    labelled: int = 0
    skipped: int = 0
    queue: list[int] = field(default_factory=list)
    suggested_with_examples: int = 0
    problem_count: int = 0
    problems: list[Problem] = field(default_factory=list)


def describe(
    pipeline: Pipeline | None, publisher: Publisher, record: ProjectRecord | None, errors: list[str]
) -> Status:
    status = Status("error" if errors else "reading", " ".join(errors) or None)
    status.suggested_with_examples = record.suggested_with_examples if record else 0
    if not pipeline:
        return status
    study = pipeline.study
    with study.lock:
        pool = study.learner.pool if study.learner else None
        if not errors and pipeline.first_read.is_done() and publisher.complete_for is pool:
            status.state = "ready"
        notes = dict(study.texts.notes)
        for task, item in study.texts.item_of.items():
            reading = study.readings.get(item) if item else None
            status.embedded += bool(reading)
            status.read += bool(reading and reading.scores)
            status.unreadable += not item or item in study.unreadable
            if item in study.unreadable:
                notes[task] = study.unreadable[item]
        for task in study.answers.submitted - study.answers.labels.keys():
            notes.setdefault(task, "its annotation holds none of the choices, so it is not a label")
        status.tasks, status.skipped = len(study.texts.item_of), len(study.answers.skipped)
    published = publisher.published
    status.queue, status.labelled = published.queue, published.labelled
    status.problem_count = len(notes)
    status.problems = [Problem(*note) for note in sorted(notes.items())[:_PROBLEMS_LISTED]]
    return status
