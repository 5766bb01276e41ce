"""`adaicl export`: read a project as the server would, and hand over the result."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from adaicl_backend.commands.saving import check_file, save, table_kind
from adaicl_backend.commands.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.export import table, upload
from adaicl_backend.export.labels import Labelled, Labels
from adaicl_backend.export.prompt import prompt_file
from adaicl_backend.project.queue.rows import QueueRows
from adaicl_backend.project.session import Session
from adaicl_backend.project.sync.fetch import fetch
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.runtime.models import Models, cannot_read, cap_notice, configured
from adaicl_backend.runtime.scheduler import Urgency
from adaicl_backend.runtime.services import Services
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_core.progress import Progress


@dataclass(frozen=True)
class Wanted:
    """The outputs that the flags ask for."""

    out: Path | None
    prompt: Path | None
    predictions: bool
    priorities: bool
    least_confidence: float

    def check(self) -> None:
        """Before the reading, which can take long."""
        if not (self.out or self.prompt or self.predictions or self.priorities):
            raise AdaICLError("Give --out FILE, --prompt FILE, --predictions or --priorities.")
        if self.out:
            table_kind(self.out)
        for path in filter(None, (self.out, self.prompt)):
            check_file(path)


def export(settings: Settings, project_id: int, wanted: Wanted) -> Iterator[str]:
    """Say each thing done."""
    wanted.check()
    studio, store = Studio(settings), Store(settings.data_dir)
    own, _, form, tasks, queue_rows = fetch(settings, studio, store, project_id)
    services = Services(settings, studio, store, Models(*configured(settings)).load_on_demand())
    session = Session(project_id, form, own, services)
    session.replace_tasks(Texts(form, tasks), tasks, (), queue_rows)
    if wanted.prompt:
        save(wanted.prompt, [prompt_file(session.snapshot)])
        yield f"Wrote the prompt and {len(session.snapshot.labels):,} examples to {wanted.prompt}."
    if not (wanted.out or wanted.predictions or wanted.priorities):
        return
    if settings.model_url:
        tell(cap_notice(settings))
    with progress_bars() as progress:
        _read(session, progress)
        for control in session.controls:
            for role in control.snapshot.unsupported:
                yield cannot_read(control.reader, role, settings)
        session.tuner.load_saved()
        labels = Labels(session, wanted.least_confidence)
        if wanted.out:
            yield _write_table(labels, wanted.out, progress)
        if wanted.predictions:
            yield upload.write_suggestions(studio, project_id, labels, progress)
        if wanted.priorities:
            yield upload.write_priorities(
                services, project_id, session, QueueRows(studio), progress
            )


def _write_table(labels: Labels, path: Path, progress: Progress) -> str:
    sources: Counter[str | None] = Counter()

    def counted() -> Iterator[Labelled]:
        for task in labels.each(progress):
            sources[task.verdicts[0].source] += 1
            yield task

    save(path, table.lines(labels, counted(), table_kind(path)))
    return labels.with_gaps(
        f"Wrote {sources.total():,} tasks to {path}: {sources['human']:,} labelled by people, "
        f"{sources['model']:,} by the model, and {sources[None]:,} left empty."
    )


def _read(session: Session, progress: Progress) -> None:
    def percent_read() -> float:
        read, to_read, _ = zip(
            *(one.pool_reader.progress() for one in session.controls), strict=True
        )
        return float(100 * sum(read) / max(sum(to_read), 1))

    def step() -> bool:
        return session.step(Urgency.QUEUE) or (not session.is_read() and session.step(Urgency.POOL))

    for percent in progress(range(100), "Reading"):
        while percent_read() <= percent and step():
            pass
    while step():
        pass
