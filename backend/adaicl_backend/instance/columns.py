"""Guess which of a table's columns hold texts, and which hold labels."""

from contextlib import suppress
from dataclasses import dataclass
from statistics import mean

from adaicl_backend.errors import AdaICLError
from adaicl_backend.instance.table import FileTable
from adaicl_backend.project.sync.own_labels import names_model
from adaicl_backend.strings import folded
from adaicl_backend.tables.conventions import spelled
from adaicl_backend.tables.labelled import label_names
from adaicl_core.text.label_parser import LabelParser

_JUDGED_ROWS = 2000
_MOST_LABELS, _LONGEST_LABEL = 40, 60
_LEAST_WORDS, _LEAST_CHARACTERS = 3, 25  # on average; some scripts have no spaces
_USUAL_NAMES = {"label_included", "class", "gold", "annotation", "decision"}


@dataclass(frozen=True)
class LabelColumn:
    """A column that could hold answers."""

    name: str
    values: list[str]  # its different labels, if they are few
    is_likely: bool  # so that the user must say who made it


def text_columns(table: FileTable) -> list[str]:
    """Those with long values that mostly differ."""

    def is_text(name: str) -> bool:
        cells = (row.get(name) for row in table.rows[:_JUDGED_ROWS])
        texts = [cell for cell in cells if isinstance(cell, str) and cell.strip()]
        if len(set(texts)) <= min(_MOST_LABELS, len(texts) // 4):
            return False
        has_words = mean(len(text.split()) for text in texts) >= _LEAST_WORDS
        is_ascii = all(text.isascii() for text in texts)  # long with no spaces: a link or an id
        return has_words or (not is_ascii and mean(map(len, texts)) >= _LEAST_CHARACTERS)

    if len(table.columns) == 1:
        return table.columns
    found = (name for name in table.columns if folded(name) == "text" or is_text(name))
    return [name for name in found if not names_model(name)]


def label_columns(table: FileTable, text: list[str], answers: list[str]) -> list[LabelColumn]:
    """`answers` are the labels and the control's name, as far as they are known."""
    known, found = set(map(folded, answers)), []
    for name in table.file.answerable():
        cells = [cell for row in table.rows if (cell := spelled(row.get(name)))]
        if name not in table.columns:  # a control that the tasks' annotations answer
            found.append(LabelColumn(name, _values(table, name), is_likely=True))
        elif cells and name not in text:
            is_likely, different = _is_likely(name, cells[:_JUDGED_ROWS], known), set(cells)
            is_few = len(different) <= min(_MOST_LABELS, len(cells) - 1)
            if is_likely or (is_few and max(map(len, different)) <= _LONGEST_LABEL):
                found.append(LabelColumn(name, _values(table, name), is_likely))
    return found


def _is_likely(name: str, cells: list[str], known: set[str]) -> bool:
    """Any flag or count would fit labels that are numbers, so only words are telling."""
    if folded(name) in {"label", "labels", *known}:
        return True
    is_named_so = folded(name) in _USUAL_NAMES or names_model(name)
    if not known:
        return is_named_so
    if is_named_so:  # a chatbot puts words around a label
        parser = LabelParser(sorted(known), allows_several=True)
        return 2 * sum(parser(cell) is not None for cell in cells) > len(cells)
    return 2 * sum(folded(cell) in known and not cell.isdecimal() for cell in cells) > len(cells)


def _values(table: FileTable, name: str) -> list[str]:
    with suppress(AdaICLError):
        names = label_names(table.name, table.file.rows([name], None, []))
        return names if all(len(one) <= _LONGEST_LABEL for one in names) else []
    return []
