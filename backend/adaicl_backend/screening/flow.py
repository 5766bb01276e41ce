"""The counts of the PRISMA 2020 flow diagram, as far as screening. They always add up."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from adaicl_backend.bibliography.paper import databases_in
from adaicl_backend.screening.decisions import KNOWN, Ruling, Stage

NO_REASON = "No reason given"
_ADDED = "Added in Label Studio"


class SourceCounts(NamedTuple):
    """What one database gave."""

    name: str
    records: int
    papers: int
    unique: int  # papers that no other source has
    included: int


class Flow(NamedTuple):
    """The first three count records, and the others papers."""

    sources: list[SourceCounts]
    duplicates: int
    deleted: int
    unscreened: int
    excluded: dict[str, int]  # by reason, the commonest first
    undecided: dict[str, int]  # by why
    included: int
    known: int  # of the included ones

    @property
    def identified(self) -> int:
        return sum(one.records for one in self.sources)

    @property
    def screened(self) -> int:
        return sum(self.excluded.values()) + sum(self.undecided.values()) + self.included


def records_by_source(data: Iterable[Any]) -> Counter[str]:
    return Counter(name for one in data for name in _sources(one))


def flow(
    data: Mapping[int, Any], rulings: Mapping[int, Ruling], identified: Mapping[str, int]
) -> Flow:
    """`data` is each task's, and `identified` the records that the project ever got."""
    kept = {task: one for task, one in rulings.items() if one.stage is Stage.INCLUDED}
    present, papers, unique = Counter[str](), Counter[str](), Counter[str]()
    for sources, count in Counter(tuple(_sources(own)) for own in data.values()).items():
        present.update(sources * count)
        papers.update(names := dict.fromkeys(sources, count))
        unique.update(names if len(names) == 1 else {})
    records = Counter(identified) | present
    included = Counter(name for task in kept for name in set(_sources(data[task])))
    excluded, undecided = Counter[str](), Counter[str]()
    for one in rulings.values():
        if one.stage is Stage.EXCLUDED:
            excluded[one.reason or NO_REASON] += 1
        elif one.stage is not Stage.INCLUDED:
            undecided[f"Labelled “{one.label}”" if one.label else one.stage.capitalize()] += 1
    return Flow(
        [
            SourceCounts(n, count, papers[n], unique[n], included[n])
            for n, count in records.most_common()
        ],
        duplicates=present.total() - len(data),
        deleted=records.total() - present.total(),
        unscreened=len(data) - len(rulings),
        excluded=dict(sorted(excluded.most_common(), key=lambda one: one[0] == NO_REASON)),
        undecided=dict(undecided.most_common()),
        included=len(kept),
        known=sum(any(vote.screener == KNOWN for vote in one.votes) for one in kept.values()),
    )


def _sources(data: Any) -> list[str]:
    """One for each of a task's records."""
    return databases_in(data) or [_ADDED]
