"""Give PubMed's records and the rows of tables the tags of RIS.

A field that no tag holds in full is listed in a note, so that nothing is lost.
"""

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache

from adaicl_backend.bibliography.identifiers import doi_in, pmid_of
from adaicl_backend.bibliography.tagged import Fields
from adaicl_backend.strings import folded

PMID_LINK = "https://pubmed.ncbi.nlm.nih.gov/{}/"

_PUBMED_TAGS = {
    **{"TI": "TI", "AB": "AB", "FAU": "AU", "CN": "AU", "JT": "T2", "BTI": "T2", "TA": "J2"},
    **{"VI": "VL", "IP": "IS", "PG": "SP", "DP": "DA", "IS": "SN", "LA": "LA", "AD": "AD"},
    **{"MH": "KW", "OT": "KW", "PT": "M3", "PL": "CY", "PB": "PB", "PMID": "AN", "PMC": "C2"},
}
# For each tag, the columns that can fill it. The first that a table has is taken.
_COLUMNS = {
    "TI": "title|article title|primary_title|title primary|document title|ti",
    "AB": "abstract|abstract note|notes_abstract|ab",
    "AU": "authors|author|author names|author(s)|author/s|authors, primary|first_authors|au",
    "PY": "year|publication year|publication_year|published year|pub year|py",
    "DA": "publication date|date published|date|pd",
    "T2": "journal|source title|journal title|journal/book|publication title|journal_name"
    "|secondary_title|periodical full|publication|so",
    "J2": "abbreviated source title|journal iso abbreviation|journal abbreviation|ji",
    "VL": "volume|vl",
    "IS": "issue|issue number|number|is",
    "SP": "pages|page start|start page|start_page|first page|bp",
    "EP": "page end|end page|end_page|last page|ep",
    "C7": "art. no.|article number|ar",
    "DO": "doi|di",
    "SN": "issn|sn",
    "UR": "url|link",
    "LA": "language|language of original document|la",
    "PB": "publisher|pu",
    "M3": "document type|dt|publication type|item type|type_of_work",
    "AN": "eid|ut (unique wos id)|ut|accession number|accession_number",
    "KW": "author keywords|keywords|de",
    "N1": "notes",
    "TY": "type_of_reference",
    "PMID": "pmid|pubmed id|pubmed_id|medline pmid|pm",
}
_TYPES = {"conference": "CONF", "proceedings": "CONF", "chapter": "CHAP", "book": "BOOK"}
_TYPES |= {"thesis": "THES", "dissertation": "THES"}
_BETWEEN_AUTHORS = r"\n|,? and |(?<=[A-Z]\.), (?![JS]r\b|II)"
_ENDS_IN_INITIALS = re.compile(r"\w\w [A-Z][A-Z.\- ]{0,7}$")


def from_pubmed(fields: Fields) -> Fields:
    fields = tuple((tag, " ".join(value.split())) for tag, value in fields)
    values, tags = dict(reversed(fields)), dict(_PUBMED_TAGS)
    tags |= {} if "FAU" in values else {"AU": "AU"}
    tags |= {} if "AB" in values else {"OAB": "AB"}  # the publisher's
    tags |= {} if "TI" in values else {"BTI": "TI"}
    kind = "JOUR" if "BTI" not in values else "CHAP" if "TI" in values else "BOOK"
    dois = (value for tag, value in fields if tag in ("LID", "AID") and value.endswith("[doi]"))
    derived = {"PY": values.get("DP", "")[:4], "DO": doi_in(next(dois, "")), "DB": "PubMed"}
    return (
        ("TY", kind),
        *((tags[tag], value) for tag, value in fields if tag in tags),
        *((tag, value) for tag, value in derived.items() if value),
        *_note([(tag, value) for tag, value in fields if tag not in tags]),
    )


def from_table(fields: Fields) -> Fields:
    tags = column_tags(tuple(name for name, _ in fields))
    found, others = [], []
    for name, value in fields:
        tag = tags.get(name)
        if tag in ("AU", "KW", "N1"):
            found += [(tag, one) for one in _listed(tag, value)]
        elif tag == "PMID" and pmid_of(value):
            found.append(("UR", PMID_LINK.format(pmid_of(value))))
        elif tag and tag != "PMID":
            found.append((tag, re.sub(r"^(\d+)\.0$", r"\1", " ".join(value.split()))))
        if tag in (None, "PMID"):
            others.append((name, value))
    if "TY" not in tags.values():
        words = dict(found).get("M3", "").lower()
        found.insert(0, ("TY", next((t for word, t in _TYPES.items() if word in words), "JOUR")))
    return (*found, *_note(others))


def listing(heading: str, fields: Collection[tuple[str, str]]) -> str:
    """The text of a note, with a line for each field."""
    lines = [heading, *(f"{name}: {value}" for name, value in fields)]
    return "\n".join(" ".join(line.split()) for line in lines)


@lru_cache(maxsize=1024)
def column_tags(columns: tuple[str, ...]) -> dict[str, str]:
    """The tag of each column that has one. Two letters are names only in Web of Science's."""
    names = {folded(name): name for name in reversed(columns)}
    has_tags = "ti" in names or {"pt", "ut"} <= names.keys()
    usable = {key: name for key, name in names.items() if has_tags or len(key) > 2}
    found = (
        (next((usable[one] for one in own.split("|") if one in usable), None), tag)
        for tag, own in _COLUMNS.items()
    )
    return {name: tag for name, tag in found if name is not None}


def _listed(tag: str, cell: str) -> list[str]:
    """A cell's authors, keywords or notes. ASReview writes them as a list of Python's."""
    parts = [cell]
    if cell.startswith(("['", '["', "[]")):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return [str(one) for one in ast.literal_eval(cell)]
    if tag != "N1":
        parts = re.split(_BETWEEN_AUTHORS if tag == "AU" and ";" not in cell else r";|\n", cell)
    if tag == "AU" and len(parts) == 1 and _ENDS_IN_INITIALS.search(cell.partition(",")[0]):
        parts = cell.split(",")
    return [one.strip() for one in parts if one.strip()]


def _note(fields: Collection[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    if fields:
        yield "N1", listing("Other fields of the record", fields)
