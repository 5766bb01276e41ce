"""The HTTP routes: Label Studio's four, a project's status, the metrics and the dashboard."""

import json
import re
import textwrap
from contextlib import suppress
from http import HTTPStatus

from flask import Flask, jsonify, request
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import as_json
from adaicl_backend.limits import REQUEST_BYTES
from adaicl_backend.project.backend import Backend
from adaicl_backend.project.quality.counts import shares_by
from adaicl_backend.project.status import Status, not_connected
from adaicl_backend.studio.client import NotFoundError
from adaicl_backend.web import access, calls
from adaicl_backend.web.dashboard.routes import create_dashboard
from adaicl_backend.web.metrics import add_metrics

_LONGEST_REASON = 400


def create_app(backend: Backend) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = REQUEST_BYTES
    add_metrics(app, backend)
    app.register_blueprint(create_dashboard(backend))
    app.before_request(lambda: access.refusal(backend.services.settings))

    @app.get("/health")
    def health() -> ResponseReturnValue:
        return {"status": "UP", "model_class": "AdaICL"}

    @app.post("/setup")
    def setup() -> ResponseReturnValue:
        return {"model_version": calls.set_up(backend, request.json)}

    @app.post("/predict")
    def predict() -> ResponseReturnValue:
        return {"results": calls.predict(backend, request.json)}

    @app.post("/webhook")
    def webhook() -> ResponseReturnValue:
        calls.take_event(backend, request.json)
        return {"status": "ok"}

    @app.get("/api/projects/<int:project_id>/status")
    def status(project_id: int) -> ResponseReturnValue:
        if found := backend.status(project_id):
            project, column = backend.followed(project_id), request.args.get("by")
            if not (column and project and (session := project.session)):
                return jsonify(as_json(found))
            groups = shares_by(session.snapshot, column)
            return jsonify(as_json(found) | {"shares_by": as_json(groups)})
        return as_json(Status("error", not_connected(project_id))), HTTPStatus.NOT_FOUND

    @app.get("/api/projects/<int:project_id>/identity")
    def identity(project_id: int) -> ResponseReturnValue:
        """When the project of that id in our Label Studio was made, which tells it from others."""
        with suppress(NotFoundError):
            return {
                "created_at": backend.services.studio.project(project_id).created_at.isoformat()
            }
        return {"created_at": None}

    app.register_error_handler(AdaICLError, _refusal)
    app.register_error_handler(ValidationError, _bad_request)
    app.register_error_handler(HTTPException, _http_error)
    app.register_error_handler(RequestEntityTooLarge, _too_large)
    app.register_error_handler(RecursionError, _too_deep)
    return app


def _refusal(error: AdaICLError) -> ResponseReturnValue:
    """Label Studio's dialog shows only the status line, and as markup: one plain ASCII line."""
    # Other scripts go as JSON's escapes, which can be pasted back into the extra params.
    plain = re.sub(r"[^\x00-\x7f]+", lambda found: json.dumps(found[0])[1:-1], str(error))
    reason = textwrap.shorten(re.sub(r"[^!-~]+|[<>&]", " ", plain), _LONGEST_REASON)
    reply = jsonify(error=str(error))
    reply.status = f"{HTTPStatus.BAD_REQUEST} {reason}"
    return reply


def _bad_request(error: ValidationError) -> ResponseReturnValue:
    """Name the field but never its value, which may be a secret."""
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"])) or "the body"
    return {"error": f"{where}: {first['msg']}"}, HTTPStatus.BAD_REQUEST


def _too_large(_: RequestEntityTooLarge) -> ResponseReturnValue:
    error = f"The request is past the limit of {REQUEST_BYTES >> 20} MB. Send fewer tasks at once."
    return {"error": error}, HTTPStatus.REQUEST_ENTITY_TOO_LARGE


def _too_deep(_: RecursionError) -> ResponseReturnValue:
    return {"error": "The request's JSON is nested too deeply."}, HTTPStatus.BAD_REQUEST


def _http_error(error: HTTPException) -> ResponseReturnValue:
    return {"error": error.description}, error.code or HTTPStatus.INTERNAL_SERVER_ERROR
