"""One record of one file, and what it says of a paper."""

import hashlib
import html
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from adaicl_backend.bibliography.conversion import from_pubmed, from_table
from adaicl_backend.bibliography.decisions import PaperScreening, choice_named
from adaicl_backend.bibliography.identifiers import doi_in, pmid_of
from adaicl_backend.bibliography.notes import screening_in
from adaicl_backend.bibliography.tagged import Fields
from adaicl_backend.strings import folded, well_formed

# The columns in which ASReview and AdaICL keep a decision. The first that a row has counts.
DECISION_COLUMNS = (
    *("asreview_label", "decision", "label_included", "final_included", "included"),
    *("included_label", "included_final", "included_flag"),
)
OUR_KEYWORD = re.compile(r"AdaICL (\w+): (.*)")  # of an export, as in "AdaICL label: include"
_MARKUP = re.compile(r"</?(?:i|b|u|em|strong|su[bp]|inf|scp|p|br|h\d|jats:\w+) ?/?>", re.IGNORECASE)
_NO_VALUE = re.compile(r"\[?(no (abstract|author|title)[\w ]{0,15}|anonymous|n/?a|nan)\.?\]?", re.I)
_DOI_LINK = re.compile(r"(doi\W*)?10\.|\S*doi\.org/", re.IGNORECASE)


@dataclass(frozen=True)
class Reference:
    """`fields` are as the file has them. All else is worked out from those."""

    format: Literal["ris", "pubmed", "table"]
    fields: Fields
    file: str = ""
    database: str = ""
    number: int = 0  # among the file's records

    @cached_property
    def key(self) -> str:
        """The same whenever that file is read, and no other record's."""
        whole = well_formed(json.dumps([self.file, self.number, self.fields], ensure_ascii=False))
        return hashlib.sha256(whole.encode()).hexdigest()[:16]

    @cached_property
    def ris(self) -> Fields:
        """The record under the tags of RIS."""
        if self.format == "ris":
            return self.fields
        return from_pubmed(self.fields) if self.format == "pubmed" else from_table(self.fields)

    def values(self, *tags: str) -> list[str]:
        """Of these tags of RIS, in their order."""
        return [value for tag in tags for value in self._by_tag.get(tag, ())]

    @cached_property
    def title(self) -> str:
        return self._first("TI", "T1", "CT", "BT")

    @cached_property
    def abstract(self) -> str:
        parts = self.values("AB") or self.values("N2")
        return " ".join(dict.fromkeys(map(_plain, parts)))

    @cached_property
    def authors(self) -> tuple[str, ...]:
        names = self.values("AU") or self.values("A1")
        return tuple(_plain(line) for name in names for line in name.splitlines())

    @cached_property
    def year(self) -> str:
        found = re.search(r"(?<!\d)(1[5-9]|20)\d\d", " ".join(self.values("PY", "Y1", "DA")))
        return found[0] if found else ""

    @property
    def journal(self) -> str:
        return self._first("JF", "T2", "JO", "JA", "J2")

    @property
    def volume(self) -> str:
        return self._first("VL")

    @property
    def issue(self) -> str:
        return self._first("IS")

    @property
    def pages(self) -> str:
        first, last = self._first("SP"), self._first("EP")
        return f"{first}-{last}" if first and last and "-" not in first else first

    @cached_property
    def doi(self) -> str:
        links = filter(_DOI_LINK.match, self.values("L3", "M3", "UR", "L2"))
        return next(filter(None, map(doi_in, [*self.values("DO", "DI"), *links])), "")

    @cached_property
    def pmid(self) -> str:
        """A bare number is one only under the tag that the record's database has for it."""
        source = " ".join(self.values("DB", "DP")).lower()
        bare = ["PM", *["C2"] * ("scopus" in source), *["C5"] * ("embase" in source)]
        if re.search("pubmed|medline|nlm", source) and "embase" not in source:
            bare += ["AN", *["ID"] * ("ovid" in source and not self.values("AN"))]
        lines = (one for value in self.values("AN", "C3", "UR", "N1") for one in value.splitlines())
        named = (one for one in lines if not one.strip()[:1].isdecimal())
        return next(filter(None, map(pmid_of, [*self.values(*bare), *named])), "")

    @cached_property
    def screening(self) -> PaperScreening:
        cells = {folded(n): cell for n, cell in self.fields} if self.format == "table" else {}
        names = [*["label"] * (cells.get("source") == "human"), *DECISION_COLUMNS]  # our export's
        final = next((choice_named(cells[name]) for name in names if name in cells), None)
        return screening_in(self.values("N1", "RN"), final)

    def marked(self, kind: str) -> str | None:
        """The value of our own export's keyword of this kind."""
        lines = (line for value in self.values("KW") for line in value.splitlines())
        return next((m[2] for m in map(OUR_KEYWORD.match, lines) if m and m[1] == kind), None)

    @cached_property
    def _by_tag(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for tag, value in self.ris:
            if value and not _NO_VALUE.fullmatch(value):
                found[tag].append(value)
        return found

    def _first(self, *tags: str) -> str:
        return _plain(next(iter(self.values(*tags)), ""))


def _plain(value: str) -> str:
    return " ".join(_MARKUP.sub("", html.unescape(value)).split())
