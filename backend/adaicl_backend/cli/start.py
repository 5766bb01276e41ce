"""`adaicl start`: from a file to its first task, with nothing else set up."""

from pathlib import Path
from typing import Annotated

import typer

from adaicl_backend import limits
from adaicl_backend.cli import reading
from adaicl_backend.cli.options import NoBrowser, Port, StudioPort, panel
from adaicl_backend.cli.running import Addresses, Opening, run_instance
from adaicl_backend.cli.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.instance.choices import Maker, ProjectChoices, Proposal, propose, shown_by
from adaicl_backend.instance.draft import described, draft
from adaicl_backend.instance.folder import OWN, Instance, names_studio
from adaicl_backend.instance.projects import Started, StartedProjects
from adaicl_backend.instance.table import read_table
from adaicl_backend.settings import DEFAULT_HOST, load_settings
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.text import read_text
from adaicl_backend.web.start.routes import OpenFile

_form = panel("The project. The first page asks for what is missing", show_default=False)
_labels = panel("Labels that the file has", show_default=False)
_where = panel("Addresses")
_SAMPLE_HELP = (
    f"Take this many rows at random. Default: {limits.SAMPLE_ROWS:,} from a file of more than "
    f"{limits.START_ROWS:,}."
)


def run(
    file: Annotated[
        Path | None,
        typer.Argument(help="xlsx, CSV, JSON, Parquet or text. Default: upload one, or go on."),
    ] = None,
    text: Annotated[
        list[str] | None, _form("A column that holds text. Repeatable.", "--text", "--field")
    ] = None,
    labels: Annotated[str, _form("With commas between them, as in yes,no.")] = "",
    question: Annotated[str, _form("What is asked of each text.")] = "",
    config: Annotated[Path | None, _form("A labeling config, for any other kind of form.")] = None,
    find: Annotated[str, _form("Find the texts that have this label.")] = "",
    count: Annotated[bool, _form("Count each class.", "--count")] = False,
    sample: Annotated[int | None, _form(_SAMPLE_HELP, min=1)] = None,
    opinion: Annotated[
        list[str] | None, _labels("A column of a model's answers. Repeatable.")
    ] = None,
    label_column: Annotated[str, _labels("The column that --made-by is about.")] = "",
    made_by: Annotated[Maker | None, _labels("Only people's labels count as answers.")] = None,
    no_browser: NoBrowser = False,
    port: Port = None,
    studio_port: StudioPort = None,
    host: Annotated[str, _where("Where the backend listens.")] = DEFAULT_HOST,
    url: Annotated[str | None, _where("How a Label Studio elsewhere reaches the backend.")] = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    quotes: reading.Quotes = None,
    header_row: reading.HeaderRow = None,
    no_label: reading.NoLabel = None,
    allow_bad_rows: reading.AllowBadRows = False,
) -> None:
    settings = load_settings()
    given = ProjectChoices(
        text=text or [],
        labels=described([(name, "") for name in labels.split(",")]),
        question=question.strip(),
        config=read_text(config) if config else "",
        find=find,
        count=count,
        makers=dict.fromkeys(opinion or (), "model"),
    )
    _check(given, is_about_file=bool(label_column or made_by or sample), has_file=bool(file))
    opening = None
    if file:
        file = file.expanduser()  # not every shell does it in make's FILE=~/texts.xlsx
        options = FileOptions(encoding, separator, quotes, header_row, no_label, allow_bad_rows)
        with progress_bars() as progress:
            table = read_table(file, shown_by(given), options, sample, progress)
        proposal = propose(table, given, label_column, made_by)
        opening = opening_of(proposal, OpenFile(file, options, proposal, sample))
    has_studio = not names_studio(settings)
    instance = Instance(settings.data_dir / OWN if has_studio else settings.data_dir)
    addresses = Addresses(port, studio_port, host, url)
    run_instance(instance, settings, has_studio, addresses, opening, not no_browser)


def _check(given: ProjectChoices, is_about_file: bool, has_file: bool) -> None:
    if not has_file and (is_about_file or given != ProjectChoices()):
        raise AdaICLError("Those flags describe a file. Give the FILE too.")
    if given.config and (given.labels or given.question):
        raise AdaICLError("The config has its own labels and question: leave out those flags.")
    if given.find and given.count:
        raise AdaICLError("Give --find or --count, and not both.")


def opening_of(proposal: Proposal, file: OpenFile | None = None) -> Opening:
    """The draft is made at once, so that a wrong flag shows before anything is started."""
    drafted = None if proposal.missing else draft(proposal.table, proposal.choices)

    def opening(projects: StartedProjects) -> Started | OpenFile | None:
        earlier = [one for one in projects.listed() if one.is_from(proposal.table)]
        if meant := next((one for one in earlier if one.is_meant_by(proposal)), None):
            tell(f"Going on with the project {meant.title}.")
            meant.change_job(proposal.asked)
            return meant
        if earlier:
            tell("The rows or the flags differ from last time, so this is for a new project.")
        if drafted:
            return projects.add(drafted, proposal.asked)
        tell(f"The first page asks {', and '.join(proposal.missing)}.")
        return file

    return opening
