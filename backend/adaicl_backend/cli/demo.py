"""`adaicl demo`: a Label Studio, the backend and a connected project, kept between runs."""

import json
import secrets
import signal
import time
from contextlib import ExitStack, suppress
from importlib.resources import files
from pathlib import Path

import httpx
from pydantic import HttpUrl, SecretStr
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

from adaicl_backend.cli import processes
from adaicl_backend.cli.connect import connect
from adaicl_backend.errors import AdaICLError
from adaicl_backend.settings import DEFAULT_PORT, Settings, load_settings
from adaicl_backend.storage.claim import lock_or_refuse
from adaicl_backend.studio.client import Studio

_EMAIL = "demo@example.com"
_TITLE = "Shop messages (model-written)"
_STUDIO_PORT = 8080
_console = Console(highlight=False, markup=False, soft_wrap=True)


def run() -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & turns it off
    settings = load_settings()
    with suppress(KeyboardInterrupt), ExitStack() as servers:
        _run(settings, settings.data_dir / "demo", servers)
    _console.print("\nStopped both. Your labels are kept for the next run.")


def _run(settings: Settings, folder: Path, servers: ExitStack) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    refusal = (
        f"Another demo is already running from {folder}. Stop it, or give this one its own "
        "ADAICL_DATA_DIR."
    )
    servers.callback(lock_or_refuse(folder / "demo.lock", refusal).release)
    password = _password(folder)
    _console.print(f"Starting Label Studio, which takes a minute the first time. Data: {folder}")
    studio_server = servers.enter_context(
        processes.on_a_free_port(
            lambda port: processes.label_studio(folder / "label-studio", port, _EMAIL, password),
            preferred=_STUDIO_PORT,
        )
    )
    with processes.signed_in(studio_server.url, _EMAIL, password) as session:
        token = processes.new_token(session)

    _console.print("Starting the backend. The first run downloads the models, about 1 GB.")
    environment = {
        "LABEL_STUDIO_URL": studio_server.url,
        "LABEL_STUDIO_API_KEY": token,
        "ADAICL_DATA_DIR": str(folder),
    }
    backend = servers.enter_context(
        processes.on_a_free_port(
            lambda port: processes.backend(folder / "backend.log", port, environment),
            preferred=DEFAULT_PORT,
        )
    )
    access = {
        "label_studio_url": HttpUrl(studio_server.url),
        "label_studio_api_key": SecretStr(token),
    }
    studio = Studio(settings.model_copy(update=access))
    project_id = _project(studio)
    connect(studio, project_id, backend.url, "AdaICL queue position")

    invitation = (
        f"\nOpen {studio.url}/projects/{project_id}/data and press Label All Tasks.\n"
        f"  Email:    {_EMAIL}\n  Password: {password}\n"
        f"See how far you have come at {backend.url}/projects/{project_id}\n"
    )
    _show_progress(backend, project_id, invitation, settings.basic_auth)
    _console.print("Ready. Ctrl-C stops Label Studio and the backend.")
    while True:
        studio_server.check_alive()
        backend.check_alive()
        time.sleep(1)


def _password(folder: Path) -> str:
    path = folder / "password"
    if not path.exists():
        path.write_text(secrets.token_hex(6))
    return path.read_text()


def _project(studio: Studio) -> int:
    for project in studio.projects():
        if project.title == _TITLE:
            return project.id
    config = files("adaicl_backend.label_config").joinpath("customer_messages.xml")
    lines = files("adaicl_backend.demo_data").joinpath("messages.jsonl").read_bytes().splitlines()
    tasks = [{"text": json.loads(line)["text"]} for line in lines]
    return studio.create_project(_TITLE, config.read_text(encoding="utf-8"), tasks)


def _show_progress(
    backend: processes.Server, project_id: int, invitation: str, auth: tuple[str, str] | None
) -> None:
    """Follow the first read. Labelling can start as soon as there is a queue."""
    columns = "{task.description}", BarColumn(), MofNCompleteColumn()
    with (
        Progress(*columns, console=_console) as progress,
        httpx.Client(base_url=backend.url, auth=auth, timeout=60) as client,
    ):
        bars = {
            "embedded": progress.add_task("Embedding", total=None),
            "read": progress.add_task("Language model", total=None),
        }
        while True:
            backend.check_alive()
            status = client.get(f"/api/projects/{project_id}/status").json()
            if status["error"]:
                raise AdaICLError(f"{status['error']}\nThe backend's log is {backend.log}")
            for count, bar in bars.items():
                progress.update(bar, completed=status[count], total=status["tasks"] or None)
            if invitation and (status["queue"] or status["state"] == "ready"):
                _console.print(invitation)
                invitation = ""
            if status["state"] == "ready":
                return
            time.sleep(0.5)
