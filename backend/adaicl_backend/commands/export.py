"""`adaicl export`: read a project as the server would, and hand over the result."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from adaicl_backend.commands.offline import OfflineProject
from adaicl_backend.commands.saving import check_file, save
from adaicl_backend.commands.terminal import progress_bars
from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.queue.rows import QueueRows
from adaicl_backend.results import table, upload
from adaicl_backend.results.labels import FAST_HAS_NO_BOUND, Labelled, Labels, check_can_accept
from adaicl_backend.results.prompt import prompt_file
from adaicl_backend.settings import Settings
from adaicl_backend.tables.writing import format_of
from adaicl_core.progress import Progress


@dataclass(frozen=True)
class Exports:
    """The outputs that the flags ask for."""

    out: Path | None
    prompt: Path | None
    predictions: bool
    priorities: bool
    least_confidence: float
    max_error: float | None = None
    is_fast: bool = False

    def check(self) -> None:
        """Before the reading, which can take long."""
        if not (self.out or self.prompt or self.predictions or self.priorities):
            raise AdaICLError("Give --out FILE, --prompt FILE, --predictions or --priorities.")
        if self.is_fast and self.max_error:
            raise AdaICLError(FAST_HAS_NO_BOUND)
        if self.out:
            format_of(self.out)
        for path in filter(None, (self.out, self.prompt)):
            check_file(path)


def export(settings: Settings, project_id: int, wanted: Exports) -> Iterator[str]:
    """Say each thing done."""
    wanted.check()
    project = OfflineProject(settings, project_id)
    services, session = project.services, project.session
    if wanted.max_error:
        check_can_accept(session)
    if wanted.prompt:
        save(wanted.prompt, [prompt_file(session.snapshot)])
        examples = len(session.study.replies.item_labels)
        yield f"Wrote the prompt and {examples:,} examples to {wanted.prompt}."
    if not (wanted.out or wanted.predictions or wanted.priorities):
        return
    with progress_bars() as progress:
        yield from project.read(progress)
        labels = Labels(session, wanted.least_confidence, wanted.max_error, wanted.is_fast)
        if wanted.out:
            yield _write_table(labels, wanted.out, progress)
        if wanted.predictions:
            yield upload.write_suggestions(services.studio, project_id, labels, progress)
        if wanted.priorities:
            rows = QueueRows(services.studio)
            yield upload.write_priorities(services, project_id, session, rows, progress)


def _write_table(labels: Labels, path: Path, progress: Progress) -> str:
    sources: Counter[str | None] = Counter()

    def counted() -> Iterator[Labelled]:
        for task in labels.each(progress):
            sources[task.verdicts[0].source] += 1
            yield task

    save(path, table.lines(labels, counted(), format_of(path)))
    accepted = f"{sources['accepted']:,} accepted in Label Studio, " * bool(sources["accepted"])
    return labels.with_notes(
        f"Wrote {sources.total():,} tasks to {path}: {sources['human']:,} labelled by people, "
        f"{accepted}{sources['model']:,} by the model, and {sources[None]:,} left empty."
    )
