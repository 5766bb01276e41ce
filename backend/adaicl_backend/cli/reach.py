"""How a command finds Label Studio, the data folder and the project, when nobody names them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from urllib.parse import urlsplit

from filelock import FileLock

from adaicl_backend.cli import processes
from adaicl_backend.cli.terminal import tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.instance.folder import Instance, instances, names_studio
from adaicl_backend.instance.projects import StartedProjects
from adaicl_backend.settings import DEFAULT_HOST, Settings, load_settings
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio, StudioError

# Other users of this machine, and pages in a browser, could otherwise sign up and read the texts.
_PRIVATE = {
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "ALLOWED_HOSTS": "127.0.0.1,localhost",
    "CORS_ALLOW_ALL_ORIGINS": "false",
}
# With our backend stopped, another program may be at the address that the webhooks go to.
_CALLS_NOBODY = {"ML_BLOCK_LOCAL_IP": "true", "SSRF_PROTECTION_ENABLED": "true"}


def find_instance(given: Settings) -> Instance | None:
    """The one that runs, or else the one that was started last. The demo's comes after others."""
    found = instances(given.data_dir)
    if names_studio(given):
        url = Studio(given).url
        named = (one for one in found if one.last_run().studio_url == url)
        return next((one for one in named if not one.has_studio or is_running(one)), None)
    return max(found, key=lambda o: (is_running(o), not o.is_demo, o.started_at()), default=None)


def is_running(instance: Instance) -> bool:
    """Its ports alone would not tell, since another program may have taken them."""
    run = instance.last_run()
    return bool(run.pid) and urlsplit(run.backend_url).port in processes.listening_ports(run.pid)


def running_backend() -> str | None:
    """The address of the instance's backend. It is None if there is no instance to ask."""
    given = load_settings()
    instance = find_instance(given)
    if instance and is_running(instance):
        return instance.last_run().backend_url
    if instance and instance.has_studio:
        raise AdaICLError("AdaICL is not running. Run `adaicl start`, and try again.")
    return None


@contextmanager
def reached() -> Iterator[Settings]:
    """Settings for a Label Studio that answers. One of ours is started if need be."""
    given = load_settings()
    if not (instance := find_instance(given)):
        yield given
        return
    run = instance.last_run()
    if not given.model_fields_set & {"preset", "model", "embedder", "encoder"}:
        given = given.model_copy(update=run.models)
    with ExitStack() as stack:
        if instance.has_studio and not is_running(instance):
            tell(f"Starting the Label Studio in {instance.folder} for this command.")
            server, run.token = stack.enter_context(own_studio(instance, given, 0, _CALLS_NOBODY))
            run.studio_url = server.url
        token = given.label_studio_api_key.get_secret_value() or run.token
        yield instance.settings(given, run.studio_url, token)


@contextmanager
def project_in_reach(project_id: int | None) -> Iterator[tuple[Settings, int]]:
    with reached() as settings:
        project_id = project_id or _only_project(settings)
        started = StartedProjects(Instance(settings.data_dir), Studio(settings)).listed()
        if any(one.id == project_id and not one.is_whole for one in started):
            raise AdaICLError(
                f"Project {project_id} is only half made. `adaicl start` finishes it."
            )
        yield settings, project_id


@contextmanager
def own_studio(
    instance: Instance,
    given: Settings,
    port: int,
    variables: Mapping[str, str],
    host: str = DEFAULT_HOST,
) -> Iterator[tuple[processes.Server, str]]:
    """The instance's Label Studio, on `port` if that is free, and a token for it."""
    folder, password = instance.folder / "label-studio", instance.password()
    # A proxy would not find this machine's ports, and must not see the token.
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = ",".join(filter(None, (exempt, "127.0.0.1")))
    start = partial(
        processes.label_studio,
        folder,
        email=instance.email,
        password=password,
        more={**_PRIVATE, **variables},
        host=host,
    )
    with ExitStack() as stack:
        # Starts take turns, since each may migrate the database or replace the token.
        with FileLock(instance.folder / "label-studio.lock"):
            server = stack.enter_context(processes.on_a_free_port(start, port))
            token = _working_token(instance, given, server.url)
        yield server, token


def _working_token(instance: Instance, given: Settings, studio_url: str) -> str:
    """The kept one, unless it has been revoked."""
    run = instance.last_run()
    with suppress(StudioError):
        Studio(instance.settings(given, studio_url, run.token)).projects()
        return run.token
    with processes.signed_in(studio_url, instance.email, instance.password()) as session:
        run.token = processes.new_token(session)
    instance.remember(run)
    return run.token


def _only_project(settings: Settings) -> int:
    """In a Label Studio that we share with other work, only a connected project can be meant."""
    projects = Studio(settings).projects()
    if not Instance(settings.data_dir).has_studio:
        store = Store(settings.data_dir)
        records = ((one, store.identify(one.id, one.created_at.isoformat())) for one in projects)
        projects = [one for one, record in records if record and record.connected] or projects
    if not projects:
        raise AdaICLError("There is no project yet. Make one with `adaicl start FILE`.")
    if len(projects) > 1:
        listed = "".join(f"\n  {one.id}  {one.title}" for one in projects)
        raise AdaICLError(f"There are several projects. Give one's number as PROJECT:{listed}")
    tell(f"Project {projects[0].id}: {projects[0].title}")
    return projects[0].id
