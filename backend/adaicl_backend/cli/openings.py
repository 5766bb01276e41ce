"""Which project a start means: an earlier one, a new one, or one that the first page asks about."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from adaicl_backend.bibliography.decisions import EXCLUDE, INCLUDE
from adaicl_backend.cli.running import Opening
from adaicl_backend.cli.terminal import tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.instance.choices import ProjectChoices, Proposal
from adaicl_backend.instance.draft import draft
from adaicl_backend.instance.projects import Started, StartedProjects
from adaicl_backend.strings import folded
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.references import holds_references
from adaicl_backend.web.start.routes import OpenFile, OpenReview


def suits_review(given: ProjectChoices) -> bool:
    """Whether the flags ask for nothing but what a review does anyway."""
    return (
        set(map(folded, given.text)) <= {"title", "abstract"}
        and set(map(folded, given.labels)) <= {INCLUDE, EXCLUDE}
        and folded(given.find) in ("", INCLUDE)
        and not (given.question or given.config or given.count or given.makers)
    )


def is_review(path: Path, options: FileOptions, given: ProjectChoices) -> bool:
    """A database's table stays a table for whoever names its columns or labels."""
    is_table = path.suffix.lower() not in (".ris", ".nbib")
    return not (is_table and (given.text or given.labels)) and holds_references(path, options)


def review_opening(
    review: OpenReview,
    asks: bool = False,
    as_table: Callable[[], Proposal] | None = None,
) -> Opening:
    """The first page `asks` about a new review. Its one file may have a project `as_table`."""
    exports, asked = review.exports, review.choices

    def opening(projects: StartedProjects) -> Started | OpenReview:
        earlier = projects.listed()
        reviews = [(one, one.review) for one in earlier if one.review]
        if meant := next((one for one, own in reviews if own.is_meant_by(exports, asked)), None):
            tell(f"Going on with the review {meant.title}.")
            projects.change_review(meant, exports, asked)
            return meant
        if review.table and as_table and len(reviews) < len(earlier):
            with suppress(AdaICLError):
                if meant := _going_on(projects, as_table()):
                    return meant
        if any(set(own.files) & set(exports.fingerprints) for _, own in reviews):
            tell("The files, criteria or reasons differ from last time, so this is a new review.")
        return review if asks else projects.add_review(exports, asked)

    return opening


def opening_of(proposal: Proposal, file: OpenFile | None = None) -> Opening:
    """The draft is made at once, so that a wrong flag shows before anything is started."""
    drafted = None if proposal.missing else draft(proposal.table, proposal.choices)

    def opening(projects: StartedProjects) -> Started | OpenFile | None:
        if meant := _going_on(projects, proposal):
            return meant
        if any(one.is_from(proposal.table) for one in projects.listed()):
            tell("The rows or the flags differ from last time, so this is for a new project.")
        if drafted:
            return projects.add(drafted, proposal.asked)
        tell(f"The first page asks {', and '.join(proposal.missing)}.")
        return file

    return opening


def _going_on(projects: StartedProjects, proposal: Proposal) -> Started | None:
    if meant := next((one for one in projects.listed() if one.is_meant_by(proposal)), None):
        tell(f"Going on with the project {meant.title}.")
        meant.change_job(proposal.asked)
    return meant
