"""`adaicl connect`: the step under Settings > Model, from a shell."""

from typing import Annotated

import typer

from adaicl_backend.cli.connection_faults import explain_fault, explain_refusal
from adaicl_backend.cli.options import DEFAULT_URL, ProjectId
from adaicl_backend.errors import AdaICLError
from adaicl_backend.labeling import parse_config
from adaicl_backend.settings import load_settings
from adaicl_backend.studio.client import Studio, StudioError
from adaicl_backend.studio.ownership import is_ours


def run(
    project: ProjectId,
    url: Annotated[str, typer.Option(help="Where Label Studio reaches the backend.")] = DEFAULT_URL,
    title: Annotated[str, typer.Option(help="The name under Settings > Model.")] = "AdaICL",
) -> None:
    print(connect(Studio(load_settings()), project, url, title))


def connect(studio: Studio, project_id: int, url: str, title: str) -> str:
    """Connect the project, or give its connection `url` and the password. Say what was done."""
    parse_config(studio.project(project_id).label_config or "")
    connections = studio.connections(project_id)
    ours = next(filter(is_ours, connections), None)
    if connections and not ours:
        raise AdaICLError(
            f"Project {project_id} is connected to '{connections[0].title}', and Label Studio "
            "uses one model a project. Remove it under Settings > Model first."
        )
    stays = ours and ours.url.rstrip("/") == url.rstrip("/")
    if ours and stays and ours.is_reached:
        return f"Project {project_id} is already connected to {url}."
    try:
        if ours:
            studio.move_connection(project_id, ours, url)
        else:
            studio.connect(project_id, title, url)
    except StudioError as error:
        message = explain_refusal(error, url)
        if ours and not stays and not ours.is_reached:  # --url may have been left out by mistake
            message += f"\nThe connection stays at {ours.url}: {explain_fault(project_id, ours)}"
        raise AdaICLError(message) from error
    return f"Project {project_id} is connected to {url}. Open it and press Label All Tasks."
