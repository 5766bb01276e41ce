"""What people are told when a connection and its backend disagree about the password."""

from unittest.mock import Mock

import pytest
import requests
from flask import Flask

from adaicl_backend.cli.connect import connect
from adaicl_backend.cli.connection_faults import explain_fault
from adaicl_backend.errors import AdaICLError
from adaicl_backend.settings import Settings
from adaicl_backend.studio.client import Studio, StudioError
from adaicl_backend.studio.records import Connection
from adaicl_backend.web.access import refusal
from tests.e2e.driver import CONFIG

URL = "http://adaicl.internal:9090"
GUARDED = Settings(BASIC_AUTH_USER="team", BASIC_AUTH_PASS="new")


def shown(settings, **request):
    """Label Studio keeps the error that `requests` makes of a refusal's status line."""
    app = Flask(__name__)
    app.before_request(lambda: refusal(settings))
    reply = app.test_client().post("/setup", **request)
    seen = requests.Response()
    seen.status_code, seen.reason = reply.status_code, reply.status.partition(" ")[2]
    with pytest.raises(requests.HTTPError) as error:
        seen.raise_for_status()
    return str(error.value)


def connection(state, error):
    fields = {"state": state, "error_message": error, "model_version": "adaicl-0-0123abcd"}
    return Connection(id=1, title="AdaICL", url=URL, **fields)


def refused_connect(url, said):
    studio = Mock(Studio)
    studio.project.return_value.label_config = CONFIG
    studio.saved_connection.return_value = ours = connection("ER", shown(GUARDED))
    studio.connections.return_value = [ours]
    studio.move_connection.side_effect = StudioError(said)
    with pytest.raises(AdaICLError) as error:
        connect(studio, 7, url, "AdaICL")
    return str(error.value)


@pytest.mark.parametrize(
    ("settings", "call", "code"),
    [
        (GUARDED, {}, "401"),
        (GUARDED, {"auth": ("team", "old")}, "401"),
        (
            Settings(),
            {"auth": ("team", "old"), "environ_base": {"REMOTE_ADDR": "192.0.2.7"}},
            "403",
        ),
    ],
    ids=["added", "changed", "removed"],
)
def test_label_studio_and_doctor_name_the_password_and_the_command(settings, call, code):
    said = shown(settings, **call)
    assert (said[:3], said.isascii(), set(said) & set("<>&")) == (code, True, set())
    for message in (said, explain_fault(7, connection("ER", said))):
        assert "BASIC_AUTH_PASS" in message
        assert "adaicl connect" in message
        assert "SSRF" not in message


def test_a_stopped_backend_is_not_blamed_on_the_password_that_failed_before():
    assert explain_fault(7, connection("DI", shown(GUARDED))).startswith(f"no answer from {URL}")


def test_connect_without_the_password_asks_for_it():
    message = refused_connect(URL, f"Reason: {shown(GUARDED)}.")
    assert ("in this shell" in message, "SSRF" in message) == (True, False)


def test_connect_without_the_connections_url_gives_the_whole_command():
    message = refused_connect("http://127.0.0.1:9090", "health check failed")
    assert f"`adaicl connect 7 --url {URL}`" in message
