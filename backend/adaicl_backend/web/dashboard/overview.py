"""A project's first page: where it stands, the next step, and the choice of a job."""

from functools import partial

from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_backend.project.sync.mistakes import remove_blanks
from adaicl_backend.web.dashboard import forms, opinions
from adaicl_backend.web.dashboard.site import Site, back


def register(site: Site) -> None:
    def values(session: Session) -> Json:
        labeling = session.snapshot.labeling
        return {
            "metric": labeling.question.metric,
            "names": labeling.class_names,
            "reading": session.driver.pool_reader.progress(),
            "opinions": opinions.values(site, session),
        }

    @site.get("")
    def overview(project_id: int) -> ResponseReturnValue:
        return site.page("overview.html", project_id, values)

    @site.post("/goal")
    def goal(project_id: int) -> ResponseReturnValue:
        session = site.session(project_id)
        site.project(project_id).set_goal(forms.goal(session.study.goal, session.form.driver))
        return back(project_id)

    @site.post("/target")
    def target(project_id: int) -> ResponseReturnValue:
        site.session(project_id).set_target(forms.share("target", least=1))
        return back(project_id)

    @site.post("/audits")
    def audits(project_id: int) -> ResponseReturnValue:
        site.project(project_id).run_audits()
        return back(project_id)

    @site.post("/blanks")
    def blanks(project_id: int) -> ResponseReturnValue:
        remove = partial(
            remove_blanks, site.services.studio, site.synced(project_id).snapshot.answers
        )
        return site.in_background(project_id, remove, "overview")
