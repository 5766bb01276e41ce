"""`visibleWhen`: whether the editor shows a control, given the other answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from adaicl_backend.json_type import Json
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError
from adaicl_backend.limits import CONTROLS


@dataclass(frozen=True)
class Condition:
    """One `visibleWhen` rule, about another control's choices."""

    control: str  # empty for any
    choices: frozenset[str]  # empty for any
    when_selected: bool

    def holds(self, regions: Sequence[Json]) -> bool:
        chosen = {
            name
            for region in regions
            if self.control in ("", region.get("from_name"))
            for name in _chosen(region.get("value"))
        }
        return bool(chosen & self.choices if self.choices else chosen) == self.when_selected


def conditions_of(control: Tag, named: Mapping[str, Tag]) -> tuple[Condition, ...]:
    """Its own, and those of the controls that it depends on. `named` are all the controls."""
    conditions, reached = dict[Condition, None](), [control]
    for one in reached:  # a hidden control's old answer shows nothing
        for condition in _own_conditions(one, named):
            conditions[condition] = None
            parent = named.get(condition.control) if condition.when_selected else None
            if parent and parent not in reached:
                reached.append(parent)
    return tuple(conditions)


def _own_conditions(control: Tag, named: Mapping[str, Tag]) -> tuple[Condition, ...]:
    """Those on the control and on the views around it."""
    conditions = []
    for tag in (*control.above(), control):
        when, name = tag.get("visibleWhen").lower(), tag.get("whenTagName")
        if when == "region-selected":
            raise UnsupportedConfigError(f"The {control} belongs to a region. Remove visibleWhen")
        if when in ("choice-selected", "choice-unselected"):
            wanted = set(filter(None, tag.get("whenChoiceValue").split(","))) if name else set()
            aliases = _aliases(named[name]) if name in named else {}
            stored = {aliases[value] for value in wanted & aliases.keys()}
            conditions.append(Condition(name, frozenset(wanted | stored), "un" not in when))
    return tuple(conditions)


@lru_cache(maxsize=CONTROLS)
def _aliases(control: Tag) -> dict[str, str]:
    return {option.value: option.get("alias") for option in control.within()}


def _chosen(value: Any) -> Iterator[str]:
    match value:
        case {"choices": list(entries)} | {"taxonomy": list(entries)}:
            for entry in entries:
                yield from map(str, entry if isinstance(entry, list) else [entry])
