"""Follow the extra param `renamed` from an old name of a label or a control to today's."""

from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

from adaicl_backend.strings import first_few, matching

Renames: TypeAlias = tuple[tuple[str, str], ...]  # each old name, with the next one

RENAME_FIX = 'If you renamed it, add it to the extra param {"renamed": {"OLD": "NEW"}}'
_NAMES_LISTED = 12
# The keys of a result that lead to a name.
_NAMED = {"from_name", "value", "choices", "taxonomy"} | {
    f"{kind}labels" for kind in ("", "hypertext", "paragraph")
}


def followed(name: str, renames: Renames, in_use: Collection[str]) -> str:
    """The first name along the chain of renames that is in use, or else the last."""
    steps = dict(renames)
    while name not in in_use and (old := matching(name, steps)):
        name = steps.pop(old)  # so that a circle ends
    return name


def todays_label(name: str, renames: Renames, labels: Collection[str]) -> str | None:
    """The one of `labels` that is meant. In a taxonomy, each step may have been renamed."""
    steps = {*labels, *(step for label in labels for step in label.split(" / "))}
    by_step = " / ".join(followed(step, renames, steps) for step in name.split(" / "))
    spellings = name, followed(name, renames, labels), by_step
    return next(filter(None, (matching(one, labels) for one in spellings)), None)


def with_todays_names(part: Any, names: Mapping[str, str]) -> Any:
    """`part` is an annotation's regions, or a part of them."""
    if isinstance(part, dict):
        return part | {key: with_todays_names(part[key], names) for key in _NAMED & part.keys()}
    if isinstance(part, list):
        return [with_todays_names(one, names) for one in part]
    return names.get(part, part) if isinstance(part, str) else part


def unknown_name(what: str, name: str, known: Collection[str]) -> str:
    """The message for a name that the config lacks. Label Studio's dialog may cut its end."""
    listed = first_few([f"'{one}'" for one in known], _NAMES_LISTED)
    use = f"Or use one of: {listed}" if known else "This form has none"
    return f"There is no {what} '{name}'. {RENAME_FIX}. {use}"
