"""Tell which database or tool a file of references comes from."""

import re
from collections.abc import Collection, Sequence

from adaicl_backend.bibliography.conversion import column_tags
from adaicl_backend.bibliography.reference import DECISION_COLUMNS, Reference
from adaicl_backend.strings import folded

# One that takes in another's records comes before it.
_DATABASES = {
    "Cochrane CENTRAL": r"cochranelibrary\.com/central|cochrane central",
    "Embase": "embase",
    "Scopus": r"scopus|2-s2\.0-",
    "Web of Science": r"\bwos:|web of science",
    "PsycINFO": "psycinfo",
    "CINAHL": "cinahl",
    "MEDLINE": "medline",
    "PubMed": r"(?m)^(pubmed|nlm)$",
}
_OWN_COLUMNS = {"Journal/Book": "PubMed", "Embase Link": "Embase"}
_OWN_COLUMNS |= dict.fromkeys(("UT", "UT (Unique WOS ID)"), "Web of Science")
# Beside a title, any one of these sets of columns marks a table of references.
_SIGNS = (
    *({"pt", "au", "so"}, {"ut"}, {"ut (unique wos id)"}, {"source title"}, {"journal/book"}),
    *(
        {"eid"},
        {"key", "authors", "notes"},
        {"accession number"},
        {"publication title"},
        {"pubmed id"},
        {"asreview_label"},
        {"asreview_ranking"},
    ),
    *({"abstract", name} for name in DECISION_COLUMNS if name != "decision"),
    {"abstract", "authors", "doi"},
)


def is_reference_table(columns: Collection[str]) -> bool:
    names = set(map(folded, columns))
    return any(one <= names for one in _SIGNS) and "TI" in column_tags(tuple(columns)).values()


def database_of(references: Sequence[Reference]) -> str | None:
    """The one that all of a file's records name. A library of several searches has none."""
    columns = {name for one in references if one.format == "table" for name, _ in one.fields}
    if own := next((_OWN_COLUMNS[name] for name in _OWN_COLUMNS if name in columns), None):
        return own
    signs = ["\n".join(one.values("DB", "DP", "AN", "UR")).lower() for one in references]
    for name, pattern in _DATABASES.items():
        if all(re.search(pattern, one) for one in signs):
            return name
    named = {" ".join(one.values("DP")[:1] + one.values("DB")[:1]) for one in references}
    return named.pop() or None if len(named) == 1 else None
