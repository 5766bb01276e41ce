"""`adaicl export`: read a project as the server would, and hand over the result."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from adaicl_backend.cli.offline import OfflineProject
from adaicl_backend.cli.options import OUT_FORMATS, Fast, MaxError, MinConfidence, ProjectId
from adaicl_backend.cli.reach import project_in_reach
from adaicl_backend.cli.saving import check_file, save
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.queue.rows import QueueRows
from adaicl_backend.results import table, upload
from adaicl_backend.results.labels import FAST_HAS_NO_BOUND, Labelled, Labels, check_can_accept
from adaicl_backend.results.prompt import prompt_file
from adaicl_backend.results.ris import RIS, check_has_papers, ris_lines
from adaicl_backend.tables.writing import format_of
from adaicl_core.progress import Progress
from adaicl_core.review.words import counted


def run(
    project: ProjectId = None,
    out: Annotated[
        Path | None, typer.Option(help=f"A {OUT_FORMATS} file, or .ris for references.")
    ] = None,
    min_confidence: MinConfidence = 0,
    prompt: Annotated[
        Path | None, typer.Option(help="A text file of the question and the examples, for any LLM.")
    ] = None,
    predictions: Annotated[
        bool, typer.Option("--predictions", help="Write every suggestion into Label Studio.")
    ] = False,
    priorities: Annotated[
        bool, typer.Option("--priorities", help="Let the Data Manager sort by usefulness.")
    ] = False,
    max_error: MaxError = None,
    fast: Fast = False,
) -> None:
    if not (out or prompt or predictions or priorities):
        raise AdaICLError("Give --out FILE, --prompt FILE, --predictions or --priorities.")
    if fast and max_error:
        raise AdaICLError(FAST_HAS_NO_BOUND)
    _check_files(out, prompt)
    with project_in_reach(project) as (settings, project):
        found = OfflineProject(settings, project)
        services, session = found.services, found.session
        if max_error:
            check_can_accept(session)
        if out and format_of(out, RIS) == RIS:
            check_has_papers(session.snapshot)
        if prompt:
            save(prompt, [prompt_file(session.snapshot)])
            examples = counted(len(session.study.replies.item_labels), "example")
            print(f"Wrote the prompt and {examples} to {prompt}.")
        if not (out or predictions or priorities):
            return
        with progress_bars() as progress:
            found.read(progress)
            labels = Labels(session, min_confidence, max_error, fast)
            if out:
                print(_write_table(labels, out, progress))
            if predictions:
                print(upload.write_suggestions(services.studio, project, labels, progress))
            if priorities:
                rows = QueueRows(services.studio)
                print(upload.write_priorities(services, project, session, rows, progress))


def _check_files(out: Path | None, prompt: Path | None) -> None:
    if out:
        format_of(out, RIS)
    for path in filter(None, (out, prompt)):
        check_file(path)


def _write_table(labels: Labels, path: Path, progress: Progress) -> str:
    sources: Counter[str | None] = Counter()

    def tallied() -> Iterator[Labelled]:
        for task in labels.each(progress):
            sources[task.verdicts[0].source] += 1
            yield task

    kind = format_of(path, RIS)
    save(
        path, ris_lines(labels, tallied()) if kind == RIS else table.lines(labels, tallied(), kind)
    )
    accepted = f"{sources['accepted']:,} accepted in Label Studio, " * bool(sources["accepted"])
    note = " The model's labels are only keywords." if kind == RIS and sources["model"] else ""
    return labels.with_notes(
        f"Wrote {counted(sources.total(), 'task')} to {path}: {sources['human']:,} labelled by "
        f"people, {accepted}{sources['model']:,} by the model, and {sources[None]:,} left empty."
        + note
    )
