"""`Pairwise`: which of two objects is better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.controls.control import Control, MisfitError
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError
from adaicl_backend.strings import folded
from adaicl_core.questions import Pairwise, Wording
from adaicl_core.types import Item

_SIDES = ("left", "right")


@dataclass(frozen=True)
class PairwiseControl(Control):
    """The answers are "left" and "right": the first object of its `toName`, and the second."""

    objects: tuple[str, ...]
    fields: tuple[int, int]

    key = "selected"
    label_names = _SIDES

    @classmethod
    def from_tag(cls, tag: Tag, shown: Sequence[Tag]) -> Self:
        places = {one.get("name"): at for at, one in enumerate(shown)}
        objects = tuple(tag.get("toName").split(","))
        if len(set(objects) & places.keys()) != 2 or len(objects) != 2:
            raise UnsupportedConfigError(f'The {tag} needs two texts, as in toName="first,second"')
        name = tag.get("name")  # the editor points a result at the control itself
        return cls(name, name, tag.kind, objects, (places[objects[0]], places[objects[1]]))

    def question(self, wording: Wording, descriptions: Mapping[str, str]) -> Pairwise:
        return Pairwise(fields=self.fields, wording=wording)

    def values(self, answer: int, item: Item) -> list[Json]:
        return [{self.key: _SIDES[answer]}]

    def cell(self, answer: int, item: Item) -> str:
        return _SIDES[answer]

    def answer(self, values: Sequence[Any], item: Item) -> int | None:
        if (side := self._content(values)) in (None, "none"):
            return None
        if side not in _SIDES:
            raise MisfitError("answer", side, "is neither left nor right")
        return _SIDES.index(side)

    @property
    def other_spellings(self) -> dict[str, int]:
        """A or B, or the name of the better object."""
        spellings = ("a", "b"), self.objects, _SIDES
        return {folded(one): side for own in spellings for side, one in enumerate(own)}

    def values_in(self, cell: Any) -> list[Any]:
        side = self.other_spellings.get(folded(str(cell)))
        return [{self.key: cell if side is None else _SIDES[side]}]
