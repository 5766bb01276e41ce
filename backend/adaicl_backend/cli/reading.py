"""The flags that settle how a file is read, which all commands that read one share."""

import io
from typing import Annotated

import typer

from adaicl_backend.cli.options import panel

_flag = panel("If a file is ambiguous", show_default=False)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "none": ""}


def _known_encoding(name: str | None) -> str | None:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except LookupError:
        raise typer.BadParameter("give a name such as utf-8, cp1252 or mac-roman") from None
    return name


def _separator(given: str | None) -> str | None:
    separator = _SEPARATOR_NAMES.get(given or "", given)
    if separator and (len(separator) > 1 or separator in ' "\r\n'):
        raise typer.BadParameter("give one character such as ';', or tab, or none")
    return separator


Encoding = Annotated[str | None, _flag("Such as cp1252 or mac-roman.", callback=_known_encoding)]
Separator = Annotated[
    str | None, _flag("A character, tab, or none for one text a line.", callback=_separator)
]
Quotes = Annotated[bool | None, _flag("Whether quotes enclose cells.", "--quotes/--no-quotes")]
HeaderRow = Annotated[
    int | None,
    _flag("The header's row. With 0, the names are column_1 and so on.", min=0, max=9999),
]
NoLabel = Annotated[str | None, _flag("The answer that means unlabelled, such as -1; or ''.")]
AllowBadRows = Annotated[bool, _flag("Succeed although rows cannot be read.", "--allow-bad-rows")]
