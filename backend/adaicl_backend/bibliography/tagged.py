"""The formats in which each line begins with a tag: RIS, PubMed's and Web of Science's.

rispy drops a repeated tag such as a second AB, and both it and Biopython's reader lose the order
of the fields. A record has to be written back as it was read, so the lines are kept here.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

Fields: TypeAlias = tuple[tuple[str, str], ...]  # tags or columns with their values, in order
Tagged: TypeAlias = Literal["ris", "pubmed", "wos"]
_Record: TypeAlias = tuple[int, Tagged, Fields]


class _Syntax(NamedTuple):
    """How one format's lines look."""

    format: Tagged
    first: str  # the tag that begins a record
    start: re.Pattern[str]  # the line that tells the format
    field: re.Pattern[str]


# A wrapped line can begin like a tag, as "ER - negative" does. So tags are spelt loosely only in
# a record whose TY is.
_USUAL_RIS = r"(?=..  -|(?:T[YI1]|A[UB1]|N2|PY|DO) - |ER -$)([A-Z][A-Z0-9]) +-\s*"
_LOOSE_RIS = r"\s*(?!ER\s?-\s*\S)([A-Z][A-Z0-9])(?:\s*-(?:\s+|$)|\s\s-)"
_LOOSE_START = r"\s*TY\s*-\s*[A-Za-z]*$"
_PUBMED = r"(?=[A-Z ]{4}-)([A-Z]{2,4}) *-(?:\s+|$)"
_SYNTAXES = (
    _Syntax("ris", "TY", re.compile("TY  -"), re.compile(_USUAL_RIS)),
    _Syntax("ris", "TY", re.compile(_LOOSE_START), re.compile(_LOOSE_RIS)),
    _Syntax("ris", "TY", re.compile(_LOOSE_START, re.I), re.compile(_LOOSE_RIS, re.I)),
    _Syntax("pubmed", "PMID", re.compile(r"PMID- *\d+$"), re.compile(_PUBMED)),
    _Syntax("wos", "PT", re.compile(r"PT [A-Z]$"), re.compile(r"([A-Z][A-Z0-9])(?: |$)")),
)
_END = "ER"
_NUMBER = re.compile(r"\d+\.|<\d+\.? ?>")  # which Ovid puts above each record
_RUN_ON = re.compile(r"(ER  -)[\s\ufeff]*(TY  -.*)")  # a file was joined to one with no last break
# A space before it keeps any program from taking a value's further line for a field.
_GUARD = r"(?<=[\n\v\f\x1c-\x1e\x85\u2028\u2029])%s(?=[ \ufeff]*[A-Z][A-Z0-9]  ?-)"
_UNGUARDED, _GUARDED = re.compile(_GUARD % ""), re.compile(_GUARD % " ")


def is_tagged(lines: Iterable[str]) -> bool:
    """Whether a record begins among these lines."""
    pairs = pairwise(line for _, line in _cleaned(lines) if line)
    return any((syntax := _begun_by(a)) and syntax.field.match(b) for a, b in pairs)


def read_tagged(lines: Iterable[str]) -> Iterator[_Record]:
    """Each record, with the number of its first line. What stands between records is skipped."""
    syntax, start, fields = _SYNTAXES[0], 0, list[list[str]]()
    for number, line in _cleaned(lines):
        # Files of several formats may have been joined. PubMed's does not mark a record's end.
        is_open = not fields or (syntax.format == "pubmed" and not line.startswith(" "))
        own = (is_open and _begun_by(line)) or syntax
        if not (found := own.field.match(line)):
            if fields:
                fields[-1].append(line)
            continue
        tag = found[1].upper()
        # RIS may begin with another tag than TY.
        begins = own is not syntax or (tag == own.first and any(one[0] == tag for one in fields))
        if fields and (begins or tag == _END):
            if begins and len(fields[-1]) > 2 and _NUMBER.fullmatch(fields[-1][-1]):
                fields[-1].pop()
            yield from _record(start, syntax.format, fields)
            fields = []
        syntax = own
        if tag != _END and (fields or tag == syntax.first or syntax.format == "ris"):
            start = start if fields else number
            fields.append([tag, line[found.end() :]])
    yield from _record(start, syntax.format, fields)


def ris_text(fields: Fields) -> str:
    """One record. Other programs skip one that does not begin with its type."""
    typed = fields if "TY" in dict(fields) else (("TY", "GEN"), *fields)
    lines = []
    for tag, value in sorted(typed, key=lambda field: field[0] != "TY"):
        guarded = _UNGUARDED.sub(" ", re.sub(r"\r\n?", "\n", value))
        lines += f"{tag}  - {guarded}".split("\n")
    return "\r\n".join([*lines, f"{_END}  - ", "", ""])


def _cleaned(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, whole in enumerate(lines, 1):
        line = whole.lstrip("\ufeff").rstrip()  # files that were joined have a mark each
        for part in both.groups() if (both := _RUN_ON.match(line)) else [line]:
            yield number, part


def _begun_by(line: str) -> _Syntax | None:
    return next((one for one in _SYNTAXES if one.start.match(line)), None)


def _record(start: int, kind: Tagged, lines: list[list[str]]) -> Iterator[_Record]:
    """One that says nothing but its type is no paper."""
    whole = ((tag, "\n".join(own).rstrip()) for tag, *own in lines)
    fields = tuple((tag, _GUARDED.sub("", v) if kind == "ris" else v) for tag, v in whole)
    if any(value for tag, value in fields if tag != "TY"):
        yield start, kind, fields
