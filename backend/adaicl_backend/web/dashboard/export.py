"""The page that hands over the result: files to download, and writes to Label Studio."""

import io
import zipfile
from collections.abc import Iterator
from functools import partial
from http import HTTPStatus

from flask import abort, request
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.predicting.save import labeller_files
from adaicl_backend.project.quality.counts import columns_to_count_by
from adaicl_backend.project.session import Session
from adaicl_backend.results import table, upload
from adaicl_backend.results.labels import Labels
from adaicl_backend.results.prompt import prompt_file
from adaicl_backend.results.report import report_page
from adaicl_backend.results.ris import RIS, RIS_TYPE, check_has_papers, has_papers, ris_lines
from adaicl_backend.tables.writing import FORMATS
from adaicl_backend.web.dashboard import forms, small_model
from adaicl_backend.web.dashboard.site import Site, attachment

_FORM = "export form"  # a note in the store: the last export's options
_TYPES = FORMATS | {RIS: RIS_TYPE}


def register(site: Site) -> None:
    @site.get("/export")
    def export(project_id: int) -> ResponseReturnValue:
        return site.page("export.html", project_id, partial(_values, site))

    @site.get("/prompt.txt")
    def prompt(project_id: int) -> ResponseReturnValue:
        text = prompt_file(site.session(project_id).snapshot)
        return attachment(iter([text]), f"project-{project_id}-prompt.txt", "text/plain")

    @site.get("/report.html")
    def report(project_id: int) -> ResponseReturnValue:
        session, title = site.synced(project_id), site.title(project_id)
        by, formula = request.args.get("by") or None, request.args.get("formula", "").strip()
        page = report_page(session, title, by, None, formula, "logistic" in request.args)
        return attachment(iter([page]), f"project-{project_id}-report.html", "text/html")

    @site.post("/download")
    def download(project_id: int) -> ResponseReturnValue:
        return _download(site, project_id)

    @site.post("/labeller")
    def labeller(project_id: int) -> ResponseReturnValue:
        session, name = site.synced(project_id), f"project-{project_id}-labeller"
        job, archive = site.jobs.begin(project_id, is_download=True), io.BytesIO()
        with site.jobs.running(job), zipfile.ZipFile(archive, "w") as folder:
            saved, job.message = labeller_files(session)
            for file, content in saved.items():
                folder.writestr(f"{name}/{file}", content)
        return attachment(iter([archive.getvalue()]), f"{name}.zip", "application/zip")

    @site.post("/predictions")
    def predictions(project_id: int) -> ResponseReturnValue:
        labels = _labels(site, project_id)
        write = partial(upload.write_suggestions, site.services.studio, project_id, labels)
        return site.in_background(project_id, write, "export")

    @site.post("/priorities")
    def priorities(project_id: int) -> ResponseReturnValue:
        session, rows = site.synced(project_id), site.project(project_id).queue.rows
        write = partial(upload.write_priorities, site.services, project_id, session, rows)
        return site.in_background(project_id, write, "export")


def _values(site: Site, session: Session) -> Json:
    return {
        "small_model": small_model.values(site, session),
        "names": session.form.driver.class_names,
        "has_papers": has_papers(session.snapshot),
        "withholds": session.study.withholds,
        "unresolved": len(session.study.replies.unresolved),
        "columns": columns_to_count_by(session.snapshot),
        "last": session.journal.note(_FORM) or {},
    }


def _download(site: Site, project_id: int) -> ResponseReturnValue:
    """It is sent as it is made. A failure cuts the reply off, and the browser keeps nothing."""
    if (kind := request.form.get("format", "")) not in _TYPES:
        abort(HTTPStatus.BAD_REQUEST, f"The format must be one of: {', '.join(_TYPES)}.")
    if kind == RIS:
        check_has_papers(site.synced(project_id).snapshot)
    labels = _labels(site, project_id)
    job = site.jobs.begin(project_id, is_download=True)

    def lines() -> Iterator[bytes]:
        with site.jobs.running(job):
            yield b""
            tasks = labels.each(job.progress)
            yield from ris_lines(labels, tasks) if kind == RIS else table.lines(labels, tasks, kind)
            job.message = labels.with_notes("The download is complete.")

    next(started := lines())  # a generator that never began would not end its job
    return attachment(started, f"project-{project_id}.{kind}", _TYPES[kind])


def _labels(site: Site, project_id: int) -> Labels:
    least_confidence, max_error = forms.share("confidence"), forms.max_error()
    is_fast = "fast" in request.form
    session = site.synced(project_id)
    session.journal.set_note(_FORM, {"least": least_confidence, "fast": is_fast})
    return Labels(session, least_confidence, max_error, is_fast)
