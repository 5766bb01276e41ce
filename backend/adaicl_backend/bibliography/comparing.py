"""Judge whether two records are of the same paper. A missing detail never counts as agreement."""

from enum import IntEnum
from functools import cached_property

from rapidfuzz.distance import LCSseq, Levenshtein

from adaicl_backend.bibliography.titles import (
    Likeness,
    abstract_words,
    is_telling,
    likeness,
    same_abstract,
)
from adaicl_backend.bibliography.traits import MEETING, Traits

_ARTICLE_PAGES = range(2, 60)  # from the first to the last. Abstracts share theirs with others.
_FRONT_PAGES, _HEADING_WORDS, _LONG_NAME = 10, 8, 5


class Proof(IntEnum):
    """What shows two records to be one paper, from the weakest to the strongest."""

    NONE = 0
    TITLE = 1
    PLACE = 2
    ID = 3


class RecordPair:
    """Of two records. Each detail is True if it agrees, False if not, and None if one lacks it."""

    def __init__(self, a: Traits, b: Traits) -> None:
        self._a, self._b = a, b
        self._titles, self._author = likeness(a.title, b.title), _same_author(a.names, b.names)
        self._doi, self._pmid = _same(a.doi, b.doi), _same(a.pmid, b.pmid)
        self._year, self._volume = _same(a.year, b.year), _same(a.volume, b.volume)
        self._page = _same_page(a, b)
        # Databases often differ on the issue. It matters for a heading that every issue has.
        is_heading = min(len(a.title), len(b.title)) <= _HEADING_WORDS
        self._issue = _same(a.issue, b.issue) if is_heading else None

    @cached_property
    def proof(self) -> Proof:
        if not self._is_close or self.conflicts:
            return Proof.NONE
        if self._is_proved_by_id():
            return Proof.ID
        if self._is_proved_by_place():
            return Proof.PLACE
        return Proof.NONE if self._gaps() else Proof.TITLE

    @property
    def doubt(self) -> str | None:
        """Why records that look alike were not merged. It is None if they are plainly two."""
        if not self._is_close or self.proof:
            return None
        is_free = not (self._has_id or self._is_placed)
        if is_free and len(self.conflicts) > (self._titles == Likeness.EQUAL):
            return None
        listed = ", and ".join(self.conflicts or self._gaps())
        return f"{listed[0].upper()}{listed[1:]}."

    @cached_property
    def conflicts(self) -> list[str]:
        """What the two say that cannot both be true of one paper."""
        a, b, is_free = self._a, self._b, not (self._has_id or self._is_placed)
        # A paper can be online in one year and in print in the next.
        are_years_apart = is_free or (not self._has_id and abs(a.year - b.year) > 1)
        found = {
            "only one is an erratum, a comment or a reply": a.is_notice != b.is_notice,
            "the titles differ in a number or a small word": self._titles == Likeness.NUMBERED,
            "the titles differ in a sign": len(a.signs) == len(b.signs) and a.signs != b.signs,
            "the DOIs differ": self._doi is False and not self._pmid,
            "the PMIDs differ": self._pmid is False,
            "the years differ": self._year is False and are_years_apart,
            "the volumes differ": is_free and self._volume is False,
            "the issues differ": is_free and self._volume and self._issue is False,
            "the pages differ": is_free and self._page is False,
            "the journals differ": is_free and not self._volume and self._journal is False,
        }
        return [reason for reason, holds in found.items() if holds]

    @property
    def is_contradicted(self) -> bool:
        """Whether a third record that fits both is too little to make them one."""
        if self.conflicts or self.proof:
            return not self.proof
        is_unlike = self._has_other_author or self._abstract is False
        return is_unlike or (self._titles == Likeness.REWORDED and not self._abstract)

    def _is_proved_by_id(self) -> bool:
        """An id can be mistyped, and the abstracts of a supplement can share a DOI."""
        if not self._has_id:
            return False
        if self._titles == Likeness.EQUAL and (self._is_telling or self._pmid):
            return True
        if False in (self._author, self._page):
            return False
        if not (self._a.title and self._b.title):
            return bool(self._pmid or self._author)
        if self._titles >= (Likeness.REWORDED if self._pmid else Likeness.VARIANT):
            return not self._has_meeting or self._abstract is not False
        return bool(
            self._author and (self._is_article or (self._abstract and not self._has_meeting))
        )

    def _is_proved_by_place(self) -> bool:
        if not self._is_placed:
            return False
        if self._titles == Likeness.EQUAL:
            return self._is_telling or bool(self._author and (self._is_article or self._issue))
        if self._is_article:
            return self._titles >= (Likeness.REWORDED if self._author else Likeness.VARIANT)
        is_on_one_page = self._author and (self._a.page > 1 or self._issue)
        return bool(
            self._titles == Likeness.VARIANT and is_on_one_page and self._abstract is not False
        )

    def _gaps(self) -> list[str]:
        """What keeps the title, the year and the first author from being enough."""
        a, b = self._a, self._b
        if self._titles != Likeness.EQUAL:
            return ["the titles differ" if a.title and b.title else "a title is missing"]
        abstract = self._abstract
        # Not every database marks a supplement, but its abstracts are short.
        may_be_unmarked = self._volume and all(
            one.outlet or one.last_page <= one.page + 1 for one in (a, b)
        )
        found = {
            "the first authors differ": self._has_other_author,
            "the abstracts differ": abstract is False,
            "the pages differ": self._page is False,
            f"only one is {a.outlet or b.outlet}": a.outlet != b.outlet and not may_be_unmarked,
            "the journals differ": self._journal is False and not abstract,
            "an author is missing": self._author is None and not abstract,
            "a year is missing": self._year is None and not abstract,
            "many papers have such a title": not (self._is_telling or abstract),
            "the years differ": self._year is False,
        }
        return [reason for reason, holds in found.items() if holds]

    @cached_property
    def _is_close(self) -> bool:
        """Whether there is any reason to think that they are one."""
        if self._has_id:
            is_other_abstract = self._author is False and (self._page is False or self._has_meeting)
            return bool(self._pmid or self._titles == Likeness.EQUAL or not is_other_abstract)
        if self._titles == Likeness.OTHER:  # it may be a translation
            return bool(self._author and self._is_article)
        if self._author:
            return self._titles >= Likeness.VARIANT or self._is_placed
        if self._is_placed:
            return self._titles >= Likeness.VARIANT and (self._is_telling or self._author is None)
        return self._titles == Likeness.EQUAL and self._is_telling

    @property
    def _has_id(self) -> bool:
        return bool(self._pmid or self._doi)

    @property
    def _has_other_author(self) -> bool:
        """Databases often differ on initials, so an equal abstract outweighs those."""
        a, b = set(self._a.initials), set(self._b.initials)
        return self._author is False or bool(a and b and not a & b and not self._abstract)

    @property
    def _has_meeting(self) -> bool:
        return MEETING in (self._a.outlet, self._b.outlet)

    @property
    def _is_placed(self) -> bool:
        """Both begin on the same page. An editor's column does so in every issue."""
        a, b = self._a, self._b
        if not self._page:
            return False
        if self._issue is False and a.page <= _FRONT_PAGES:
            return self._is_article
        has_range = a.last_page == b.last_page > a.page > 1
        is_one_source = self._journal or (has_range and self._journal is None)
        return bool(self._volume or (self._year and is_one_source))

    @property
    def _is_article(self) -> bool:
        """Both fill the same several pages of a volume, which leaves no room for a second."""
        a, b = self._a, self._b
        has_range = a.last_page == b.last_page and a.last_page - a.page in _ARTICLE_PAGES
        return bool(
            has_range and a.page > 1 and self._page and self._volume and not self._has_meeting
        )

    @property
    def _abstract(self) -> bool | None:
        return same_abstract(abstract_words(self._a.abstract), abstract_words(self._b.abstract))

    @property
    def _is_telling(self) -> bool:
        return is_telling(self._a.title)

    @property
    def _journal(self) -> bool | None:
        return _same_journal(self._a.journal, self._b.journal)


def _same(a: object, b: object) -> bool | None:
    return a == b if a and b else None


def _same_page(a: Traits, b: Traits) -> bool | None:
    """A paper begins on page 1 until it is in print, or if it has a number in place of pages."""
    low, high = sorted((a, b), key=lambda one: one.page)
    is_unpaged = low.page == 1 < high.page and not (low.volume and high.last_page)
    return None if is_unpaged else _same(a.page, b.page)


def _same_author(a: tuple[str, ...], b: tuple[str, ...]) -> bool | None:
    """A database may keep only part of a double name, or spell ü as ue."""
    if not (a and b):
        return None
    few, many = sorted((a, b), key=len)
    return "".join(a) == "".join(b) or all(any(_same_name(x, y) for y in many) for x in few)


def _same_name(a: str, b: str) -> bool:
    """Zhang is not Zheng, but a letter more or less is a slip."""
    may_differ = max(len(a), len(b)) >= _LONG_NAME + 2 * (len(a) == len(b))
    return Levenshtein.distance(a, b, score_cutoff=1) <= may_differ


def _same_journal(a: tuple[str, ...], b: tuple[str, ...]) -> bool | None:
    """Either may be abbreviated, word by word or to its initials."""
    if not (a and b):
        return None
    if len(a) == len(b):
        return all(map(_abbreviates, a, b))
    few, many = sorted((a, b), key=len)
    initials, short = "".join(word[0] for word in many), "".join(few)
    return (
        len(few) == 1
        and few[0] != many[0]
        and _abbreviates(initials, short)
        and _abbreviates(short, "".join(many))
    )


def _abbreviates(a: str, b: str) -> bool:
    return a[0] == b[0] and LCSseq.similarity(a, b) == min(len(a), len(b))
