"""Flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from adaicl_backend.settings import DEFAULT_HOST, DEFAULT_PORT

DEFAULT_URL = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
OUT_FORMATS = ".csv, .jsonl, .json, .parquet or .xlsx"


def panel(title: str, **shared: Any) -> Callable[..., Any]:
    """Makes flags, each from its help, that --help lists under this title."""

    def flag(text: str, *names: str, **own: Any) -> Any:
        return typer.Option(*names, help=text, rich_help_panel=title, **shared | own)

    return flag


def error_rate(value: float | None) -> float | None:
    if value is not None and not 0 < value < 1:
        raise typer.BadParameter("give a share between 0 and 1, such as 0.05")
    return value


def check_logistic(logistic: bool, formula: str) -> None:
    if logistic and not formula:
        raise typer.BadParameter("--logistic needs --formula")


PROJECT_HELP = "The number after /projects/ in Label Studio's address bar. Default: the only one."
LARGEST_ID = 2**63 - 1
ProjectId = Annotated[int | None, typer.Argument(min=1, max=LARGEST_ID, help=PROJECT_HELP)]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the addresses.")]
_port = panel("Addresses", min=1, max=65535, show_default=False)
Port = Annotated[int | None, _port(f"The backend's. Default: {DEFAULT_PORT}, or a free one.")]
StudioPort = Annotated[int | None, _port("Label Studio's. Default: 8080, or a free one.")]
_MAX_ERROR_HELP = "Accept only suggestions whose error rate the audits bound by this, such as 0.05."
MaxError = Annotated[float | None, typer.Option(callback=error_rate, help=_MAX_ERROR_HELP)]
FORMULA_HELP = 'Regress a class on columns, as in "Hawkish ~ year + C(speaker)".'
Logistic = Annotated[bool, typer.Option("--logistic", help="Regress the log-odds, not the share.")]
MinConfidence = Annotated[
    float, typer.Option(min=0, max=1, help="Leave less sure suggestions empty.")
]
_FAST_HELP = "Run the language model only where a cheaper model is unsure."
Fast = Annotated[bool, typer.Option("--fast", help=_FAST_HELP)]
_FILES = "Parquet, CSV, JSON Lines, JSON, xlsx, or .txt with a text a line; or folders or patterns."
Paths = Annotated[list[Path], typer.Argument(help=_FILES)]
