"""`adaicl serve`: run the backend, or answer requests with a saved labeller."""

from pathlib import Path
from typing import Annotated

import typer

from adaicl_backend.cli.options import Fast, MinConfidence
from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.row_labeller import Options
from adaicl_backend.settings import DEFAULT_HOST, DEFAULT_PORT, load_settings
from adaicl_backend.web.server import serve, serve_labeller


def run(
    folder: Annotated[
        Path | None,
        typer.Argument(help="What adaicl save or adaicl tune wrote. Default: run the backend."),
    ] = None,
    host: str = DEFAULT_HOST,
    port: Annotated[int, typer.Option(min=1, max=65535)] = DEFAULT_PORT,
    allow_unauthenticated: Annotated[
        bool,
        typer.Option("--allow-unauthenticated", help="Let other machines in with no password."),
    ] = False,
    fast: Fast = False,
    min_confidence: MinConfidence = 0,
) -> None:
    settings = load_settings()
    settings.allow_unauthenticated |= allow_unauthenticated
    options = Options(fast, min_confidence)
    if folder:
        serve_labeller(settings, folder, options, host, port)
    if options != Options():
        raise AdaICLError("--fast and --min-confidence are for a saved labeller. Name its folder.")
    serve(settings, host, port)
