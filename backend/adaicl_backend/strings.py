"""Compare, mend and list the names and texts that users give us."""

import re
import unicodedata
from collections.abc import Collection
from itertools import islice

_UNSEEN = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))  # pasted text brings them


def folded(name: str) -> str:
    """The same for names that differ only in letter case, spaces or their Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).translate(_UNSEEN).split()).casefold()


def matching(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that is meant: in any letter case, if that is unambiguous."""
    alike = [name] if name in names else [one for one in names if folded(one) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def well_formed(text: str) -> str:
    """Half an emoji stops a tokenizer, so it becomes one question mark."""
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """On one line, and without the characters that XML cannot hold."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]+", " ", well_formed(text))


def first_few(names: Collection[object], most: int) -> str:
    """For a message."""
    return ", ".join(map(str, islice(names, most))) + ", ..." * (len(names) > most)
