"""Compare some rows with the project that a labeller comes from, and say how they differ."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from adaicl_backend.predicting.row_labeller import RowLabeller, RowOutcome
from adaicl_backend.strings import printable
from adaicl_core.drift import Difference, DriftReference, SampledText, Survey
from adaicl_core.estimators.familiarity import LEAST_TEXTS, OUTLYING
from adaicl_core.review.words import counted, exact_percent, percent, quoted
from adaicl_core.text.unreadable import skipping_unreadable
from adaicl_core.types import Item

_SAMPLED_ROWS = 1000  # more would add little, since the project's own sample is no larger
_FEW_TEXTS, _MOST_NAMED = 50, 6
_MANY_ROWS, _LARGE_SHARE = 15, 0.15
Row = TypeVar("Row")


class DriftCheck:
    """Holds a random part of the rows, which is the same whenever the rows are."""

    def __init__(self, reference: DriftReference | None) -> None:
        self._reference, self._items = reference, dict[int, Item]()
        self._texts: dict[Item, SampledText] = {}
        self._rows = self._marked = 0  # of those that have a text

    def draw(
        self, rows: Iterable[Row], count: int, item_of: Callable[[Row], Item | None]
    ) -> list[Item]:
        """Gives the distinct texts for `surveyed`."""
        if self._reference:
            places = set(random.Random(0).sample(range(count), min(count, _SAMPLED_ROWS)))
            drawn = ((at, item_of(row)) for at, row in enumerate(rows) if at in places)
            self._items = {at: item for at, item in drawn if item}
        return list(dict.fromkeys(self._items.values()))

    def watching(self, outcomes: Iterable[RowOutcome]) -> Iterator[RowOutcome]:
        """Pass on the outcomes of all rows."""
        for at, one in enumerate(outcomes):
            self._rows += one.has_text
            self._marked += bool(one.is_unfamiliar)
            if (item := self._items.get(at)) and not one.fault:
                self._texts[item] = SampledText(item, one.labels, bool(one.is_unfamiliar))
            yield one

    def differences(self) -> list[Difference] | None:
        """None if the labeller cannot tell."""
        if not self._reference:
            return None
        found = self._reference.profile.differences(list(self._texts.values()))
        # The tests count a text once, but a few that fill much of a file change it too.
        is_filled = self._marked >= max(_MANY_ROWS, _LARGE_SHARE * self._rows)
        if is_filled or any(one.kind == "unfamiliar" for one in found):
            others = (one for one in found if one.kind != "unfamiliar")
            return [Difference("unfamiliar", "", self._marked / self._rows, OUTLYING), *others]
        return found

    def sentences(self) -> Iterator[str]:
        if (found := self.differences()) is None:
            yield (
                "This labeller cannot tell whether these texts are like its own. It was made from "
                f"fewer than {LEAST_TEXTS} texts, or by an earlier adaicl tune."
            )
            return
        if self._marked:
            share, usual = percent(self._marked / self._rows), exact_percent(OUTLYING)
            marked = counted(self._marked, "row")
            yield f"Marked {marked} as unfamiliar. That is {share}, and about {usual} is usual."
        if found:
            yield "This file differs from the project, so the project's figures do not hold for it:"
            yield from (f"  {described(one)}" for one in found[:_MOST_NAMED])
        elif len(self._texts) < _FEW_TEXTS:
            yield "This file shows no difference from the project, but has too few texts to tell."
        else:
            yield "This file does not differ clearly from the project."


def surveyed(labeller: RowLabeller, items: Sequence[Item]) -> Survey:
    """The labeller must be loaded."""
    if not (labeller.reference and items):
        return Survey()
    vectors, _ = skipping_unreadable(lambda some: list(labeller.vectors(some)), list(items))
    return labeller.reference.survey(list(vectors.values()))


def described(one: Difference) -> str:
    trait = {
        "unfamiliar": "are unfamiliar",
        "shorter": f"are shorter than {one.value} characters",
        "longer": f"are longer than {one.value} characters",
        "language": f"are in the language {quoted([one.value])}",
        "label": f"get the label {quoted([printable(one.value)])}",
    }[one.kind]
    own = percent(one.in_project)
    return f"{percent(one.in_file)} of its texts {trait}, against {own} in the project."
