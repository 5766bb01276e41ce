"""The question and the labelled examples as plain text, for any language model."""

import json
from collections.abc import Sequence
from dataclasses import replace

from adaicl_backend.labeling import Labeling
from adaicl_backend.labeling.field_texts import ListText
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_core.questions import Label, Spans
from adaicl_core.questions.choice import Choice
from adaicl_core.questions.listed import Listed
from adaicl_core.types import Item

_PLACEHOLDER = "PUT THE TEXT HERE"


def prompt_file(snapshot: Snapshot) -> bytes:
    """The examples come in the order labelled, so a shorter context can keep the first."""
    task, control = snapshot.labeling.question, snapshot.labeling.control
    wording = task.wording

    def shown(item: Item) -> str:
        pairs = zip(wording.fields, map(_with_ids, item), strict=True)
        return "".join(f"{field}: {text}\n" for field, text in pairs if text)

    options = "".join(f"\n- {option}" for option in _options(snapshot.labeling))
    parts = [
        wording.instructions,
        wording.question or task.default_question,
        options and f"Options:{options}",
        "Reply with one JSON value and nothing else, as in the examples.",
        *(
            f"{shown(item)}Answer: {json.dumps(control.cell(answer, item), ensure_ascii=False)}"
            for item, answer in snapshot.study.replies.item_labels.items()
        ),
        f"{shown((_PLACEHOLDER,) * len(wording.fields))}Answer:\n",
    ]
    return "\n\n".join(filter(None, parts)).encode(errors="backslashreplace")


def _with_ids(text: str) -> str:
    """Answers name a task's own options by these."""
    if not (isinstance(text, ListText) and text):
        return text
    lines = zip(text.paths, text.split("\n"), strict=True)
    return "".join(f"\n[{' / '.join(path)}] {line}" for path, line in lines)


def _options(labeling: Labeling) -> Sequence[Label]:
    """Under the names that the answers use."""
    task, names = labeling.question, labeling.control.label_names
    if isinstance(task, Choice):
        return [replace(one, name=name) for one, name in zip(task.labels, names, strict=True)]
    if isinstance(task, Listed):  # each item has its own
        return ()
    return task.labels if isinstance(task, Spans) else task.options
