"""Checks that several commands' flags share."""

import typer


def error_rate(value: float | None) -> float | None:
    if value is not None and not 0 < value < 1:
        raise typer.BadParameter("give a share between 0 and 1, such as 0.05")
    return value
