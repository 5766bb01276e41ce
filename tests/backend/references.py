"""Small references for tests."""

from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.bibliography.tagged import ris_text

TITLE = "Brisk walking for depression in older men: a randomised trial"
ABSTRACT = (
    "We randomised 60 older men with depression to brisk walking or usual care. Symptom scores "
    "fell after 12 weeks, and the effect lasted for a year."
)
_USUAL = {"TY": "JOUR", "AU": "Author, A.", "TI": TITLE, "AB": ABSTRACT, "PY": "2020"}
IN_PRINT = {"T2": "Journal of Walking", "VL": "12", "SP": "101", "EP": "109"}


def reference(**tags):
    """A tag that is None is left out, and a list repeats it."""
    listed = ((t, v if isinstance(v, list) else [v]) for t, v in (_USUAL | tags).items() if v)
    return Reference("ris", tuple((tag, one) for tag, values in listed for one in values))


def saved(path, *references, encoding="utf-8"):
    path.write_bytes("".join(ris_text(one.fields) for one in references).encode(encoding))
    return path
