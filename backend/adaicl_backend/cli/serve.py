"""`adaicl serve`: run the backend."""

from typing import Annotated

import typer

from adaicl_backend.settings import DEFAULT_HOST, DEFAULT_PORT, load_settings
from adaicl_backend.web.server import serve


def run(
    host: str = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=1, max=65535)] = DEFAULT_PORT,
    allow_unauthenticated: Annotated[
        bool,
        typer.Option("--allow-unauthenticated", help="Let other machines in with no password."),
    ] = False,
) -> None:
    settings = load_settings()
    settings.allow_unauthenticated |= allow_unauthenticated
    serve(settings, host, port)
