"""For people who deploy through the `init_app` of label-studio-ml 2.x, which is optional.

app = with_our_routes(init_app(model_class=AdaICLModel))
"""

import logging
import threading
from collections.abc import Iterable
from functools import cache
from typing import Any

from flask import Flask, has_request_context
from label_studio_ml import api
from label_studio_ml.model import LabelStudioMLBase
from pydantic import SecretStr

import adaicl_core.models.device  # noqa: F401  # it is slow, and the first /setup has 3 seconds
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.project.backend import Backend
from adaicl_backend.settings import load_settings
from adaicl_backend.web import calls
from adaicl_backend.web.access import stranger_refusal
from adaicl_backend.web.routes import create_app
from adaicl_backend.web.server import build_backend

_starting = threading.Lock()
# At DEBUG it writes whole requests, with their tokens. Unlike a level, a filter outlasts the
# program's own set-up of logging.
logging.getLogger(api.__name__).addFilter(lambda record: record.levelno > logging.DEBUG)


class AdaICLModel(LabelStudioMLBase):  # type: ignore[misc]
    """Made anew for each request, so all state lives in the process's one backend."""

    def setup(self) -> None:
        self._backend = backend = _backend()
        settings = backend.services.settings
        if has_request_context() and not settings.basic_auth and stranger_refusal(settings):
            raise AdaICLError("Set BASIC_AUTH_USER and BASIC_AUTH_PASS to call from there.")
        if self.project_id:
            asked = {"project": self.project_id, "schema": self.label_config}
            self.set("model_version", calls.set_up(backend, asked))

    def predict(self, tasks: list[Json], context: Json | None = None, **kwargs: Any) -> list[Json]:
        asked = {"project": self.project_id, "tasks": tasks, "label_config": self.label_config}
        return calls.predict(self._backend, asked)

    def fit(self, event: str, data: Json, **kwargs: Any) -> None:
        calls.take_event(
            self._backend, data | {"action": event, "project": {"id": self.project_id}}
        )


def with_our_routes(app: Flask) -> Flask:
    """Add the dashboard, the status, the metrics, and a webhook that works with a password.

    The official webhook also drops deletions and imports, which then wait for the next sync.
    """
    official, ours = app.wsgi_app, create_app(_backend())

    def dispatch(environ: Any, start_response: Any) -> Iterable[bytes]:
        is_official = environ.get("PATH_INFO") in ("/setup", "/predict")
        return (official if is_official else ours)(environ, start_response)

    app.config["MAX_CONTENT_LENGTH"] = ours.config["MAX_CONTENT_LENGTH"]
    app.wsgi_app = dispatch  # type: ignore[method-assign]
    return app


def _backend() -> Backend:
    with _starting:
        return _started()


@cache
def _started() -> Backend:
    settings = load_settings()
    if api.BASIC_AUTH:  # it may have been given to init_app
        user, password = api.BASIC_AUTH
        settings.basic_auth_user, settings.basic_auth_pass = user, SecretStr(password)
    backend = build_backend(settings)
    backend.start()
    return backend
