"""A project's first page: where it stands, the next step, and the choice of a job."""

from functools import partial

from flask import request
from flask.typing import ResponseReturnValue
from werkzeug.urls import iri_to_uri

from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_backend.project.sync.mistakes import remove_blanks
from adaicl_backend.screening.figures import screening_figures
from adaicl_backend.web.dashboard import forms
from adaicl_backend.web.dashboard.site import Site, back, rendered
from adaicl_core.study import AUDIT_RUN


def register(site: Site) -> None:
    def values(session: Session) -> Json:
        labeling = session.snapshot.labeling
        return {
            "metric": labeling.question.metric,
            "names": labeling.class_names,
            "reading": session.driver.pool_reader.progress(),
            "run": AUDIT_RUN,
            "draws_audits": bool(session.settings.audit_share),
            "screening": screening_figures(session, session.snapshot),
            "columns": session.columns.chosen,
        }

    @site.get("")
    def overview(project_id: int) -> ResponseReturnValue:
        return site.page("overview.html", project_id, values)

    @site.post("/goal")
    def goal(project_id: int) -> ResponseReturnValue:
        session = site.session(project_id)
        chosen = forms.goal(session.study.goal, session.form.driver)
        if chosen.job == "label" and request.form.get("target"):
            session.set_target(forms.share("target", least=1))
        site.project(project_id).set_goal(chosen)
        return back(project_id)

    @site.post("/audits")
    def audits(project_id: int) -> ResponseReturnValue:
        """The pages' policy lets no form redirect to another site, so a page leads there."""
        site.project(project_id).run_audits()
        address = iri_to_uri(site.services.settings.label_url(project_id))
        return rendered("leaving.html", address=address), {"Refresh": f"0; url={address}"}

    @site.post("/blanks")
    def blanks(project_id: int) -> ResponseReturnValue:
        remove = partial(
            remove_blanks, site.services.studio, site.synced(project_id).snapshot.answers
        )
        return site.in_background(project_id, remove, "overview")
