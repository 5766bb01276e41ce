"""Turn a labeling config into a task for the core, or refuse it and say what to change."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from adaicl_backend.labeling.choices import ChoicesControl
from adaicl_backend.labeling.fields import VARIABLE, TextField
from adaicl_backend.labeling.tags import Tag, UnsupportedConfigError, parse_tags
from adaicl_core.tasks import SingleChoice
from adaicl_core.types import Item

_TEXTS = {"text", "hypertext"}
_WORDED = {*_TEXTS, "header"}
_SUPPORTED = {*_WORDED, "choices", "choice", "view", "style", "collapse", "panel", "filter"}
_SCOPE = "AdaICL needs one single-choice Choices tag over Text or HyperText"


@dataclass(frozen=True)
class Labeling:
    task: SingleChoice
    fields: tuple[TextField, ...]
    control: ChoicesControl

    def read_item(self, data: Any) -> tuple[Item | None, str | None]:
        """A task's item, or None if it has no text at all, and what is wrong with its data."""
        texts, notes = zip(*(field.read(data) for field in self.fields), strict=True)
        note = "; ".join(filter(None, notes)) or None
        if not any(texts):
            return None, f"{note}, so it comes last and is not pre-filled"
        return texts, note


@lru_cache(maxsize=64)  # Label Studio sends the config before every task
def parse_config(config: str) -> Labeling:
    tags = parse_tags(config)
    for tag in tags:
        _refuse_unsupported(tag)
    controls = [tag for tag in tags if tag.kind == "choices"]
    if len(controls) != 1:
        found = ", ".join(f"'{tag.get('name')}'" for tag in controls)
        fix = f"Keep only one of {found}" if controls else "Add one under Labeling Interface"
        raise UnsupportedConfigError(f"{_SCOPE}. {fix}")
    control = ChoicesControl.from_tag(controls[0])
    shown = [tag for tag in tags if tag.kind in _WORDED and VARIABLE.search(tag.value)]
    if not any(tag.kind in _TEXTS for tag in shown):
        raise UnsupportedConfigError(f"{_SCOPE}. Add a Text tag with a value such as $text")

    names, question = _wording(tags, shown)
    task = SingleChoice(control.labels, names, question or SingleChoice.question)
    fields = tuple(TextField(tag.value, is_markup=tag.kind == "hypertext") for tag in shown)
    return Labeling(task, fields, control)


def _refuse_unsupported(tag: Tag) -> None:
    if tag.kind in ("labels", "hypertextlabels"):
        problem = "marks spans. To label whole texts, replace it with a Choices tag"
    elif tag.kind not in _SUPPORTED:
        problem = f"is not supported: {_SCOPE}. Remove it"
    elif tag.get("visibleWhen"):
        problem = "is shown on a condition, which AdaICL does not support. Remove visibleWhen"
    elif tag.get("valueType").lower() == "url":
        problem = "loads its text from a URL. Import the text itself and remove valueType"
    elif tag.get("encoding").lower().startswith("base64"):
        problem = "holds base64. Import the plain text and remove encoding"
    else:
        return
    raise UnsupportedConfigError(f"The {tag} {problem}")


def _wording(tags: list[Tag], shown: list[Tag]) -> tuple[tuple[str, ...], str]:
    """Name each field, and find the question, from the fixed text around them.

    A header just above a field is its caption, and the other headers make up the question. Where
    that leaves no question, a caption that only the first field has is taken for it.
    """
    captions: dict[Tag, str] = {}
    question: list[str] = []
    pending: list[str] = []
    for tag in tags:
        if tag in shown and pending:
            captions[tag] = pending.pop()
        if tag in shown or tag.kind == "choices":
            question, pending = question + pending, []
        elif tag.kind in _WORDED and tag.value:
            pending.append(tag.value)
    question += pending
    if not question and list(captions) == shown[:1]:
        question.append(captions.pop(shown[0]))
    names = tuple(captions.get(tag, "").rstrip(": ") or _field_name(tag) for tag in shown)
    return names, " ".join(question)


def _field_name(tag: Tag) -> str:
    return field_words(tag.get("name") or VARIABLE.findall(tag.value)[0])


def field_words(name: str) -> str:
    """Turn `reviewText`, `review_text` and `text2` into words."""
    return re.sub(r"[_\-]+|(?<=[a-z])(?=[A-Z\d])", " ", name).strip().capitalize()
