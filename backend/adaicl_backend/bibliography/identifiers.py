"""DOIs and PubMed's ids, however they are spelt."""

import html
import re
from urllib.parse import unquote

_DOI = re.compile(r"(?<![\d.])10\.\d{4,9}/\S+")
_PMID = re.compile(
    r"(?:(?:medline\W*)?(?:pmid|pubmed(?:\W?id)?|medline|nlm)\W*"
    r"|\S*(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov\S*/pubmed)/(?:\?term=)?)?"
    r"0*([1-9]\d{0,8})(?:\.0)?(?:[/?]\S*)?",
    re.IGNORECASE,
)


def doi_in(text: str) -> str:
    """The first DOI in a text or a link, in small letters. It is empty if there is none."""
    found = _DOI.search(html.unescape(unquote(text)).replace("\\_", "_"))
    doi = found[0].lower().rstrip(".,;\"'}") if found else ""
    for opening, closing in ("()", "[]", "<>"):
        if doi.count(closing) > doi.count(opening):
            doi = doi.removesuffix(closing)
    return doi


def pmid_of(text: str) -> str:
    """For a text that is only a PMID, with or without its name, or a link to PubMed."""
    found = _PMID.fullmatch(text.strip())
    return found[1] if found else ""
