"""The controls whose options come with each task: `Ranker`, and choices from the task's data."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.controls.choices import most_chosen
from adaicl_backend.labeling.controls.control import Control, MisfitError
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError
from adaicl_backend.strings import folded
from adaicl_core.questions import OwnChoices, Ranking, Wording
from adaicl_core.questions.ranking import Ranked
from adaicl_core.review.words import counted
from adaicl_core.types import Item

_UNSORTED = "_"  # the editor's column for the items that are in no bucket


@dataclass(frozen=True)
class _ListedControl(Control):
    """A control whose answers are positions in a list that the task holds."""

    field: int

    def _paths(self, item: Item) -> list[tuple[str, ...]]:
        return list(getattr(item[self.field], "paths", ()))

    def _positions(self, given: Any, item: Item) -> list[int]:
        """By an option's path or its last step. Letter case counts only where it must."""
        if not isinstance(given, list):
            raise MisfitError("answer", given, "is not a list")
        numbered = list(enumerate(self._paths(item)))[::-1]
        exact = {path[-1]: at for at, path in numbered} | {_named(p): at for at, p in numbered}
        known = {folded(name): at for name, at in exact.items()} | exact
        found = []
        for name in map(_named, given):
            if (at := known.get(name, known.get(folded(name)))) is None:
                raise MisfitError("option", name, "is not one of this task's")
            found.append(at)
        return list(dict.fromkeys(found))


@dataclass(frozen=True)
class OwnChoicesControl(_ListedControl):
    """`Choices` or a `Taxonomy` with a `value` such as "$options"."""

    most: int | None
    is_nested: bool  # then a result holds whole paths

    @classmethod
    def from_tag(cls, tag: Tag, shown: Sequence[Tag]) -> Self:
        names = tag.get("name"), tag.get("toName"), tag.kind
        return cls(*names, shown.index(tag), most_chosen(tag), tag.is_nested)

    def question(self, wording: Wording, descriptions: Mapping[str, str]) -> OwnChoices:
        return OwnChoices(self.field, self.most, wording=wording)

    def values(self, answer: Sequence[int], item: Item) -> list[Json]:
        paths = [self._paths(item)[at] for at in answer]
        chosen = [list(path) if self.is_nested else path[-1] for path in paths]
        return [{self.key: chosen}] if chosen else []

    def prefill(self, answer: Sequence[int], item: Item) -> Sequence[int] | None:
        """The editor ticks every option of the chosen value, and then refuses to submit two."""
        paths = self._paths(item)
        is_single = self.kind == "choices" and self.most == 1
        return None if is_single and any(paths.count(paths[at]) > 1 for at in answer) else answer

    def cell(self, answer: Sequence[int], item: Item) -> str | list[str]:
        names = [_named(self._paths(item)[at]) for at in answer]
        return names[0] if self.most == 1 else names

    def answer(self, values: Sequence[Any], item: Item) -> tuple[int, ...] | None:
        given = self._content(values) or []
        if not self._paths(item):
            return None
        chosen = self._positions(given, item)
        if self.most and len(chosen) > self.most:
            raise MisfitError("answer", given, f"holds more than {counted(self.most, 'option')}")
        return tuple(sorted(chosen)) if chosen or self.most != 1 else None

    def values_in(self, cell: Any) -> list[Any]:
        return [{self.key: [cell] if self.most == 1 and type(cell) is not list else _split(cell)}]


@dataclass(frozen=True)
class RankerControl(_ListedControl):
    """A `Ranker` over a `List`, with buckets or without."""

    buckets: tuple[str, ...]
    default: int | None

    @classmethod
    def from_tag(cls, tag: Tag, shown: Sequence[Tag]) -> Self:
        lists = {one.get("name"): at for at, one in enumerate(shown) if one.kind == "list"}
        if (target := tag.get("toName")) not in lists:
            raise UnsupportedConfigError(f"The {tag} ranks no List tag. Name one in toName")
        buckets = [inner for inner in tag.within() if inner.kind == "bucket"]
        default = next((at for at, one in enumerate(buckets) if one.is_on("default")), None)
        names = tuple(one.get("name") for one in buckets)
        return cls(tag.get("name"), target, tag.kind, lists[target], names, default)

    @property
    def cell_keys(self) -> tuple[str, ...]:
        return ("id", "bucket") if self.buckets else ()

    def question(self, wording: Wording, descriptions: Mapping[str, str]) -> Ranking:
        return Ranking(self.field, len(self.buckets), self.default, wording=wording)

    def values(self, answer: Ranked, item: Item) -> list[Json]:
        """What the answer leaves out comes last."""
        columns, placed = self._columns(answer, item), {at for own in answer for at in own}
        rest = [path[0] for at, path in enumerate(self._paths(item)) if at not in placed]
        last = _UNSORTED if self.default is None else self.buckets[self.default]
        columns.setdefault(last if self.buckets else self.name, []).extend(rest)
        return [{self.key: columns}]

    def cell(self, answer: Ranked, item: Item) -> list[Any]:
        columns = self._columns(answer, item)
        if not self.buckets:
            return columns[self.name]
        return [{"id": one, "bucket": name} for name, ids in columns.items() for one in ids]

    def say(self, answer: Ranked, item: Item) -> str:
        columns = self._columns(answer, item)
        if not self.buckets:
            return ", ".join(columns[self.name])
        return "; ".join(f"{name}: {', '.join(ids) or 'none'}" for name, ids in columns.items())

    def answer(self, values: Sequence[Any], item: Item) -> Ranked | None:
        columns, names = self._content(values), self.buckets or (self.name,)
        if columns is None or not self._paths(item):
            return None
        if not isinstance(columns, dict) or not columns.keys() <= {*names, _UNSORTED}:
            raise MisfitError("answer", columns, f"is not a list for each of: {', '.join(names)}")
        answer = tuple(tuple(self._positions(columns.get(name, []), item)) for name in names)
        return answer if self.buckets or answer[0] else None

    def values_in(self, cell: Any) -> list[Any]:
        if isinstance(cell, dict) or not self.buckets:
            return [{self.key: cell if isinstance(cell, dict) else {self.name: _split(cell)}}]
        columns: dict[str, list[Any]] = {}
        for one in _split(cell):
            entry = one if isinstance(one, dict) else {"id": one}
            columns.setdefault(str(entry.get("bucket")), []).append(entry.get("id"))
        return [{self.key: columns}]

    def _columns(self, answer: Ranked, item: Item) -> dict[str, list[str]]:
        pairs, paths = zip(self.buckets or (self.name,), answer, strict=True), self._paths(item)
        return {name: [paths[at][0] for at in own] for name, own in pairs}


def _named(given: Any) -> str:
    steps = given if isinstance(given, list | tuple) else [given]
    return " / ".join(s if isinstance(s, str) else json.dumps(s).removesuffix(".0") for s in steps)


def _split(cell: Any) -> list[Any]:
    if isinstance(cell, str):
        return [part.strip() for part in re.split(r"[,;|\n]", cell) if part.strip()]
    return cell if isinstance(cell, list) else [cell]
