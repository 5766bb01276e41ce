"""The formats in which each line begins with a tag: RIS, PubMed's and Web of Science's.

rispy drops a repeated tag such as a second AB, and both it and Biopython's reader lose the order
of the fields. A record has to be written back as it was read, so the lines are kept here.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeAlias

Fields: TypeAlias = tuple[tuple[str, str], ...]  # tags or columns with their values, in order
Tagged: TypeAlias = Literal["ris", "pubmed", "wos"]


class _Syntax(NamedTuple):
    """How one format's lines look."""

    field: re.Pattern[str]
    first: str  # the tag that begins a record
    start: re.Pattern[str]  # the line that tells the format


_RIS_FIELD = re.compile(r"([A-Z][A-Z0-9])(?:  -|(?:(?<=TY)|(?<=ER)) -)(?:\s+|$)")
_SYNTAXES: dict[Tagged, _Syntax] = {
    "ris": _Syntax(_RIS_FIELD, "TY", re.compile(r"TY  -(\s|$)")),
    "pubmed": _Syntax(
        re.compile(r"(?=[A-Z ]{4}-)([A-Z]{2,4}) *-(?:\s+|$)"), "PMID", re.compile(r"PMID- *\d+\s*$")
    ),
    "wos": _Syntax(re.compile(r"([A-Z][A-Z0-9])(?: |$)"), "PT", re.compile(r"VR 1\.0\s*$")),
}
_END = "ER"


def tagged_format(lines: Iterable[str]) -> Tagged | None:
    """The format of a file that begins with these lines, if it is one of the three."""
    found = (name for line in lines for name, one in _SYNTAXES.items() if one.start.match(line))
    return next(found, None)


def read_tagged(lines: Iterable[str], kind: Tagged) -> Iterator[tuple[int, Fields]]:
    """Each record, with the number of its first line. What stands between records is skipped."""
    syntax, start, fields = _SYNTAXES[kind], 0, list[list[str]]()
    for number, whole in enumerate(lines, 1):
        line = whole.lstrip("\ufeff").rstrip()  # files that were joined have a mark each
        if not (found := syntax.field.match(line)):
            if fields:
                fields[-1].append(line)
            continue
        tag = found[1]
        # RIS may begin with another tag than TY, and has its end marked.
        begins = tag == syntax.first and any(one[0] == tag for one in fields)
        if fields and (begins or tag == _END):
            yield start, _joined(fields)
            fields = []
        if tag != _END and (fields or tag == syntax.first or kind == "ris"):
            start = start if fields else number
            fields.append([tag, line[found.end() :]])
    if fields:
        yield start, _joined(fields)


def ris_text(fields: Fields) -> str:
    """One record. A value's further line is indented if it could be taken for a field."""
    lines = []
    for tag, value in sorted(fields, key=lambda field: field[0] != "TY"):
        first, *others = re.split(r"\r\n?|\n", value)
        lines += [f"{tag}  - {first}", *(" " * bool(_RIS_FIELD.match(o)) + o for o in others)]
    return "\r\n".join([*lines, f"{_END}  - ", "", ""])


def _joined(fields: list[list[str]]) -> Fields:
    return tuple((tag, "\n".join(lines).rstrip()) for tag, *lines in fields)
