"""What a change of classes would do, for the user to see before it is made."""

import difflib
import json
import re
from collections.abc import Collection, Container, Sequence
from typing import NamedTuple

from adaicl_backend.codebook.change import ClassChange, ParamEdit
from adaicl_backend.codebook.log import ChangeLog
from adaicl_backend.codebook.proposals import changed_config
from adaicl_backend.codebook.writes import writes_due
from adaicl_backend.labeling import parse_config
from adaicl_backend.studio.records import Annotation


class Preview(NamedTuple):
    """The numbers are of annotations."""

    change: ClassChange
    lines: list[str]  # of the config that go or come, each after a minus or a plus
    params: list[str]  # the same
    rewritten: int
    reopened: int
    audits: int  # among the reopened
    restored: int
    untouched: int


def preview(
    change: ClassChange,
    log: ChangeLog,
    config: str,
    annotations: Sequence[Annotation],
    tasks: Container[int],
    audits: Collection[int],
) -> Preview:
    after = changed_config(change, config)
    later = log.model_copy(update={"changes": [*log.changes, change]})
    due = writes_due(later, parse_config(after), annotations, tasks)
    changed = [*difflib.unified_diff(_tags(config), _tags(after), n=0, lineterm="")][2:]
    answers = sum(not one.was_cancelled for one in annotations)
    return Preview(
        change,
        [f"{line[0]} {line[1:]}" for line in changed if line[0] != "@"],
        [line for edit in change.params for line in _param_lines(edit)],
        rewritten=len(due.rewrite),
        reopened=len(due.reopen),
        audits=sum(one.original.task in audits for one in due.reopen),
        restored=len(due.restore),
        untouched=answers - len(due.rewrite) - len(due.reopen),
    )


def _tags(config: str) -> list[str]:
    """A config may be all on one line."""
    return [" ".join(one.split()) for one in re.split("(?=<)", config)]


def _param_lines(edit: ParamEdit) -> list[str]:
    values = ((sign, one) for sign, one in (("-", edit.old), ("+", edit.new)) if one is not None)
    held = ((sign, {edit.key: one} if edit.key else one) for sign, one in values)
    return [f"{sign} {json.dumps({edit.param: one}, ensure_ascii=False)}" for sign, one in held]
