"""DOIs and PubMed's ids, however they are spelt."""

import html
import re
from urllib.parse import unquote

from adaicl_backend.strings import folded

_LINK_CHARACTERS = 300
_DOI = re.compile(r"(?<![\d.])10\.\d{4,9} ?/ ?\S+")
_DASHES = dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-")  # which a word processor puts in
_AFTER_DOI = re.compile(r"(?:/(?:full|abstract|e?pdf|meta)|/|\[doi\])?(?:[?&]\w+=.*|#\w.*)?$")
_PMID = re.compile(
    r"(?:(?:(?:medline|pubmed|extra)\W*)?(?:pmid|pubmed(?:\W?id)?|medline|nlm)\W*"
    r"|\S*(?:pubmed[.-](?:ncbi[^\s/]*|gov)|ncbi[^\s/]*(?:/m)?/pubmed)/(?:\?term=)?)?"
    r"0*([1-9]\d{0,8})(?:\.0)?(?:[/?#]\S*|\.| ?\[[^]]*\]|[;,.]? PMCID.*)?",
    re.IGNORECASE,
)


def doi_in(text: str) -> str:
    """The first DOI in a text or a link, in small letters. It is empty if there is none."""
    found = _DOI.search(folded(html.unescape(unquote(text))).translate(_DASHES).replace("\\_", "_"))
    doi = found[0].replace(" ", "").rstrip(".,;\"'}") if found else ""
    for opening, closing in ("()", "[]", "<>"):
        if doi.count(closing) > doi.count(opening):
            doi = doi.removesuffix(closing)
    return _AFTER_DOI.sub("", doi)


def pmid_of(text: str) -> str:
    """For a text that is only a PMID, with or without its name, or a link to PubMed."""
    found = _PMID.fullmatch(text.strip()[:_LINK_CHARACTERS])
    return found[1] if found else ""
