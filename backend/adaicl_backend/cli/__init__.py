"""The `adaicl` command. Commands import their work late, so that --help is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from adaicl_backend.cli import files, simulate, tune
from adaicl_backend.cli.options import Fast, MaxError, MinConfidence, ProjectId
from adaicl_backend.cli.signals import stop_gently
from adaicl_backend.errors import AdaICLError
from adaicl_backend.settings import DEFAULT_HOST, DEFAULT_PORT, load_settings

app = typer.Typer(
    help="AdaICL for Label Studio. To reach it, set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_DEFAULT_URL = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"


@app.command()
def serve(
    host: str = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=1, max=65535)] = DEFAULT_PORT,
    allow_unauthenticated: Annotated[
        bool,
        typer.Option("--allow-unauthenticated", help="Let other machines in with no password."),
    ] = False,
) -> None:
    """Run the backend."""
    from adaicl_backend.web import server

    settings = load_settings()
    settings.allow_unauthenticated |= allow_unauthenticated
    server.serve(settings, host, port)


@app.command()
def connect(
    project: ProjectId,
    url: Annotated[
        str, typer.Option(help="Where Label Studio reaches the backend.")
    ] = _DEFAULT_URL,
    title: Annotated[str, typer.Option(help="The name under Settings > Model.")] = "AdaICL",
) -> None:
    """Connect a project to the running backend, as Settings > Model does."""
    from adaicl_backend.commands.connect import connect
    from adaicl_backend.studio.client import Studio

    print(connect(Studio(load_settings()), project, url, title))


@app.command()
def disconnect(
    project: ProjectId,
    force: Annotated[
        bool, typer.Option("--force", help="Also remove suggestions that someone may have open.")
    ] = False,
) -> None:
    """Restore a project's settings and remove our connection, queue rows and suggestions."""
    from adaicl_backend.commands.disconnect import disconnect
    from adaicl_backend.storage.store import Store
    from adaicl_backend.studio.client import Studio

    settings = load_settings()
    for line in disconnect(Studio(settings), Store(settings.data_dir), project, force):
        print(line)


@app.command()
def doctor(
    project: Annotated[int | None, typer.Argument(help="Default: all connected projects.")] = None,
    url: Annotated[
        str | None,
        typer.Option(help="Where this shell reaches the backend, if not on this machine."),
    ] = None,
) -> None:
    """Check the set-up, and name the fix for each failure."""
    from adaicl_backend.commands.doctor import examine

    healthy = True
    for finding in examine(load_settings(), project, url, _DEFAULT_URL):
        mark, colour = ("ok  ", "green") if finding.passed else ("FAIL", "red")
        typer.echo(f"{typer.style(mark, fg=colour)} {finding.subject}: {finding.message}")
        healthy &= finding.passed
    raise typer.Exit(0 if healthy else 1)


@app.command()
def export(
    project: ProjectId,
    out: Annotated[
        Path | None, typer.Option(help="A .csv, .jsonl, .json, .parquet or .xlsx file.")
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
    """Hand over every task's label. The backend need not be running."""
    from adaicl_backend.commands.export import Exports, export

    stop_gently()
    wanted = Exports(out, prompt, predictions, priorities, min_confidence, max_error, fast)
    for line in export(load_settings(), project, wanted):
        print(line)


@app.command()
def report(
    project: ProjectId,
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
    by: Annotated[str | None, typer.Option(help="A column to count the classes by.")] = None,
    max_error: MaxError = None,
) -> None:
    """Write one page with the figures, the codebook and the methods."""
    from adaicl_backend.commands.report import report

    stop_gently()
    for line in report(load_settings(), project, out, by, max_error):
        print(line)


@app.command()
def remove_blanks(project: ProjectId) -> None:
    """Delete the empty annotations that were made from our queue rows, and reopen their tasks."""
    from adaicl_backend.commands.offline import OfflineProject
    from adaicl_backend.commands.terminal import progress_bars
    from adaicl_backend.project.sync.mistakes import remove_blanks

    found = OfflineProject(load_settings(), project)
    with progress_bars() as progress:
        message = remove_blanks(found.services.studio, found.session.snapshot.answers, progress)
    print(message)


@app.command()
def demo() -> None:
    """Start Label Studio and the backend, with a project that is ready to label."""
    from adaicl_backend.commands.demo import run_demo

    run_demo(load_settings())


app.command("import")(files.import_labels)
for command in (files.sample, files.save, files.predict, simulate.simulate, tune.tune):
    app.command()(command)


def main() -> None:
    try:
        app()
    except AdaICLError as error:
        sys.exit(f"Error: {error}")
