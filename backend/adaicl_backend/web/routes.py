"""The HTTP routes: Label Studio's four, a project's status, the metrics and the dashboard."""

from contextlib import suppress
from http import HTTPStatus

from flask import Flask, jsonify, request
from flask.typing import ResponseReturnValue

from adaicl_backend.json_type import as_json
from adaicl_backend.project.backend import Backend
from adaicl_backend.project.quality.counts import shares_by
from adaicl_backend.project.status import Status, not_connected
from adaicl_backend.studio.client import NotFoundError
from adaicl_backend.web import calls
from adaicl_backend.web.dashboard.routes import create_dashboard
from adaicl_backend.web.guarded import guarded_app
from adaicl_backend.web.metrics import BackendState


def create_app(backend: Backend) -> Flask:
    app = guarded_app(lambda: backend.services.settings, BackendState(backend))
    app.register_blueprint(create_dashboard(backend))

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

    return app
