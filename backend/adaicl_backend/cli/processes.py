"""Start a local Label Studio and a backend as child processes."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE

import httpx
import psutil

from adaicl_backend.errors import AdaICLError

_START_SECONDS, _STOP_SECONDS = 600, 10


class PortTakenError(AdaICLError):
    """Another program began to listen on a server's port while the server was starting."""


@dataclass(frozen=True)
class Server:
    """A child process that serves HTTP."""

    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise AdaICLError(f"The server at {self.url} has stopped. Its log is {self.log}")


def free_port(preferred: int = 0) -> int:
    with suppress(OSError), socket.create_server(("127.0.0.1", preferred)) as probe:
        return int(probe.getsockname()[1])
    return free_port()


@contextmanager
def on_a_free_port(
    start: Callable[[int], AbstractContextManager[Server]], preferred: int
) -> Iterator[Server]:
    """A server takes a while to start, in which another can take the port that was free."""
    with ExitStack() as stack:
        try:
            server = stack.enter_context(start(free_port(preferred)))
        except PortTakenError:
            server = stack.enter_context(start(free_port()))
        yield server


@contextmanager
def label_studio(
    folder: Path,
    port: int,
    email: str,
    password: str,
    more: Mapping[str, str] | None = None,
    host: str = "127.0.0.1",
) -> Iterator[Server]:
    """One that may call a backend on this machine. `more` are further variables."""
    if not find_spec("label_studio"):
        raise AdaICLError(
            "Label Studio is not installed. Run `pip install label-studio`, or set "
            "LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY to use one that runs elsewhere."
        )
    command = [sys.executable, "-P", "-m", "adaicl_backend.instance.studio_main", "start"]
    command += ["--no-browser", "--internal-host", host, "-p", str(port)]
    environment = {
        "LABEL_STUDIO_USERNAME": email,
        "LABEL_STUDIO_PASSWORD": password,
        "LABEL_STUDIO_BASE_DATA_DIR": str(folder.absolute()),
        "ML_BLOCK_LOCAL_IP": "false",
        "SSRF_PROTECTION_ENABLED": "false",
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        **(more or {}),
    }
    # A first start that is cut short can leave a database that is half made, and holds nothing.
    database, unfinished = folder / "label_studio.sqlite3", folder / "first-start"
    if unfinished.exists() or not database.exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished.touch()
        for file in folder.glob(f"{database.name}*"):
            file.unlink()
    with running(command, environment, port, folder / "label-studio.log") as server:
        unfinished.unlink(missing_ok=True)
        yield server


def backend(log: Path, port: int, environment: Mapping[str, str]) -> AbstractContextManager[Server]:
    command = [sys.executable, "-m", "adaicl_backend.cli", "serve", "--port", str(port)]
    return running(command, environment, port, log)


@contextmanager
def signed_in(url: str, email: str, password: str) -> Iterator[httpx.Client]:
    """A browser's session on Label Studio."""
    with httpx.Client(base_url=url, follow_redirects=True, timeout=120) as session:
        session.get("/user/login/")
        form = {"email": email, "password": password}
        session.post(
            "/user/login/", data=form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]}
        )
        yield session


def invite(owner: httpx.Client, email: str, password: str) -> None:
    """Give the owner's Label Studio an account of this address, unless it has one."""
    if any(user["email"] == email for user in owner.get("/api/users/").raise_for_status().json()):
        return
    link = owner.get("/api/invite").raise_for_status().json()["invite_url"]
    with httpx.Client(base_url=owner.base_url, timeout=120) as session:
        session.get(link)
        form = {"email": email, "password": password, "how_find_us": "Other"}
        form["csrfmiddlewaretoken"] = session.cookies["csrftoken"]
        if not session.post(link, data=form).is_redirect:
            raise AdaICLError(f"Label Studio would not make an account for {email}.")


def new_token(session: httpx.Client) -> str:
    """A personal access token. A user has one at a time, so any earlier one is revoked."""
    for earlier in session.get("/api/token/").raise_for_status().json():
        session.post("/api/token/blacklist/", json={"refresh": earlier["token"]})
    return str(session.post("/api/token/").raise_for_status().json()["token"])


@contextmanager
def running(
    command: Sequence[str], environment: Mapping[str, str], port: int, log: Path
) -> Iterator[Server]:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, env={**os.environ, **environment}, stdin=PIPE, stdout=output, stderr=output
        )
    with process, serving(process, port, log) as server:
        yield server


@contextmanager
def serving(process: subprocess.Popen[bytes], port: int, log: Path) -> Iterator[Server]:
    """Waits until a process that has just started answers, and stops it at the end."""
    try:
        server = Server(f"http://127.0.0.1:{port}", process, log)
        _wait_until_healthy(server, port)
        yield server
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
        process.kill()


def _wait_until_healthy(server: Server, port: int) -> None:
    """Nothing is sent to the port until it is the child that listens there."""
    give_up_at = time.monotonic() + _START_SECONDS
    while time.monotonic() < give_up_at:
        ports, has_stopped = listening_ports(server.process.pid), server.process.poll() is not None
        if port in ports:
            with suppress(httpx.HTTPError):
                if httpx.get(f"{server.url}/health", follow_redirects=True).is_success:
                    return
        # On a port that is taken, the backend stops, and Label Studio moves to the next one.
        elif (has_stopped or ports) and free_port(port) != port:
            raise PortTakenError(f"Another program took port {port} during the start. Try again.")
        if has_stopped:
            server.check_alive()
        time.sleep(0.25)
    raise AdaICLError(f"The server at {server.url} did not start. Its log is {server.log}")


def listening_ports(pid: int) -> set[int]:
    """Those of a process and of its children."""
    with suppress(psutil.Error):  # one of them has just ended
        parent = psutil.Process(pid)
        family = [parent, *parent.children(recursive=True)]
        sockets = (found for member in family for found in member.net_connections("tcp"))
        return {found.laddr.port for found in sockets if found.status == psutil.CONN_LISTEN}
    return set()
