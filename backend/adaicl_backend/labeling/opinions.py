"""Read a column of a model's answers as a source, whether it is in tasks' data or in a file."""

from collections.abc import Iterable
from typing import Any

from adaicl_backend.labeling.form import Labeling
from adaicl_backend.labeling.tags import UnsupportedConfigError
from adaicl_backend.strings import matching
from adaicl_core.questions import MultiChoice
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.text.label_parser import LabelParser
from adaicl_core.types import Item


def parser_for(labeling: Labeling) -> LabelParser:
    """It also knows a label by an earlier name, by its alias, and by a taxonomy's last step."""
    control, names = labeling.control, list(labeling.class_names)
    if not names:
        raise UnsupportedConfigError(
            f"A model's answers need Choices or a Taxonomy with fixed labels. '{control.name}' "
            "has none"
        )
    aliases = {
        old: names.index(now) for old, _ in labeling.renamed if (now := labeling.class_name(old))
    }
    aliases |= control.other_spellings
    return LabelParser(names, isinstance(labeling.question, MultiChoice), aliases)


def cell_of(row: Any, column: str) -> Any:
    """The column's name may be in any letter case."""
    if not isinstance(row, dict):
        return None
    return row[column] if column in row else row.get(matching(column, row))


def column_source(
    column: str, rows: Iterable[tuple[Item | None, Any]], parser: LabelParser
) -> AnswerSource:
    cells = ((item, cell_of(row, column)) for item, row in rows)
    return AnswerSource.parsed(column, cells, parser)
