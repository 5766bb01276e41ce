"""The page of the labels that need a second look."""

from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.session import Session
from adaicl_backend.screening.figures import screening_figures
from adaicl_backend.web.dashboard import conflicts, doubts
from adaicl_backend.web.dashboard.rows import TaskRow
from adaicl_backend.web.dashboard.site import Site

_LISTED = 100


def register(site: Site) -> None:
    def values(session: Session) -> Json:
        now, undecided = session.snapshot, session.study.results().undecided
        screening = screening_figures(session, now)
        if screening or now.texts.overlap:  # a tie stands under the conflicts
            undecided = [task for task in undecided if task not in now.study.replies.disputed]
        return {
            "doubts": doubts.values(site, session),
            "conflicts": conflicts.values(site, session),
            "screening": screening,
            "undecided": [_undecided(now, task) for task in undecided[:_LISTED]],
        }

    @site.get("/review")
    def review(project_id: int) -> ResponseReturnValue:
        return site.page("review.html", project_id, values)


def _undecided(snapshot: Snapshot, task: int) -> TaskRow:
    records, item = snapshot.study.records, snapshot.texts.item_of.get(task) or ()
    why = (
        "Its answer is older than a class" if item in records.outdated else "It has no clear label"
    )
    why = "It was skipped" if task in records.replies.skipped else why
    return TaskRow(
        task, " ".join(item), note=why + ", and it is an audit" * (task in records.audits) + "."
    )
