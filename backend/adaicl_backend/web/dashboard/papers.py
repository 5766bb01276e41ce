"""A review's page of its papers: doubtful pairs, known papers and the flow diagram."""

from http import HTTPStatus

from flask import abort, request
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_backend.screening.figures import screening_figures
from adaicl_backend.screening.merges import Settler
from adaicl_backend.screening.note import ReviewNote
from adaicl_backend.web.dashboard.site import Site, back

_LISTED, _EARLIER = 10, 200


def register(site: Site) -> None:
    @site.get("/papers")
    def papers(project_id: int) -> ResponseReturnValue:
        return site.page("papers.html", project_id, _values)

    @site.post("/pair")
    def settle_pair(project_id: int) -> ResponseReturnValue:
        first, second = (request.form.get(name, -1, type=int) for name in ("first", "second"))
        with site.jobs.running(job := site.jobs.begin(project_id)):
            settler = Settler(site.services.studio, site.synced(project_id))
            match request.form.get("choice"):
                case "same":
                    settler.merge(first, second)
                    job.message = "The two are now one paper, which has all their records."
                case "split":
                    settler.undo(second)
                    job.message = "They are two papers again."
                case "different" | "open" as choice:
                    settler.set_different(first, second, choice == "different")
                    job.message = "That is saved."
                case _:
                    abort(HTTPStatus.BAD_REQUEST, "There is no such choice.")
            site.project(project_id).wait_for_sync()
        return back(project_id, "papers")


def _values(session: Session) -> Json:
    now, note = session.snapshot, ReviewNote.load(session.journal) or ReviewNote()
    data = now.texts.data
    pairs = note.pairs_now(data)
    merges = [one for one in note.merges if one.kept in data and one.removed.id not in data]
    return {
        "screening": screening_figures(session, now),
        "data": data,
        "pairs": [one for one in pairs if not one.is_different][:_LISTED],
        "different": [one for one in pairs if one.is_different][-_EARLIER:],
        "merges": merges[-_EARLIER:],
    }
