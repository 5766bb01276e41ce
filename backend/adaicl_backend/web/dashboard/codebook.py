"""The page of the question and its classes, on which people change those classes."""

import hashlib
from http import HTTPStatus

from flask import abort, request
from flask.typing import ResponseReturnValue

from adaicl_backend.codebook.change import ClassChange, standing
from adaicl_backend.codebook.changer import Changer
from adaicl_backend.codebook.log import ChangeLog
from adaicl_backend.codebook.preview import preview
from adaicl_backend.codebook.proposals import Proposer, TypedClass, possible_changes
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_backend.results.report import codebook_of
from adaicl_backend.web.dashboard.site import Site
from adaicl_core.progress import Progress

_TASKS_LISTED = 20


def register(site: Site) -> None:
    @site.get("/codebook")
    def codebook(project_id: int) -> ResponseReturnValue:
        return site.page("codebook.html", project_id, lambda one: {"codebook": values(site, one)})

    @site.post("/codebook/preview")
    def preview_change(project_id: int) -> ResponseReturnValue:
        session, config, log = _as_it_is(site, project_id)
        now = session.snapshot
        project = [*now.answers.annotations], now.texts.item_of, now.study.records.audits
        found = preview(_asked(session, config, log), log, config, *project)
        shown = {"preview": found, "seen": _fingerprint(config, log)}
        return site.page("codebook_preview.html", project_id, lambda _: shown)

    @site.post("/codebook/change")
    def change_classes(project_id: int) -> ResponseReturnValue:
        session, config, log = _as_it_is(site, project_id)
        if request.form.get("seen") != _fingerprint(config, log):
            raise AdaICLError("The codebook has changed since that preview. Look at it again.")
        return _carry_out(site, session, _asked(session, config, log))

    @site.post("/codebook/finish")
    def finish_change(project_id: int) -> ResponseReturnValue:
        return _carry_out(site, site.session(project_id), None)


def values(site: Site, session: Session) -> Json:
    session = site.project(session.project_id).newest_session or session
    log, answers = ChangeLog.load(session.journal), session.snapshot.answers
    snapshots = [control.snapshot for control in session.controls]
    split = {task for one in snapshots for task in one.study.replies.awaiting_split}
    queued = session.study.replies.reopened
    return {
        "controls": [
            codebook_of(one)
            | {"name": one.labeling.control.name, "changes": possible_changes(one.labeling)}
            for one in snapshots
        ],
        "history": [one.summary for one in reversed(log.changes)],
        "unfinished": log.unfinished,
        "undoable": _undoable(log),
        "left_behind": answers.left_behind,
        "queued": len(queued),
        "by_hand": sorted(split - queued.keys())[:_TASKS_LISTED],
    }


def _as_it_is(site: Site, project_id: int) -> tuple[Session, str, ChangeLog]:
    """A session outlasts an edit of the config that means nothing to it, so we ask for the text."""
    serving = site.synced(project_id)
    session = site.project(project_id).newest_session or serving
    config = site.services.studio.project(project_id).label_config or ""
    return session, config, ChangeLog.load(session.journal)


def _asked(session: Session, config: str, log: ChangeLog) -> ClassChange:
    """The change that the request's form describes."""
    form, kind, undoable = request.form, request.form.get("kind"), _undoable(log)
    control = undoable.control if kind == "undo" and undoable else form.get("control")
    labeling = next((one for one in session.form.labelings if one.control.name == control), None)
    if not labeling:
        raise AdaICLError("That is no longer in the codebook. Look at it again.")
    proposer = Proposer(config, session.settings, labeling)
    classes, texts = form.getlist("class"), form.getlist("description")
    typed = zip(form.getlist("name"), texts or [""], strict=False)
    wanted = [TypedClass(name, text) for name, text in typed if name.strip() or text.strip()]
    first = next(iter(wanted), TypedClass(""))
    match kind:
        case "describe":
            return proposer.describe(dict(zip(classes, texts, strict=False)))
        case "rename":
            return proposer.rename(form.get("class", ""), first.name)
        case "merge":
            return proposer.merge(classes, first)
        case "split":
            return proposer.split(form.get("class", ""), wanted)
        case "add":
            return proposer.add(first)
        case "undo" if undoable:
            return proposer.undo(undoable)
    return abort(HTTPStatus.BAD_REQUEST, "There is no such change.")


def _carry_out(site: Site, session: Session, change: ClassChange | None) -> ResponseReturnValue:
    project = site.project(session.project_id)
    changer = Changer(site.services.studio, session.journal, project.id, project.wait_for_sync)

    def work(progress: Progress) -> str:
        if change:
            changer.begin(change)
        changer.finish(progress)
        return "Done. Reload Label Studio wherever it is open, so that it shows these classes."

    return site.in_background(project.id, work, "codebook")


def _undoable(log: ChangeLog) -> ClassChange | None:
    is_undoing = log.unfinished and log.unfinished.kind == "undo"
    return None if is_undoing else next(reversed(standing(log.changes)), None)


def _fingerprint(config: str, log: ChangeLog) -> str:
    return hashlib.sha256(ascii((config, len(log.changes))).encode()).hexdigest()
