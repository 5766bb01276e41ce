"""`adaicl connect`: the step under Settings > Model, from a shell."""

import json
import time
from contextlib import suppress
from typing import Annotated

import httpx
import typer

from adaicl_backend.cli.connection_faults import explain_fault, explain_refusal
from adaicl_backend.cli.options import DEFAULT_URL, ProjectId
from adaicl_backend.cli.reach import project_in_reach, running_backend
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import parse_config
from adaicl_backend.settings import Settings
from adaicl_backend.studio.client import Studio, StudioError
from adaicl_backend.studio.ownership import is_ours
from adaicl_backend.studio.records import Connection, ProjectInfo

_MOVES, _HEALTH_CHECK_SECONDS = 3, 1


def run(
    project: ProjectId = None,
    url: Annotated[
        str | None,
        typer.Option(help=f"Where Label Studio reaches the backend. Default: {DEFAULT_URL}."),
    ] = None,
    title: Annotated[str, typer.Option(help="The name under Settings > Model.")] = "AdaICL",
) -> None:
    running = running_backend()
    url = url or running or DEFAULT_URL
    with project_in_reach(project) as (settings, project):
        studio = Studio(settings)
        _check_same_studio(settings, studio.project(project), url)
        print(connect(studio, project, url, title))


def connect(
    studio: Studio, project_id: int, url: str, title: str, params: Json | None = None
) -> str:
    """Connect the project, or give its connection `url` and the password. Say what was done.

    `params` are added to its extra params.
    """
    parse_config(studio.project(project_id).label_config or "")
    # Listing the connections would call the old address, where another program may be by now.
    ours = studio.saved_connection(project_id)
    stays = ours and ours.url.rstrip("/") == url.rstrip("/")
    if stays or not ours:
        connections = studio.connections(project_id)
        ours = next(filter(is_ours, connections), None)
        if connections and not ours:
            raise AdaICLError(
                f"Project {project_id} is connected to '{connections[0].title}', and Label Studio "
                "uses one model a project. Remove it under Settings > Model first."
            )
    if ours and stays and ours.is_reached and not params:
        return f"Project {project_id} is already connected to {url}."
    more = {"extra_params": _params_of(ours) | params} if params else {}
    try:
        if ours:
            _move(studio, project_id, ours, url, more)
        else:
            studio.connect(project_id, title, url, **more)
    except StudioError as error:
        message = explain_refusal(error, url)
        if ours and not stays and not ours.is_reached:  # --url may have been left out by mistake
            message += f"\nThe connection stays at {ours.url}: {explain_fault(project_id, ours)}"
        raise AdaICLError(message) from error
    if not studio.saved_connection(project_id):
        _take_back(studio, project_id, ours)
        raise AdaICLError(f"What answers at {url} is not AdaICL. Name the backend with --url.")
    return f"Project {project_id} is connected to {url}. Open it and press Label All Tasks."


def _move(studio: Studio, project_id: int, connection: Connection, url: str, more: Json) -> None:
    """A health check that is under way in Label Studio saves the old connection over the new."""
    for _ in range(_MOVES):
        studio.move_connection(project_id, connection, url, **more)
        time.sleep(_HEALTH_CHECK_SECONDS)
        now = studio.our_connection(project_id)
        if not now or (now.is_reached and now.url.rstrip("/") == url.rstrip("/")):
            return
    raise StudioError(f"Label Studio did not keep the connection to {url}. Try again.")


def _params_of(connection: Connection | None) -> Json:
    """Label Studio's dialog saves them as text."""
    saved = connection.extra_params if connection else None
    try:
        return dict((json.loads(saved.strip() or "{}") if isinstance(saved, str) else saved) or {})
    except (TypeError, ValueError):
        raise AdaICLError("Mend the extra params under Settings > Model first.") from None


def _take_back(studio: Studio, project_id: int, earlier: Connection | None) -> None:
    for connection in studio.connections(project_id):
        if earlier:
            with suppress(StudioError):  # Label Studio takes only an address that answers
                studio.move_connection(project_id, connection, earlier.url)
        else:
            for webhook in studio.webhooks(project_id, connection.webhook_url):
                studio.delete_webhook(webhook)
            studio.delete_connection(connection)


def _check_same_studio(settings: Settings, project: ProjectInfo, url: str) -> None:
    """Every Label Studio has a project 1, so another one's backend would seem to accept ours."""
    with suppress(httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError):
        route = f"{url.rstrip('/')}/api/projects/{project.id}/identity"
        reply = httpx.get(route, auth=settings.basic_auth, timeout=10)
        if reply.json()["created_at"] != project.created_at.isoformat():
            raise AdaICLError(
                f"The backend at {url} works for another Label Studio. Start one for this Label "
                "Studio with `adaicl serve --port PORT`, and name it with --url."
            )
