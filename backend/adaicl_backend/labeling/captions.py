"""Name each field, and find each control's question, from the fixed text around them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from adaicl_backend.labeling.fields import VARIABLE, WORDED
from adaicl_backend.labeling.tags import Tag

_OPTIONS = {"choice", "label"}


def captions(
    tags: Sequence[Tag], shown: Sequence[Tag], controls: Sequence[Tag]
) -> tuple[tuple[str, ...], dict[Tag, str]]:
    """A header just above a field is its caption, and one above or inside a control its question.

    The other headers go before the first control's question. Where that leaves it none, a caption
    that only the first field has is taken for it.
    """
    of_field: dict[Tag, str] = {}
    of_control: defaultdict[Tag, list[str]] = defaultdict(list)
    pending: list[str] = []
    fields, asking = set(shown), set(controls)
    for tag in tags:
        if tag in fields and pending:
            of_field[tag] = pending.pop()
        if tag in fields or tag in asking:
            of_control[tag if tag in asking else controls[0]] += pending
            pending = []
        elif tag.kind in WORDED and tag.value:
            around = next((outer for outer in tag.above() if outer in asking), None)
            if not (around and tag in _group_headings(around)):
                (of_control[around] if around else pending).append(tag.value)
    of_control[controls[-1]] += pending
    if not of_control[controls[0]] and list(of_field) == shown[:1]:
        of_control[controls[0]].append(of_field.pop(shown[0]))

    def question(control: Tag) -> str:
        asked = " ".join(of_control[control]) or control.get("label")
        if asked or len(controls) == 1:
            return asked
        return f"What is the {field_words(control.get('name')).lower()}?"

    names = tuple(of_field.get(tag, "").rstrip(": ") or _field_name(tag) for tag in shown)
    return names, {control: question(control) for control in controls}


def field_words(name: str) -> str:
    """Turn `reviewText`, `review_text` and `text2` into words."""
    return re.sub(r"[_\-]+|(?<=[a-z])(?=[A-Z\d])", " ", name).strip().capitalize()


@lru_cache(maxsize=1)
def _group_headings(control: Tag) -> set[Tag]:
    """If a header stands between two options, each that stands just above one heads a group."""
    inner = [tag for tag in control.within() if tag.kind in WORDED | _OPTIONS]
    above = [
        at
        for at, tag in enumerate(inner[:-1])
        if tag.kind in WORDED and inner[at + 1].kind in _OPTIONS
    ]
    first = next((at for at, tag in enumerate(inner) if tag.kind in _OPTIONS), len(inner))
    return {inner[at] for at in above} if any(at > first for at in above) else set()


def _field_name(tag: Tag) -> str:
    return field_words(tag.get("name") or VARIABLE.findall(tag.value)[0])
