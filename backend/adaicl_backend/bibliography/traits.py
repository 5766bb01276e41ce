"""What is compared of two records, in a form that is the same in every database."""

import re
import unicodedata
from typing import NamedTuple

from adaicl_backend.bibliography.reference import Reference

_LETTERS = str.maketrans(
    {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "κ": "kappa", "μ": "mu", "ω": "omega"}  # noqa: RUF001
    | {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ı": "i", "&": " and ", "'": "", "’": ""}  # noqa: RUF001
    | dict.fromkeys(range(0x300, 0x370), "")  # accents
)
_NOTICE = re.compile(
    r"^\W*(?:(?:author|publisher)s?\W+)?(?:errat(?:um|a)|corrigend(?:um|a)|addendum|re:"
    r"|(?:correction|retraction|reply|response|comment|commentary|letter)s?"
    r"(?:\s*[:.]|$| (?:to|on|note|notice|regarding)\b))"
    r"|\(vol\.? \d+, pg|\b(?:erratum|corrigendum|reply|correction)\W*$",
    re.IGNORECASE,
)
# What databases add to a title, such as [Review] [52 refs], and a line of copyright.
_ADDED = re.compile(
    r"(?<=.{12})(?:(?:\s*\[[^][]*(?:\[[^][]*\][^][]*)*\]\W*)+$|(?:©|\bcopyright\b\W*\d{4}).*)",
    re.IGNORECASE,
)
_MEETING = re.compile(r"conf|cpaper|abst|meeting|congress", re.IGNORECASE)
_FILLERS = {"the", "of", "and", "for", "in", "on", "de", "la", "fur", "und", "et", "a", "an"}
_ABSTRACT_CHARACTERS = 600


class Traits(NamedTuple):
    """Each is empty if the record lacks it."""

    title: str  # its words
    names: tuple[str, ...]  # the words of the first author's name, with the family name first
    year: int
    journal: tuple[str, ...]
    volume: str
    issue: str
    page: str  # the first
    last_page: str
    doi: str
    pmid: str
    abstract: str  # its beginning
    is_notice: bool  # an erratum, a comment or a reply, which repeats another paper's title
    is_from_meeting: bool


def words_of(text: str) -> str:
    """Without capitals, accents and punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", re.sub("[™®]", "", text))
    return " ".join(re.findall(r"[^\W_]+", text.casefold().translate(_LETTERS)))


def title_words(title: str) -> str:
    return words_of(_ADDED.sub("", title[:1000]))


def traits_of(reference: Reference) -> Traits:
    kinds, title = " ".join(reference.values("TY", "M3", "PT")), reference.title
    page, last = [*re.findall(r"\d+", reference.pages), "", ""][:2]
    page, last = page.lstrip("0"), page[: max(len(page) - len(last), 0)] * bool(last) + last
    journal = words_of(re.split(r"(?<=.{4})[(\[:=]", reference.journal)[0]).split()
    is_notice = _NOTICE.search(_ADDED.sub("", title[:1000])) or "errat" in kinds.lower()
    return Traits(
        title_words(title),
        _names(reference.authors[0]) if reference.authors else (),
        int(reference.year or 0),
        tuple(word for word in journal if word not in _FILLERS),
        _number(reference.volume),
        _number(reference.issue),
        page,
        last.lstrip("0"),
        reference.doi,
        reference.pmid,
        words_of(reference.abstract[:_ABSTRACT_CHARACTERS]),
        bool(is_notice),
        bool(_MEETING.search(kinds)),
    )


def _names(author: str) -> tuple[str, ...]:
    family, comma, _ = author.partition(",")
    parts = family.split()[:4]
    if not comma:  # as in "Author AB" or "Anna Author"
        parts = [one for one in parts if not re.fullmatch(r"([A-Z][.-]*){1,3}", one)] or parts
    return tuple(word for word in words_of(" ".join(parts)).split() if len(word) > 1)


def _number(text: str) -> str:
    found = re.search(r"[1-9]\d*", text)
    return found[0] if found else ""
