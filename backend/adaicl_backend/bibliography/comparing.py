"""Judge whether two records are of the same paper."""

import re
from typing import Literal, NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Levenshtein

from adaicl_backend.bibliography.traits import Traits

_NEAR, _ALIKE = 90, 80  # how much of two titles is the same, from 0 to 100
_TELLING = 25  # characters. A shorter title, such as "Editorial", says little.
_NUMERAL = re.compile(r"\d+|\b(?:[ivx]{1,4}|one|two|three|four|five|first|second|third|no|not)\b")


class Judgement(NamedTuple):
    """`reason` says what stands against merging."""

    kind: Literal["same", "doubtful", "different"]
    reason: str = ""
    is_by_id: bool = False


SAME, SAME_ID, DIFFERENT = Judgement("same"), Judgement("same", "", True), Judgement("different")


def compare(a: Traits, b: Traits) -> Judgement:
    titles, author = _titles(a.title, b.title), _same_author(a.names, b.names)
    has_id = _same(a.pmid, b.pmid) or _same(a.doi, b.doi)
    volume, page = _same(a.volume, b.volume), _same(a.page, b.page)
    if titles == "other" and not (has_id or (author and volume and page)):
        return DIFFERENT
    against = objections(a, b)
    if has_id:
        if titles in ("other", "none") and not (author and page):
            against.append("the titles differ" if titles == "other" else "a title is missing")
        if titles == "numbered":
            against.append("the numbers in the titles differ")
        return _doubtful(against) if against else SAME_ID
    return _without_id(a, b, titles, against)


def _without_id(a: Traits, b: Traits, titles: str, against: list[str]) -> Judgement:
    author, volume, page = (
        _same_author(a.names, b.names),
        _same(a.volume, b.volume),
        _same(a.page, b.page),
    )
    is_placed = bool(page and (volume or _same_journal(a.journal, b.journal)))
    is_telling = min(len(a.title), len(b.title)) >= _TELLING
    if not is_placed and (author is False or len(against) > 1 or titles == "none"):
        return DIFFERENT
    if not (is_placed or is_telling or (author and not against)):
        return DIFFERENT
    if titles != "equal" and not (titles == "near" and is_placed):
        against.append("the titles differ")
    if not author and not (is_placed and is_telling and titles == "equal"):
        against.append("the first authors differ" if author is False else "an author is missing")
    if not is_placed and not (a.year and a.year == b.year):
        against.append("the years differ" if a.year and b.year else "a year is missing")
    if not is_placed and a.is_from_meeting != b.is_from_meeting:
        against.append("only one is from a conference")
    return _doubtful(against) if against else SAME


def objections(a: Traits, b: Traits) -> list[str]:
    """What the two records say that cannot both be true of one paper."""
    has_id = _same(a.pmid, b.pmid) or _same(a.doi, b.doi)
    is_placed = _same(a.volume, b.volume) and _same(a.page, b.page)
    found = {
        "only one is an erratum, a comment or a reply": a.is_notice != b.is_notice,
        "the DOIs differ": _same(a.doi, b.doi) is False,
        "the PMIDs differ": _same(a.pmid, b.pmid) is False,
        "the years differ": a.year and b.year and abs(a.year - b.year) > 1,
        "the volumes differ": not has_id and _same(a.volume, b.volume) is False,
        "the pages differ": not has_id and _same(a.page, b.page) is False,
        "the journals differ": not (has_id or is_placed)
        and _same_journal(a.journal, b.journal) is False,
    }
    return [reason for reason, holds in found.items() if holds]


def _doubtful(against: list[str]) -> Judgement:
    listed = ", and ".join(dict.fromkeys(against))
    return Judgement("doubtful", f"{listed[0].upper()}{listed[1:]}.")


def _same(a: str, b: str) -> bool | None:
    return a == b if a and b else None


def _titles(a: str, b: str) -> Literal["equal", "near", "numbered", "alike", "other", "none"]:
    if not (a and b):
        return "none"
    if a.replace(" ", "") == b.replace(" ", ""):
        return "equal"
    score = fuzz.ratio(a, b)
    if score < _ALIKE:
        return "other"
    if _NUMERAL.findall(a) != _NUMERAL.findall(b):
        return "numbered"
    return "near" if score >= _NEAR else "alike"


def _same_author(a: tuple[str, ...], b: tuple[str, ...]) -> bool | None:
    if not (a and b):
        return None
    return "".join(a) == "".join(b) or any(
        one == other or (len(one) > 4 and Levenshtein.distance(one, other) < 2)
        for one in a
        for other in b
    )


def _same_journal(a: tuple[str, ...], b: tuple[str, ...]) -> bool | None:
    if not (a and b):
        return None
    return all(x.startswith(y) or y.startswith(x) for x, y in zip(a, b, strict=False))
