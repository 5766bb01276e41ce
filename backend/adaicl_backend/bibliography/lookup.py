"""Find a paper by its DOI, its PMID or its title, or by another record of it."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from adaicl_backend.bibliography.comparing import RecordPair
from adaicl_backend.bibliography.identifiers import doi_in, pmid_of
from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.bibliography.titles import title_words
from adaicl_backend.bibliography.traits import traits_of


class PaperIndex:
    """Answers are positions among the papers."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        self._traits = cache(lambda at: list(map(traits_of, papers[at].references)))
        self._by_key = defaultdict[str, dict[int, None]](dict)
        for at, paper in enumerate(papers):
            for key in (key for one in paper.references for key in _keys(one)):
                self._by_key[key][at] = None

    def find(self, text: str) -> list[int]:
        """A title may differ in capitals, accents and punctuation."""
        keys = _title_key(text), doi_in(text), pmid_of(text)
        return next((list(self._by_key[key]) for key in keys if key in self._by_key), [])

    def matching(self, reference: Reference) -> list[int]:
        """The papers that hold such a record, or else those that it would be merged with."""
        near = {at for key in _keys(reference) for at in self._by_key.get(key, ())}
        own = traits_of(reference)
        if equal := [at for at in near if own in self._traits(at)]:
            return sorted(equal)
        compared = {at: [RecordPair(own, one) for one in self._traits(at)] for at in near}
        return sorted(
            at
            for at, found in compared.items()
            if any(one.proof for one in found) and not any(one.conflicts for one in found)
        )


def _keys(reference: Reference) -> list[str]:
    return list(filter(None, (reference.doi, reference.pmid, _title_key(reference.title))))


def _title_key(title: str) -> str:
    words = "".join(title_words(title))
    return words and f"title {words}"
