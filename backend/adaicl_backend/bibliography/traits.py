"""What is compared of two records, in a form that is the same in every database."""

import re
from typing import NamedTuple

from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.bibliography.titles import title_words, without_remarks, words_of

_NOTICE = re.compile(
    r"\W*(?:(?:author|publisher)\S* )?(?:errat(?:um|a)|corrigend(?:um|a)|addendum|re:"
    r"|(?:correction|retraction|reply|response|comment|commentary|letter)s?"
    r"(?:\s*[:.]|$| (?:to|on|note|notice|regarding)\b))",
    re.IGNORECASE,
)
_NOTICE_AFTER = re.compile(
    r"\(vol\.? \d+, pg|\(\d{4}\) \d+\S* \(\d+-\d+\)\)"
    r"|(?:erratum|corrigendum|reply|respond|[:.(\[-] ?correction)\W*$",
    re.IGNORECASE | re.MULTILINE,
)
MEETING = "from a conference or a supplement"
_OUTLETS = {
    MEETING: re.compile("conf|cpaper|(?<!english )abst|meeting|congress|suppl"),
    "a thesis": re.compile(r"\bthes|dissertation"),
    "a preprint": re.compile("unpb|preprint"),
}
_SIGN = re.compile(r"(?<=\w)(?:\+|[-\u2212](?=[ /)]|$))|[<>≤≥](?==? ?\d)")
_SAME_SIGNS = str.maketrans("\u2212≤≥", "-<>")
_INITIALS = re.compile(r"(?:[A-Z][.-]*){1,3}")
_PARTICLES = {"van", "von", "der", "den", "de", "del", "da", "di", "la", "le", "al", "el", "jr"}
_FILLERS = {"the", "of", "and", "for", "in", "on", "de", "la", "fur", "und", "et", "d", "y"}
_AFTER_JOURNAL = re.compile(r"(?<=.{3})(?:[(\[:=]| - |\. ?Conference)")
_DATE = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_ABSTRACT_CHARACTERS = 1000


class Traits(NamedTuple):
    """Each is empty or 0 if the record lacks it."""

    title: tuple[str, ...]
    signs: str  # in the title, as in HER2+ or <65
    names: tuple[str, ...]  # the words of the first author's family name
    initials: str
    year: int
    journal: tuple[str, ...]
    volume: int
    issue: int
    page: int  # the first, or the article's number
    last_page: int
    doi: str
    pmid: str
    abstract: str  # its beginning
    is_notice: bool  # an erratum, a comment or a reply, which repeats another paper's title
    outlet: str  # where it appeared, unless that is a journal or a book


def traits_of(reference: Reference) -> Traits:
    kinds, title = " ".join(reference.values("TY", "M3", "PT")), without_remarks(reference.title)
    journal, volume, remarks = reference.journal, reference.volume, reference.title[len(title) :]
    is_notice = _NOTICE.match(title) or _NOTICE_AFTER.search(f"{title[-40:]}\n{remarks}")
    hints = f"{kinds} {volume} {reference.issue} {remarks[:6]}".lower()
    hints += " conference" * ("Conference:" in journal)  # as Ovid names a supplement
    return Traits(
        title_words(reference.title),
        "".join(_SIGN.findall(title)).translate(_SAME_SIGNS),
        *_name(reference.authors[0] if reference.authors else ""),
        int(reference.year or 0),
        tuple(w for w in words_of(_AFTER_JOURNAL.split(journal)[0]) if w not in _FILLERS),
        0 if volume.count(")") > volume.count("(") else _number(volume),  # Ovid cuts (Suppl 1)
        _number(reference.issue),
        *_pages(reference.pages or " ".join(reference.values("C7"))),
        reference.doi,
        reference.pmid,
        reference.abstract[:_ABSTRACT_CHARACTERS],
        bool(is_notice or "errat" in kinds.lower()),
        next((name for name, pattern in _OUTLETS.items() if pattern.search(hints)), ""),
    )


def _name(author: str) -> tuple[tuple[str, ...], str]:
    """The family name and the initials. In "Anna Author", both words may be the family name."""
    first = re.split(r";|(?<= [A-Z]\.)(?=[A-Z][a-z])", author[:100])[0]  # of several in one field
    family, _, given = first.partition(",")
    parts = family.split()
    kept = [one for one in parts if not _INITIALS.fullmatch(one)]
    longest = max((len(one) for one in parts if "." not in one), default=0)
    kept = kept or [one for one in parts if len(one) == longest]  # as in "LEE JH"
    given = " ".join(one for one in parts if one not in kept) or given
    words = words_of(" ".join(kept))
    names = tuple([word for word in words if word not in _PARTICLES] or words)
    return names, "".join(words_of("".join(filter(str.isupper, given))))


def _pages(pages: str) -> tuple[int, int]:
    if _DATE.search(pages):  # a spreadsheet has made a date of 1-6
        return 0, 0
    first, last = [*re.findall(r"\d{1,18}", pages), "", ""][:2]
    whole = first[: max(len(first) - len(last), 0)] + last  # 221-8 ends on 228
    return int(first or 0), int(whole or 0)


def _number(text: str) -> int:
    found = re.search(r"\d{1,18}", text)
    return int(found[0]) if found else 0
