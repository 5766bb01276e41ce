"""Find a paper by its DOI, its PMID or its title, or by another record of it."""

from collections import defaultdict
from collections.abc import Sequence

from adaicl_backend.bibliography.comparing import Comparison
from adaicl_backend.bibliography.identifiers import doi_in, pmid_of
from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.bibliography.titles import title_words
from adaicl_backend.bibliography.traits import traits_of


class PaperIndex:
    """Answers are positions among the papers."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        self._papers, self._by_key = papers, defaultdict[str, dict[int, None]](dict)
        for at, paper in enumerate(papers):
            for key in (key for one in paper.references for key in _keys(one)):
                self._by_key[key][at] = None

    def find(self, text: str) -> list[int]:
        """A title may differ in capitals, accents and punctuation."""
        keys = _title_key(text), doi_in(text), pmid_of(text)
        return next((list(self._by_key[key]) for key in keys if key in self._by_key), [])

    def matching(self, reference: Reference) -> list[int]:
        """The papers that the record would be merged with, or that hold it already."""
        near = {
            at: self._papers[at].references
            for key in _keys(reference)
            for at in self._by_key.get(key, ())
        }
        own = traits_of(reference)
        others = {at: list(map(traits_of, references)) for at, references in near.items()}
        if equal := [at for at, traits in others.items() if own in traits]:
            return equal
        return [
            at for at, traits in others.items() if any(Comparison(own, one).proof for one in traits)
        ]


def _keys(reference: Reference) -> list[str]:
    return list(filter(None, (reference.doi, reference.pmid, _title_key(reference.title))))


def _title_key(title: str) -> str:
    words = "".join(title_words(title))
    return words and f"title {words}"
