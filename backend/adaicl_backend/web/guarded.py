"""An app with what every server of ours has: the limits, the check of callers, and the metrics."""

import json
import re
import textwrap
from collections.abc import Callable
from http import HTTPStatus

from flask import Flask, jsonify
from flask.typing import ResponseReturnValue
from prometheus_client.registry import Collector
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from adaicl_backend.errors import AdaICLError
from adaicl_backend.limits import REQUEST_BYTES
from adaicl_backend.settings import Settings
from adaicl_backend.web import access
from adaicl_backend.web.metrics import add_metrics

_LONGEST_REASON = 400


def guarded_app(settings: Callable[[], Settings], *state: Collector) -> Flask:
    """`state` gives metrics beside those of the requests."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = REQUEST_BYTES
    add_metrics(app, *state)
    app.before_request(lambda: access.refusal(settings()))

    @app.get("/health")
    def health() -> ResponseReturnValue:
        return {"status": "UP", "model_class": "AdaICL"}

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
