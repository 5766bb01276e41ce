"""`adaicl start`: from a file to its first task, with nothing else set up."""

import re
from pathlib import Path
from typing import Annotated

import typer

from adaicl_backend import limits
from adaicl_backend.cli import reading
from adaicl_backend.cli.openings import is_review, opening_of, review_opening, suits_review
from adaicl_backend.cli.options import NoBrowser, Port, StudioPort, panel
from adaicl_backend.cli.running import Addresses, run_instance
from adaicl_backend.cli.terminal import progress_bars
from adaicl_backend.errors import AdaICLError
from adaicl_backend.instance.choices import Maker, ProjectChoices, Proposal, propose, shown_by
from adaicl_backend.instance.draft import described
from adaicl_backend.instance.folder import OWN, Instance, names_studio
from adaicl_backend.instance.references import citations, lines_of, listed, read_exports
from adaicl_backend.instance.table import read_table
from adaicl_backend.screening.choices import ReviewChoices
from adaicl_backend.settings import DEFAULT_HOST, load_settings
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.text import read_text
from adaicl_backend.web.start.routes import OpenFile, OpenReview

_form = panel("The project. The first page asks for what is missing", show_default=False)
_labels = panel("Labels that the file has", show_default=False)
_review = panel("A systematic review, from files of references", show_default=False)
_where = panel("Addresses")
_FILES_HELP = (
    "xlsx, CSV, JSON, Parquet or text; or for a review, the exports of several databases. "
    "Default: upload them, or go on."
)
_SAMPLE_HELP = (
    f"Take this many rows at random. Default: {limits.SAMPLE_ROWS:,} from a file of more than "
    f"{limits.START_ROWS:,}."
)


def run(
    files: Annotated[list[Path] | None, typer.Argument(help=_FILES_HELP)] = None,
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
    criteria: Annotated[
        list[str] | None, _review("A criterion, or a file of them. Repeatable.")
    ] = None,
    reasons: Annotated[str, _review("For exclusion, with commas between them.")] = "",
    keywords: Annotated[str, _review("Marked in green, as in trial,random*.")] = "",
    exclude_keywords: Annotated[str, _review("Marked in red.")] = "",
    known: Annotated[
        list[str] | None, _review("A relevant paper's DOI or title, or a file of them. Repeatable.")
    ] = None,
    held_back: Annotated[
        list[str] | None, _review("The same, but only to check the search. Repeatable.")
    ] = None,
    screeners: Annotated[int | None, _review("How many read each paper.", min=1, max=2)] = None,
    blind: Annotated[bool | None, _review("Show no suggestion.", "--blind/--no-blind")] = None,
    no_browser: NoBrowser = False,
    port: Port = None,
    studio_port: StudioPort = None,
    host: Annotated[str, _where("Where the backend listens.")] = DEFAULT_HOST,
    url: Annotated[str | None, _where("How a Label Studio elsewhere reaches the backend.")] = None,
    share: Annotated[
        str, _where("This machine's name or address, at which others may use its Label Studio.")
    ] = "",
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
    review = ReviewChoices(
        criteria=lines_of(criteria or ()),
        reasons=listed(reasons),
        keywords=listed(keywords),
        exclude_keywords=listed(exclude_keywords),
        known=citations(known or ()),
        held_back=citations(held_back or ()),
        screeners=screeners,
        blind=blind,
    )
    paths = [one.expanduser() for one in files or ()]  # not every shell does it in FILE=~/a.xlsx
    options = FileOptions(encoding, separator, quotes, header_row, no_label, allow_bad_rows)
    is_about_review, is_about_rows = review != ReviewChoices(), bool(label_column or sample)
    _check(given, is_about_review or is_about_rows or bool(made_by), has_file=bool(paths))

    def proposed() -> Proposal:
        with progress_bars() as progress:
            table = read_table(paths[0], shown_by(given), options, sample, progress)
        return propose(table, given, label_column, made_by)

    opening, must_review = None, len(paths) > 1 or is_about_review
    fits_review = suits_review(given) and not is_about_rows
    if must_review and not fits_review:
        raise AdaICLError(
            "A review has its own form and job, and screens every paper. Leave out the flags "
            "for those, or give one file and none of the review's flags."
        )
    if must_review or (paths and fits_review and is_review(paths[0], options, given)):
        review.takes_decisions = made_by and made_by == "people"
        table = None if must_review else OpenFile(paths[0], options)
        asked = OpenReview(read_exports(paths, options), review, table)
        opening = review_opening(asked, not (no_browser or review.criteria), proposed)
    elif paths:
        proposal = proposed()
        opening = opening_of(proposal, OpenFile(paths[0], options, proposal, sample))
    has_studio = not names_studio(settings)
    instance = Instance(settings.data_dir / OWN if has_studio else settings.data_dir)
    if share and not has_studio:
        raise AdaICLError("--share is for the Label Studio that AdaICL starts, and not for yours.")
    if not re.fullmatch(r"[\w.-]*", share, re.ASCII):
        raise AdaICLError("Give --share this machine's name or address alone, as in 192.168.1.20.")
    addresses = Addresses(port, studio_port, host, url, share)
    run_instance(instance, settings, has_studio, addresses, opening, not no_browser)


def _check(given: ProjectChoices, is_about_file: bool, has_file: bool) -> None:
    if not has_file and (is_about_file or given != ProjectChoices()):
        raise AdaICLError("Those flags describe a file. Give the FILE too.")
    if given.config and (given.labels or given.question):
        raise AdaICLError("The config has its own labels and question: leave out those flags.")
    if given.find and given.count:
        raise AdaICLError("Give --find or --count, and not both.")
