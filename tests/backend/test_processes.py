"""An instance talks only to the servers that it started."""

import sys
from contextlib import ExitStack

import httpx
import pytest

from adaicl_backend.cli import processes
from adaicl_backend.errors import AdaICLError

# Answers with its process id. Given "moves", it leaves a taken port, as Label Studio does.
SERVER = """
import os, sys
from wsgiref.simple_server import make_server

def app(environ, start_response):
    start_response("200 OK", [])
    return [str(os.getpid()).encode()]

try:
    server = make_server("127.0.0.1", int(sys.argv[1]), app)
except OSError:
    if sys.argv[2] != "moves":
        raise
    server = make_server("127.0.0.1", 0, app)
server.serve_forever()
"""
each_habit = pytest.mark.parametrize("habit", ["stops", "moves"])


def server(log, port, habit="stops"):
    return processes.running([sys.executable, "-c", SERVER, str(port), habit], {}, port, log)


@each_habit
def test_the_holder_of_the_port_is_not_taken_for_our_server(tmp_path, habit):
    port = processes.free_port()
    with server(tmp_path / "winner", port) as winner:
        loser = server(tmp_path / "loser", port, habit)
        with pytest.raises(AdaICLError, match=f"Another program took port {port}"), loser:
            pass
    assert winner.log.read_text().count("GET") <= 1  # its own health check


@each_habit
def test_a_server_that_loses_its_port_starts_on_another(tmp_path, habit):
    preferred = processes.free_port()
    with ExitStack() as stack:

        def start(port):
            if port == preferred:
                stack.enter_context(server(tmp_path / "winner", port))
            return server(tmp_path / "loser", port, habit)

        ours = stack.enter_context(processes.on_a_free_port(start, preferred))
        assert (tmp_path / "winner").exists()
        assert int(httpx.get(ours.url).text) == ours.process.pid


def test_a_server_that_fails_for_another_reason_names_its_log(tmp_path):
    command = [sys.executable, "-c", "raise SystemExit(1)"]
    failing = processes.running(command, {}, processes.free_port(), tmp_path / "log")
    with pytest.raises(AdaICLError, match=r"has stopped\. Its log is"), failing:
        pass
