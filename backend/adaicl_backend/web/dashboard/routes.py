"""Put the dashboard together from the modules of its pages."""

from http import HTTPStatus

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import ChoiceLoader, PackageLoader
from werkzeug.exceptions import HTTPException

from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.backend import Backend
from adaicl_backend.results.rendering import GLOBALS, TEMPLATES
from adaicl_backend.web.dashboard import (
    chat,
    codebook,
    conflicts,
    doubts,
    export,
    guard,
    larger_model,
    opinions,
    overview,
    papers,
    results,
    review,
    small_model,
    tasks,
)
from adaicl_backend.web.dashboard.site import Site, rendered

_PAGES = overview, papers, results, review, codebook, export, tasks
_PARTS = opinions, larger_model, chat, conflicts, doubts, small_model


def create_dashboard(backend: Backend) -> Blueprint:
    pages = Blueprint("dashboard", __name__, "static", "/static")
    pages.jinja_loader = ChoiceLoader([PackageLoader(__package__), TEMPLATES])
    settings = backend.services.settings
    shared = GLOBALS | {
        "studio": settings.browser_url,
        "label_url": settings.label_url,
        "second_label_url": settings.second_label_url,
    }
    pages.record_once(lambda state: state.app.jinja_env.globals.update(shared))
    pages.before_request(guard.check_request)
    pages.after_request(guard.add_headers)
    pages.register_error_handler(HTTPException, _error_page)
    pages.register_error_handler(AdaICLError, _error_page)
    site = Site(backend, pages)
    for module in (*_PAGES, *_PARTS):
        module.register(site)

    @pages.get("/")
    def index() -> ResponseReturnValue:
        site.services.right_of_way.give_way()
        ids = backend.project_ids()
        listed = [(n, site.title(n), status) for n in ids if (status := backend.status(n))]
        return rendered("index.html", projects=listed, errors=backend.errors())

    @pages.get("/projects", strict_slashes=False)
    def projects() -> ResponseReturnValue:
        """The address that one gets by cutting the id off a project's."""
        return redirect(url_for(".index"))

    return pages


def _error_page(error: HTTPException | AdaICLError) -> ResponseReturnValue:
    project_id = (request.view_args or {}).get("project_id")
    if isinstance(error, AdaICLError):
        message, code = str(error), int(HTTPStatus.CONFLICT)
    else:
        message, code = error.description or "", error.code or HTTPStatus.BAD_REQUEST
    return rendered("error.html", message=message, project_id=project_id), code
