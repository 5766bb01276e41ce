"""Make the small model in the background, and offer the last one for download."""

import zipfile
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path

from flask import abort, send_file
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import Json
from adaicl_backend.predicting.save_small import place_of, small_model_files
from adaicl_backend.project.session import Session
from adaicl_backend.web.dashboard.site import Site
from adaicl_core.learning.student import why_no_small_model
from adaicl_core.progress import Progress
from adaicl_core.whole import written_whole

_MADE = "small model"  # a note, by which an archive is known to be this project's


def register(site: Site) -> None:
    @site.post("/small-model")
    def make_small_model(project_id: int) -> ResponseReturnValue:
        session = site.synced(project_id)
        return site.in_background(project_id, lambda progress: _make(session, progress), "export")

    @site.get("/small-model.zip")
    def small_model(project_id: int) -> ResponseReturnValue:
        if not _made(session := site.session(project_id)):
            abort(HTTPStatus.NOT_FOUND, "No small model has been made. Make one under Export.")
        return send_file(_archive(session), as_attachment=True)


def values(site: Site, session: Session) -> Json:
    return {
        "is_offered": not why_no_small_model(session.form.driver.question),
        "made": _made(session),
    }


def _make(session: Session, progress: Progress) -> str:
    labels, archive = len(session.study.replies.labels), _archive(session)
    files, message = small_model_files(session, progress)
    with written_whole(archive) as unfinished, zipfile.ZipFile(unfinished, "w") as folder:
        for name, content in files.items():
            folder.writestr(f"{archive.stem}/{name}", content)
    session.journal.set_note(_MADE, {"day": f"{datetime.now(UTC):%Y-%m-%d}", "labels": labels})
    return f"The small model is ready to download, under Export. {message}"


def _made(session: Session) -> Json | None:
    return session.journal.note(_MADE) if _archive(session).exists() else None


def _archive(session: Session) -> Path:
    return place_of(session).with_suffix(".zip")
