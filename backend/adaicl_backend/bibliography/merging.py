"""Gather records into papers, and list the pairs that only a person can judge."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from adaicl_backend.bibliography.comparing import RecordPair
from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.bibliography.traits import Traits, traits_of

_NEIGHBOURS = 12  # that a record is compared with, among those that share a key
_TITLES_A_DOI = 4  # more than one paper has spellings
_END = 24  # characters of a title


class DoubtfulPair(NamedTuple):
    """Two papers, by their positions, that may be one."""

    first: int
    second: int
    reason: str


class Merged(NamedTuple):
    """The papers are in the order of their first records."""

    papers: list[Paper]
    doubtful: list[DoubtfulPair]


def merge(references: Sequence[Reference], known: Sequence[Paper] = ()) -> Merged:
    """The `known` papers come first in the result. They may gain records, and stay apart."""
    papers = [*known, *(Paper((one,)) for one in _new(references, known))]
    owners = [at for at, paper in enumerate(papers) for _ in paper.references]
    traits = _without_shared_dois([traits_of(one) for paper in papers for one in paper.references])
    groups = _Groups(owners, traits, len(known))
    proved, doubts = [], []
    for a, b in sorted(_candidates(traits)):
        comparison = RecordPair(traits[a], traits[b])
        if comparison.proof:
            proved.append((-comparison.proof, a, b))
        elif reason := comparison.doubt:
            doubts.append((a, b, reason))
    doubts += [(a, b, reason) for _, a, b in sorted(proved) if (reason := groups.join(a, b))]
    members = defaultdict[int, list[Reference]](list)
    for at, reference in enumerate(one for paper in papers for one in paper.references):
        members[groups.of(at)].append(reference)
    position, pairs = {group: at for at, group in enumerate(members)}, dict[tuple[int, int], str]()
    for a, b, reason in doubts:
        first, second = sorted((position[groups.of(a)], position[groups.of(b)]))
        if first != second:
            pairs.setdefault((first, second), reason)
    return Merged(
        [Paper(tuple(own)) for own in members.values()],
        [DoubtfulPair(*pair, reason) for pair, reason in sorted(pairs.items())],
    )


class _Groups:
    """Records that are taken to be one paper. A group goes by the number of its first paper."""

    def __init__(self, owners: list[int], traits: list[Traits], known: int) -> None:
        self._owners, self._known = owners, known
        self._parents = list(range(len(owners)))
        self._traits = defaultdict[int, set[Traits]](set)
        for owner, one in zip(owners, traits, strict=True):
            self._traits[owner].add(one)

    def of(self, record: int) -> int:
        group = self._owners[record]
        while self._parents[group] != group:
            group = self._parents[group]
        return group

    def join(self, a: int, b: int) -> str | None:
        """Returns why not, if they stay apart."""
        first, second = sorted((self.of(a), self.of(b)))
        if first == second:
            return None
        if second < self._known:
            return "They seem to be the same, and both are in the project."
        # A record that lacks details can match two papers, and must not tie them together.
        pairs = product(self._traits[first], self._traits[second])
        if any(RecordPair(x, y).is_contradicted for x, y in pairs):
            return "One record fits both, but their other records differ."
        self._parents[second] = first
        self._traits[first] |= self._traits.pop(second)
        return None


def _new(references: Sequence[Reference], known: Sequence[Paper]) -> Iterator[Reference]:
    had = Counter((one.file, one.fields) for paper in known for one in paper.references)
    for one in references:
        had[one.file, one.fields] -= 1
        if had[one.file, one.fields] < 0:
            yield one


def _without_shared_dois(traits: list[Traits]) -> list[Traits]:
    """All abstracts of a conference can have the DOI of their supplement."""
    titles = Counter(doi for doi, _ in {(one.doi, one.title) for one in traits})
    return [one._replace(doi="") if titles[one.doi] > _TITLES_A_DOI else one for one in traits]


def _candidates(traits: Sequence[Traits]) -> set[tuple[int, int]]:
    """The pairs that are worth comparing. Their number grows only as that of the records."""
    blocks = defaultdict[Hashable, list[int]](list)
    for at in sorted(range(len(traits)), key=traits.__getitem__):
        for key in _keys(traits[at]):
            blocks[key].append(at)
    return {
        (min(a, b), max(a, b))
        for block in blocks.values()
        for place, a in enumerate(block, 1)
        for b in block[place : place + _NEIGHBOURS]
    }


def _keys(one: Traits) -> list[Hashable]:
    title, name = "".join(one.title), "".join(one.names[:1])
    keys = [
        ("doi", one.doi),
        ("pmid", one.pmid),
        ("start", title[:_END]),
        ("end", title[-_END:]),
        ("place", one.volume, one.page),
        ("author", name, one.year),
    ]
    return [key for key in keys if all(key)]
