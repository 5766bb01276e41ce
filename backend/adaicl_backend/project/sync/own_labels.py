"""Notice labels in the tasks' own data, which count only once the user says who made them."""

import json
import re
import shlex
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from adaicl_backend.labeling import Form, Labeling, MisfitError
from adaicl_backend.labeling.opinions import parser_for
from adaicl_backend.project.sync.annotations import Answers
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.strings import folded, matching
from adaicl_core.review.words import counted
from adaicl_core.text.label_parser import LabelParser
from adaicl_core.types import Item

_JUDGED = 20  # values of a column
_MODEL_WORDS = re.compile(
    r"gpt|llm|claude|gemini|llama|mistral|qwen|deepseek|copilot|openai|chatbot|predict|zero ?shot"
    r"|\b(ai|ml|auto|automatic|bot|machine|model|preds?|bert|suggested|suggestion|synthetic)\b"
)
# The status asks every few seconds. An entry goes when its listing does.
_FOUND = WeakKeyDictionary[Texts, dict[str, set[int]]]()


class LabelField(NamedTuple):
    """A field that looks like labels."""

    name: str
    tasks: int  # the open ones that have a value in it
    hint: str


def label_field(
    project_id: int, form: Form, answers: Answers, settled: Collection[str] = ()
) -> LabelField | None:
    """The likeliest, less the fields of which the user has `settled` who made them."""
    if answers.texts not in _FOUND:
        _FOUND[answers.texts] = dict(_label_fields(form, answers.texts))
    for name, tasks in _FOUND[answers.texts].items():
        if not matching(name, settled) and (waiting := len(tasks - answers.replies.submitted)):
            return LabelField(name, waiting, _hint(project_id, form, name, waiting))
    return None


def _hint(project_id: int, form: Form, name: str, waiting: int) -> str:
    said = [f"The field '{name}' has a label for {counted(waiting, 'open task')}, and is not used."]
    if form.driver.class_names:
        param = json.dumps({"opinions": [name]}, ensure_ascii=False)
        said.append(f"If a model made these labels, add the extra param {param}.")
    if not names_model(name):
        command = f"adaicl import {project_id} --label-column {shlex.quote(name)}"
        said.append(f"Only if people made these labels, import them with `{command}`.")
    return " ".join(said)


def names_model(name: str) -> bool:
    """Whether the name of a column or a file suggests that a model made its labels."""
    words = re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name)
    return bool(_MODEL_WORDS.search(words.lower()))


def _label_fields(form: Form, texts: Texts) -> Iterator[tuple[str, set[int]]]:
    """Each with the tasks that have a value in it."""
    rows = {t: row for t, row in texts.data.items() if isinstance(row, dict) and texts.item_of[t]}
    shown, labeling = {path for field in form.fields for path in field.paths}, form.driver
    usual = {"label", "labels", folded(labeling.control.name)}
    names = dict.fromkeys(name for row in rows.values() for name in row if name not in shown)
    parser = parser_for(labeling) if labeling.class_names else None
    for name in sorted(names, key=lambda one: folded(one) not in usual):
        filled = [task for task, row in rows.items() if row.get(name) not in (None, "")]
        cells = [(rows[task][name], texts.item_of[task] or ()) for task in islice(filled, _JUDGED)]
        # Under another name, only words are telling: any flag or count would fit a number.
        is_telling = parser and (names_model(name) or all(_is_word(cell) for cell, _ in cells))
        fitting = (_fits(labeling, parser, *cell) for cell in cells)
        if (folded(name) in usual or is_telling) and 2 * sum(fitting) > len(cells):
            yield name, set(filled)


def _is_word(cell: Any) -> bool:
    return isinstance(cell, str) and any(map(str.isalpha, cell))


def _fits(labeling: Labeling, parser: LabelParser | None, cell: Any, item: Item) -> bool:
    try:
        return labeling.control.answer(labeling.control.values_in(cell), item) is not None
    except MisfitError:
        return parser is not None and parser(cell) is not None
