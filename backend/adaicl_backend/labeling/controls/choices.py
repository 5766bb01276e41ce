"""`Choices` and `Taxonomy`. A label is a path, which in `Choices` has one step."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeAlias

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.controls.control import (
    Control,
    MisfitError,
    label_words,
    without_full_stop,
)
from adaicl_backend.labeling.controls.joined import joined_names
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError
from adaicl_backend.strings import first_few, folded
from adaicl_core.questions import Label, MultiChoice, Question, SingleChoice, Wording
from adaicl_core.types import Answer, Item

Path: TypeAlias = tuple[str, ...]

_LABELS_NAMED = 20  # in a message


@dataclass(frozen=True)
class ChoicesControl(Control):
    """A control whose labels are listed in the config."""

    paths: tuple[Path, ...]
    stored: tuple[Path, ...]  # results carry a choice's alias where it has one
    most: int | None = 1  # labels in one answer
    hints: Mapping[Path, str] = field(default_factory=dict, compare=False)

    @classmethod
    def from_tag(cls, tag: Tag, shown: Sequence[Tag]) -> Self:
        choices = [inner for inner in tag.within() if inner.kind == "choice"]
        lines = [[*(up for up in one.above() if up.kind == "choice"), one] for one in choices]
        if tag.kind == "taxonomy" and tag.is_on("leafsOnly"):
            groups = {group for line in lines for group in line[:-1]}
            lines = [line for line in lines if line[-1] not in groups]
        # The editor saves a choice that is listed twice as the same answer.
        by_path = {tuple(step.value for step in line): line for line in lines}
        paths, lines, most = tuple(by_path), list(by_path.values()), most_chosen(tag)
        if problem := _problem(tag, paths, 2 if most == 1 else 1):
            raise UnsupportedConfigError(f"The {tag} {problem}")
        stored = tuple(tuple(step.get("alias") or step.value for step in line) for line in lines)
        hints = {path: line[-1].get("hint") for path, line in zip(paths, lines, strict=True)}
        return cls(tag.get("name"), tag.get("toName"), tag.kind, paths, stored, most, hints)

    @property
    def label_names(self) -> Sequence[str]:
        return [" / ".join(path) for path in self.paths]

    @property
    def other_spellings(self) -> dict[str, int]:
        """Aliases and last steps, where they can mean only one label."""
        return {name: min(own) for name, own in self._loosely.items() if len(own) == 1}

    def question(self, wording: Wording, descriptions: Mapping[str, str]) -> Question:
        groups = {path[:-1] for path in self.paths}
        labels = tuple(
            Label(
                " / ".join(map(label_words, path)),
                descriptions.get(name, self.hints.get(path, "")).strip(),
                path in groups,
            )
            for path, name in zip(self.paths, self.label_names, strict=True)
        )
        if self.most == 1:
            return SingleChoice(labels, wording=wording)
        return MultiChoice(labels, self.most, wording=wording)

    def values(self, answer: Answer, item: Item) -> list[Json]:
        chosen = [self._written(label) for label in ([answer] if self.most == 1 else answer)]
        return [{self.kind: chosen}] if chosen else []

    def answer(self, values: Sequence[Any], item: Item) -> Answer | None:
        chosen = self._content(values) or []
        if not isinstance(chosen, list) or len(chosen) > (self.most or len(chosen)):
            wanted = {1: "one label", None: "a list"}.get(self.most, f"up to {self.most} labels")
            raise MisfitError("answer", chosen, f"is not {wanted}")
        labels = {self._labels.get(json.dumps(one), -1): one for one in chosen}
        if -1 in labels:
            names = first_few(self.label_names, _LABELS_NAMED)
            raise MisfitError("label", labels[-1], f"is not in the config (it has: {names})")
        return next(iter(labels), None) if self.most == 1 else tuple(sorted(labels))

    def values_in(self, cell: Any) -> list[Any]:
        is_one = self._find(cell) is not None and (
            self.kind == "taxonomy" or type(cell) is not list
        )
        if isinstance(cell, str) and not is_one:
            # If it is not all labels, the error should name the part that is none.
            parts = [cell] if self.most == 1 else re.findall(r"[^,;|#\s][^,;|#\n]*", cell)
            cell = joined_names(cell, self._loosely, self.kind == "taxonomy") or parts
        given = cell if isinstance(cell, list) and not is_one else [cell]
        found = ((one, self._find(one)) for one in given)
        return [{self.kind: [one if at is None else self._written(at) for one, at in found]}]

    def cell(self, answer: Answer, item: Item) -> Any:
        names = [" / ".join(self.paths[at]) for at in ([answer] if self.most == 1 else answer)]
        return names[0] if self.most == 1 else names

    def _written(self, label: int) -> Any:
        return self._as_value(self.stored[label])

    def _as_value(self, path: Path) -> Any:
        return list(path) if self.kind == "taxonomy" else path[0]

    @cached_property
    def _labels(self) -> dict[str, int]:
        """Imported annotations may carry the value although there is an alias."""
        return {
            json.dumps(self._as_value(path)): label
            for spelling in (self.paths, self.stored)
            for label, path in enumerate(spelling)
        }

    def _find(self, given: Any) -> int | None:
        """The label in any letter case, if that is unambiguous. A path's last step may do."""
        if (exact := self._labels.get(json.dumps(given))) is not None:
            return exact
        steps = given if isinstance(given, list) else [given]
        words = [s if isinstance(s, str) else json.dumps(s).removesuffix(".0") for s in steps]
        key = _loose(words)
        alike = self._loosely.get(key) or self._loosely.get(without_full_stop(key), set())
        alike = alike or self._loosely.get(re.sub(r"^(-?\d+)\.0+$", r"\1", key), set())
        return next(iter(alike)) if len(alike) == 1 else None

    @cached_property
    def _loosely(self) -> dict[str, set[int]]:
        whole, last = defaultdict(set), defaultdict(set)
        for spelling in (self.paths, self.stored):
            for label, path in enumerate(spelling):
                whole[_loose(path)].add(label)
                last[_loose(path[-1:])].add(label)
        return last | whole


def most_chosen(tag: Tag) -> int | None:
    """How many options one answer may hold; None for any number."""
    if tag.kind == "taxonomy":
        return (int(tag.get("maxUsages")) or None) if tag.get("maxUsages").isdecimal() else None
    return None if tag.get("choice").lower() == "multiple" else 1


def _loose(steps: Sequence[str]) -> str:
    return "/".join(folded(part) for step in steps for part in re.split("[/>]", step))


def _problem(tag: Tag, paths: Sequence[Path], fewest: int) -> str | None:
    if tag.kind == "choices" and any(len(path) > 1 for path in paths):
        return "has nested choices. List the Choice tags side by side, or use a Taxonomy"
    if len(paths) < fewest or not all(map(all, paths)):
        needed = "two Choice tags" if fewest == 2 else "one Choice tag"
        return f"needs at least {needed}, each with a value of its own"
    return None
