"""Run an instance until Ctrl-C: Label Studio as a child process, and the backend in this one."""

import logging
import os
import shutil
import signal
import threading
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty
from typing import NoReturn
from urllib.parse import urlsplit

from adaicl_backend.addresses import is_loopback
from adaicl_backend.cli import processes
from adaicl_backend.cli.connect import connect
from adaicl_backend.cli.reach import is_running, own_studio
from adaicl_backend.cli.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.instance.folder import SECOND_EMAIL, Instance, LastRun, chosen_models
from adaicl_backend.instance.projects import Started, StartedProjects
from adaicl_backend.settings import DEFAULT_HOST, DEFAULT_PORT, Settings, for_second
from adaicl_backend.storage.claim import lock_or_refuse
from adaicl_backend.studio.client import Studio
from adaicl_backend.web import server
from adaicl_backend.web.access import check_host
from adaicl_backend.web.routes import create_app
from adaicl_backend.web.start.routes import FirstPage, OpenFile, OpenReview
from adaicl_backend.web.start.sign_in import SESSION_COOKIE, SignIn

_STUDIO_PORT = 8080
_CONNECTION = "AdaICL queue position"
_say = partial(print, flush=True)

# Given the earlier projects, the one to go on with or to make, or a file to ask about.
Opening = Callable[[StartedProjects], Started | OpenFile | OpenReview | None]


@dataclass(frozen=True)
class Addresses:
    """Where to listen. A port that is not named is the last one, or any that is free."""

    port: int | None = None
    studio_port: int | None = None
    host: str = DEFAULT_HOST
    url: str | None = None  # by which Label Studio reaches the backend
    shared_as: str = ""  # the name by which other machines reach our own Label Studio


def run_instance(
    instance: Instance,
    given: Settings,
    has_studio: bool,
    addresses: Addresses,
    opening: Opening | None,
    opens_browser: bool,
) -> NoReturn:
    """`has_studio` is whether to start a Label Studio, or use the one that `given` names."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's & turns it off
    try:
        with ExitStack() as stack:
            _claim(instance, given, addresses, stack)
            settings, studio_server = _studio(instance, given, has_studio, addresses, stack)
            running = _Running(instance, settings, addresses)
            stack.callback(shutil.rmtree, running.page.uploads, ignore_errors=True)
            stack.callback(running.backend.finish, _say)
            running.open(opening, opens_browser)
            while True:
                if studio_server:
                    studio_server.check_alive()
                running.take_turn()
    except KeyboardInterrupt:
        _say("\nStopped. Your labels are kept, and `adaicl export --out FILE` gives them to you.")
        server.stop()
    except AdaICLError as error:
        tell(f"Error: {error}")
        server.stop(1)


def _claim(instance: Instance, given: Settings, addresses: Addresses, stack: ExitStack) -> None:
    check_host(given, addresses.host)
    refusal = f"AdaICL is already running from {instance.folder}. Stop it first"
    if is_running(instance):
        refusal += f", or add a file at {instance.last_run().backend_url}/start"
    stack.callback(lock_or_refuse(instance.folder / "start.lock", f"{refusal}.").release)
    for port in filter(None, (addresses.port, addresses.studio_port)):
        if processes.free_port(port) != port:
            raise AdaICLError(f"Port {port} is taken. Choose another, or leave it out.")
    log = instance.folder / "backend.log"
    logging.basicConfig(filename=log, encoding="utf-8", format=server.LOG_FORMAT)
    logging.captureWarnings(True)


def _studio(
    instance: Instance, given: Settings, has_studio: bool, addresses: Addresses, stack: ExitStack
) -> tuple[Settings, processes.Server | None]:
    last = instance.last_run()
    if not has_studio:
        url = Studio(given).url
        kept = last.token if url == last.studio_url else ""
        settings = instance.settings(
            given, url, given.label_studio_api_key.get_secret_value() or kept
        )
        Studio(settings).projects()  # so that a wrong address or token is not remembered
        return settings, None
    instance.folder.chmod(0o700)
    _say(f"Starting Label Studio, which takes a minute the first time. Data: {instance.folder}")
    port = addresses.studio_port or urlsplit(last.studio_url).port or _STUDIO_PORT
    shared = {"ALLOWED_HOSTS": f"127.0.0.1,localhost,{addresses.shared_as}"}
    variables, host = (shared, "0.0.0.0") if addresses.shared_as else ({}, DEFAULT_HOST)
    started, token = stack.enter_context(own_studio(instance, given, port, variables, host))
    return instance.settings(given, started.url, token), started


class _Running:
    """Making one starts the backend. Its thread then makes the projects, one at a time."""

    def __init__(self, instance: Instance, settings: Settings, addresses: Addresses) -> None:
        self._instance, self.backend = instance, server.build_backend(settings)
        self._studio, self._studio_url = self.backend.services.studio, settings.browser_url
        self._projects = StartedProjects(instance, self._studio)
        self._shared_as, self._screened_twice = addresses.shared_as, set[int]()
        self._sign_in = SignIn(self._new_session if instance.has_studio else None)
        self.page = FirstPage(self.backend, self._projects, self._sign_in)
        self._told: dict[int, set[str]] = {}  # of each project that is not yet ready

        app = create_app(self.backend)
        app.register_blueprint(self.page.blueprint())
        app.jinja_env.globals.update(has_first_page=True)
        last_port = urlsplit(instance.last_run().backend_url).port
        port = addresses.port or processes.free_port(last_port or DEFAULT_PORT)
        threading.Thread(target=server.listen(app, addresses.host, port).run, daemon=True).start()
        host = DEFAULT_HOST if addresses.host in ("0.0.0.0", "::") else addresses.host
        self._url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self._called_at = addresses.url or self._url
        instance.remember(
            LastRun(
                studio_url=self._studio.url,
                token=settings.label_studio_api_key.get_secret_value(),
                backend_url=self._url,
                pid=os.getpid(),
                models=chosen_models(settings),
            )
        )
        self._move_connections()
        self.backend.start()

    def open(self, opening: Opening | None, opens_browser: bool) -> None:
        _say(f"\nLabel Studio: {self._studio_url}")
        if self._instance.has_studio:
            _say(f"  Email:    {self._instance.email}\n  Password: {self._instance.password()}")
        if self._shared_as:
            _say(f"  Shared:   {self._studio_url.replace(DEFAULT_HOST, self._shared_as, 1)}")
        _say(f"Dashboard:    {self._url}\nCtrl-C stops AdaICL.\n")
        chosen = opening(self._projects) if opening else None
        path = f"/start/making/{chosen.key}" if isinstance(chosen, Started) else "/start"
        self.page.file = None if isinstance(chosen, Started) else chosen
        if opens_browser:  # some browsers do not return until they are closed
            link = self._sign_in.link(self._url + path, is_lasting=False)
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        if isinstance(chosen, Started):
            self._make(chosen)
        else:
            _say(f"Go on at {self._link(path)}")
        for started in self._projects.listed():
            if not started.is_whole:
                self.page.due.put(started)

    def take_turn(self) -> None:
        with suppress(Empty):
            key = self.page.due.get(timeout=0.5).key
            try:
                if started := self._projects.get(key):  # as it is now, since it can be due twice
                    self._make(started)
            except AdaICLError as error:
                self.page.faults[key] = str(error)
                tell(f"Error: {error}")
        for project_id in list(self._told):
            self._tell_progress(project_id)

    def _make(self, started: Started) -> None:
        if not started.is_whole:
            doing = "Updating" if started.review and started.id else "Making"
            _say(f"{doing} the project {started.title}.", *started.notes, sep="\n")
        with progress_bars() as progress:
            notes = self._projects.make(started, self.backend.services.store, progress)
        for note in notes:
            _say(note)
        project_id = started.id
        assert project_id
        if started.review and started.review.choices.screeners == 2:
            self._admit_second(project_id)
        self._connect(project_id, started)
        if project := self.backend.followed(project_id):  # a changed task sends no event
            project.resync()
        started.is_whole, started.params_due = True, {}
        self._projects.save(started)
        self._told[project_id] = set()

    def _admit_second(self, project_id: int) -> None:
        instance, url = self._instance, self._studio.url
        if not instance.has_studio:
            _say("The second screener needs an account of their own in your Label Studio.")
            return
        with processes.signed_in(url, instance.email, instance.password()) as owner:
            processes.invite(owner, SECOND_EMAIL, instance.password(is_second=True))
        self._screened_twice.add(project_id)

    def _tell_second(self, project_id: int) -> None:
        address = for_second(f"{self._url}/start/projects/{project_id}/second")
        _say(f"The second screener labels at {self._sign_in.link(address, True, is_second=True)}")
        if self._shared_as:
            own = self.backend.services.settings.label_url(project_id)
            _say(f"Or from another machine at {own.replace(DEFAULT_HOST, self._shared_as, 1)}")
        else:
            _say("To let them in from another machine, start with --share and this one's name.")
        _say(f"  Email:    {SECOND_EMAIL}\n  Password: {self._instance.password(is_second=True)}")

    def _connect(self, project_id: int, started: Started | None = None) -> None:
        try:
            params = started.params_due if started else {}
            connect(self._studio, project_id, self._called_at, _CONNECTION, params)
        except AdaICLError as error:
            elsewhere = "\nIf Label Studio is on another machine, give --host and --url."
            raise AdaICLError(f"{error}{'' if self._instance.has_studio else elsewhere}") from None

    def _move_connections(self) -> None:
        """Our port may have changed. A project that was given to another backend stays there."""
        ours = {one.id for one in self._projects.listed()}
        for project in self._studio.projects():
            if not (self._instance.has_studio or project.id in ours):
                continue
            saved = self._studio.saved_connection(project.id)
            if saved and is_loopback(urlsplit(saved.url).hostname or ""):
                try:
                    self._connect(project.id)
                except AdaICLError as error:
                    tell(f"Project {project.id} cannot be served: {error}")

    def _tell_progress(self, project_id: int) -> None:
        if not (status := self.backend.status(project_id)):
            return
        is_ready, told = status.state == "ready", self._told[project_id]
        if status.error and status.error not in told:
            told.add(status.error)
            tell(f"Project {project_id}: {status.error}")
        if (status.queue or is_ready) and "queue" not in told:
            told.add("queue")
            _say(f"Label at {self._link(f'/start/projects/{project_id}')}")
            _say(
                f"Or open {self._studio_url}/projects/{project_id}/data and press Label All Tasks."
            )
            if project_id in self._screened_twice:
                self._tell_second(project_id)
            _say(f"See how far you have come at {self._url}/projects/{project_id}")
        if is_ready:
            _say("Ready.")
            del self._told[project_id]

    def _link(self, path: str) -> str:
        return self._sign_in.link(self._url + path, is_lasting=True)

    def _new_session(self, is_second: bool) -> str:
        email = SECOND_EMAIL if is_second else self._instance.email
        with processes.signed_in(
            self._studio.url, email, self._instance.password(is_second)
        ) as session:
            return session.cookies[SESSION_COOKIE]
