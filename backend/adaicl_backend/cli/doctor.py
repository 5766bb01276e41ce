"""`adaicl doctor`: check each thing that the queue depends on."""

from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from typing import Annotated, NamedTuple
from urllib.parse import urlsplit

import httpx
import typer

from adaicl_backend.addresses import is_loopback
from adaicl_backend.cli.connection_faults import SHELL_PASSWORD_FIX, explain_fault
from adaicl_backend.cli.options import DEFAULT_URL
from adaicl_backend.cli.reach import reached, running_backend
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import parse_config
from adaicl_backend.runtime.models import device_for
from adaicl_backend.settings import Settings
from adaicl_backend.studio.client import Studio, StudioError, UnreachableError
from adaicl_backend.studio.records import SCORE_ORDERED, Connection, ProjectInfo, Webhook
from adaicl_backend.studio.webhook import WEBHOOK_HEADER

_TESTED_RELEASE = "1.23"
_MANAGE_FIX = (
    "The backend sets this itself once it has a queue: start it, and leave manage_project on. "
)


class Finding(NamedTuple):
    """The outcome of one check: a line of the report."""

    passed: bool
    subject: str
    message: str


def run(
    project: Annotated[int | None, typer.Argument(help="Default: all connected projects.")] = None,
    url: Annotated[
        str | None,
        typer.Option(help="Where this shell reaches the backend, if not on this machine."),
    ] = None,
) -> None:
    healthy, url = True, url or running_backend()
    with reached() as settings:
        for finding in _examine(settings, project, url):
            mark, colour = ("ok  ", "green") if finding.passed else ("FAIL", "red")
            typer.echo(f"{typer.style(mark, fg=colour)} {finding.subject}: {finding.message}")
            healthy &= finding.passed
    raise typer.Exit(0 if healthy else 1)


def _examine(settings: Settings, project_id: int | None, url: str | None) -> Iterator[Finding]:
    yield _device(settings)
    studio = Studio(settings)
    try:
        projects = studio.projects()
    except StudioError as error:
        yield Finding(
            False, "Label Studio" if isinstance(error, UnreachableError) else "token", str(error)
        )
        return
    yield Finding(True, "Label Studio", f"reached at {studio.url}")
    yield Finding(True, "token", "accepted")
    yield _release(*studio.release())

    chosen = projects if project_id is None else [studio.project(project_id)]
    connections = [(project, studio.our_connection(project.id)) for project in chosen]
    for project, connection in connections:
        if connection or project_id is not None:
            for finding in _project(settings, studio, project, connection, url):
                yield finding._replace(subject=f"project {project.id}, {finding.subject}")
    if not any(connection for _, connection in connections):
        yield from _backend(settings, url or DEFAULT_URL, "/health")
        fix = "Add the backend under Settings > Model, or run `adaicl connect PROJECT`."
        yield Finding(False, "connection", f"there is none. {fix}")


def _project(
    settings: Settings,
    studio: Studio,
    project: ProjectInfo,
    connection: Connection | None,
    url: str | None,
) -> Iterator[Finding]:
    yield _config(settings, project, connection)
    if not connection:
        return
    yield _verdict(
        connection.is_reached,
        "Label Studio to backend",
        f"reached at {connection.url}",
        explain_fault(project.id, connection),
    )
    backend_url = url or _if_local(connection.url) or DEFAULT_URL
    yield from _backend(settings, backend_url, f"/api/projects/{project.id}/status")
    yield _webhook(studio, project, connection, backend_url)
    yield _verdict(
        project.sampling == SCORE_ORDERED,
        "sampling",
        "ordered by score",
        f"is '{project.sampling}', which ignores the queue. {_MANAGE_FIX}"
        f'Or PATCH /api/projects/{project.id} with {{"sampling": "{SCORE_ORDERED}"}}.',
    )
    yield _verdict(
        project.model_version == connection.title,
        "model version",
        f"'{connection.title}'",
        f"is '{project.model_version or ''}', not '{connection.title}'. {_MANAGE_FIX}"
        f"Or choose '{connection.title}' under Settings > Annotation.",
    )
    off = "off. 'Use predictions to prelabel tasks' under Settings > Annotation turns it on."
    yield Finding(True, "pre-filling", "on" if project.show_collab_predictions else off)


def _device(settings: Settings) -> Finding:
    from adaicl_core.models.device import why_card_is_unused  # imports torch

    device = device_for(settings)
    if reason := why_card_is_unused():
        return Finding(False, "device", f"{device}. The GPU is not used, because {reason}")
    try:
        device.check()
    except RuntimeError as error:
        fix = (
            "Install the torch build for this driver, or set CUDA_VISIBLE_DEVICES= to use the CPU."
        )
        return Finding(False, "device", f"{device} does not work ({error}). {fix}")
    return Finding(True, "device", str(device))


def _release(version: str, is_enterprise: bool) -> Finding:
    if is_enterprise:
        problem = (
            "Label Studio Enterprise has not been tested. It may serve tasks in random order "
            "when a project has several members, and in the order assigned if they are assigned."
        )
        return Finding(False, "version", problem)
    is_tested = version.startswith(f"{_TESTED_RELEASE}.")
    note = "" if is_tested else f", though only {_TESTED_RELEASE} has been tested"
    return Finding(True, "version", f"Label Studio {version}{note}")


def _config(settings: Settings, project: ProjectInfo, connection: Connection | None) -> Finding:
    try:
        guidance = settings.for_project(connection.extra_params if connection else None).guidance()
        form = parse_config(project.label_config or "", guidance)
    except AdaICLError as error:
        return Finding(False, "config", f"{error}.")
    names = ", ".join(f"'{labeling.control.name}'" for labeling in form.labelings)
    summary = f"pre-fills {names} from {', '.join(form.driver.question.wording.fields)}"
    if len(form.labelings) > 1:
        summary += "; the first orders the queue, and the extra param control picks another"
    return Finding(True, "config", ". Left alone: ".join([summary, *form.left_alone]))


def _if_local(url: str) -> str | None:
    """Any user of Label Studio can set this address, and we would send it the password."""
    return url if is_loopback(urlsplit(url).hostname or "") else None


def _backend(settings: Settings, url: str, route: str) -> Iterator[Finding]:
    try:
        response = httpx.get(url.rstrip("/") + route, auth=settings.basic_auth, timeout=10)
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            yield Finding(False, "backend", f"{url} needs its password. {SHELL_PASSWORD_FIX}")
            return
        reply = response.json()
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        fix = "Run `adaicl serve`, or give its address with --url."
        yield Finding(False, "backend", f"no answer from {url} ({error}). {fix}")
        return
    state = reply.get("state", "running")
    yield _verdict(not reply.get("error"), "backend", f"{state} at {url}", str(reply.get("error")))
    for warning in reply.get("warnings", ()):
        yield Finding(False, "warning", warning)


def _webhook(studio: Studio, project: ProjectInfo, connection: Connection, url: str) -> Finding:
    webhooks = studio.webhooks(project.id, connection.webhook_url)
    if not webhooks:
        problem = (
            f"is missing, so the queue lags behind the labels. Add {connection.webhook_url} under "
            "Settings > Webhooks. Label Studio refuses a host without a dot, such as "
            "http://backend:9090: connect by an IP address or a dotted name."
        )
        return Finding(False, "webhook", problem)
    if all(_is_refused(hook, url) for hook in webhooks):
        problem = (
            "lacks the token that goes with the backend's password, so the queue lags behind the "
            "labels. The backend adds it at its next sync, once the connection has the password."
        )
        return Finding(False, "webhook", problem)
    return _verdict(
        any(
            hook.is_active and hook.send_payload and hook.send_for_all_actions for hook in webhooks
        ),
        "webhook",
        connection.webhook_url,
        "is off or sends too little. Under Settings > Webhooks, turn on Is Active, Send payload "
        "and Send for all actions.",
    )


def _is_refused(webhook: Webhook, url: str) -> bool:
    """Send the webhook's token with an event about no project, which changes nothing."""
    headers = {WEBHOOK_HEADER: (webhook.headers or {}).get(WEBHOOK_HEADER, "")}
    with suppress(httpx.HTTPError, httpx.InvalidURL):  # the check of the backend reports those
        reply = httpx.post(f"{url.rstrip('/')}/webhook", json={}, headers=headers, timeout=10)
        return reply.status_code == HTTPStatus.UNAUTHORIZED
    return False


def _verdict(passed: bool, subject: str, good: str, bad: str) -> Finding:
    return Finding(passed, subject, good if passed else bad)
