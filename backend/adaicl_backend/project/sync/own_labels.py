"""Notice labels in the tasks' own data, which count only once they are imported."""

import re
import shlex
from collections.abc import Iterable
from itertools import filterfalse, islice
from typing import Any
from weakref import WeakKeyDictionary

from adaicl_backend.labeling import Form, Labeling, MisfitError
from adaicl_backend.project.sync.annotations import Answers
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.strings import folded
from adaicl_core.types import Item

_JUDGED = 20  # values of a column
_MODEL_WORDS = re.compile(
    r"gpt|llm|claude|gemini|llama|mistral|qwen|deepseek|copilot|openai|chatbot|predict|zero ?shot"
    r"|\b(ai|ml|auto|automatic|bot|machine|model|preds?|bert|suggested|suggestion|synthetic)\b"
)
# The status asks every few seconds. An entry goes when its listing does.
_FOUND = WeakKeyDictionary[Texts, tuple[str, set[int]]]()


def import_hint(project_id: int, form: Form, answers: Answers) -> list[str]:
    if answers.texts not in _FOUND:
        _FOUND[answers.texts] = _label_column(form, answers.texts)
    column, tasks = _FOUND[answers.texts]
    if not (waiting := len(tasks - answers.replies.submitted)):
        return []
    command = f"adaicl import {project_id} --label-column {shlex.quote(column)}"
    return [
        f"{waiting:,} open task(s) have a label in their own field '{column}', which counts for "
        f"nothing. Only if people made these labels, and no chatbot or other model, import them "
        f"with `{command}`."
    ]


def names_model(name: str) -> bool:
    """Whether the name of a column or a file suggests that a model made its labels."""
    words = re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(_MODEL_WORDS.search(words.lower()))


def _label_column(form: Form, texts: Texts) -> tuple[str, set[int]]:
    """The field that looks most like the answer, with the tasks that have a value in it."""
    rows = {t: row for t, row in texts.data.items() if isinstance(row, dict) and texts.item_of[t]}
    shown = {path for field in form.fields for path in field.paths}
    usual = {"label", "labels", folded(form.driver.control.name)}
    names = dict.fromkeys(name for row in rows.values() for name in row if name not in shown)
    for name in sorted(filterfalse(names_model, names), key=lambda one: folded(one) not in usual):
        filled = [task for task, row in rows.items() if row.get(name) not in (None, "")]
        cells = [(rows[task][name], texts.item_of[task] or ()) for task in islice(filled, _JUDGED)]
        # Under another name, only words are telling: any flag or count would fit a number.
        is_telling = form.driver.class_names and all(_is_word(cell) for cell, _ in cells)
        if filled and (folded(name) in usual or is_telling) and _mostly_fit(form.driver, cells):
            return name, set(filled)
    return "", set()


def _is_word(cell: Any) -> bool:
    return isinstance(cell, str) and any(map(str.isalpha, cell))


def _mostly_fit(labeling: Labeling, cells: Iterable[tuple[Any, Item]]) -> bool:
    control, fits = labeling.control, []
    for cell, item in cells:
        try:
            fits.append(control.answer(control.values_in(cell), item) is not None)
        except MisfitError:
            fits.append(False)
    return 2 * sum(fits) > len(fits)
