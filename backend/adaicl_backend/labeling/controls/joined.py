"""Several labels in one cell, whatever joins them."""

import re
from collections.abc import Iterable

from adaicl_backend.strings import folded

_ENDS = " []{}()'\",;|#."  # may stand before the first label and after the last


def joined_names(cell: str, names: Iterable[str], are_paths: bool = False) -> list[str] | None:
    """The `names` in a cell, folded, or None if it holds anything else."""
    longest_first = sorted(map(folded, names), key=len, reverse=True)
    spaced = (re.escape(name).replace("/", r"\s*[/>]\s*") for name in longest_first)
    # A dot, a dash or a minus next to a digit is part of a number, and joins nothing.
    name = rf"(?<!\w)(?!(?<=[.-])\d)({'|'.join(spaced)})(?:(?<=\d)\.0+)?(?!\w)"
    pieces = re.split(name, folded(cell.replace("\n", ";")))
    first, *between, last = pieces[::2] if len(pieces) > 1 else (cell, "?")
    joiner = r"[^\w/>]+" if are_paths else r"\W+"
    are_joined = all(re.fullmatch(f"{joiner}(and )?", one) for one in between)
    return pieces[1::2] if are_joined and not (first + last).strip(_ENDS) else None
