"""Work out which annotations in Label Studio do not yet say what the log makes of them."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from adaicl_backend.codebook.log import ChangeLog, Removal, Rewrite
from adaicl_backend.codebook.reading import Carried, LogReader
from adaicl_backend.labeling import Form
from adaicl_backend.studio.records import Annotation


class AnnotationWrites(NamedTuple):
    """What is left to do, and the log that must be stored before any of it is done."""

    rewrite: list[Carried]
    reopen: list[Carried]
    restore: list[Carried]
    log: ChangeLog

    @property
    def total(self) -> int:
        return len(self.rewrite) + len(self.reopen) + len(self.restore)


def writes_due(
    log: ChangeLog, form: Form, annotations: Sequence[Annotation], tasks: Container[int]
) -> AnnotationWrites:
    """`form` is the config with all changes of the log made."""
    reader = LogReader(log, form)
    every = reader.carried(annotations, tasks)
    due = [one for one in every if one.is_due]
    rewrite = [one for one in due if one.live and not one.in_doubt]
    reopen = [one for one in due if one.in_doubt]
    restore = [one for one in due if not one.live]

    written = (
        Rewrite(id=one.live.id, result=one.live.result, original=one.original)
        for one in every
        if one.live and one.original is not one.live
    )
    planned = (
        Rewrite(id=one.live.id if one.live else None, result=one.result, original=one.original)
        for one in rewrite + restore
    )
    there = {number for one in every if one.live for number in (one.live.id, one.original.id)}
    gone = [one for one in log.removals if there.isdisjoint((one.id, one.original.id))]
    replaced = reader.replaced(one.original for one in every)
    newest = max([0, *(one.id for one in annotations), *(one.newest for one in gone)])
    removals = [one.model_copy(update={"is_replaced": one.id in replaced}) for one in gone] + [
        Removal(id=one.live.id, original=one.original, newest=newest) for one in reopen if one.live
    ]
    first_ids = dict(log.first_ids)
    for one in (removal.original for removal in removals):
        first_ids[one.task] = min(one.id, first_ids.get(one.task, one.id))
    parts = {"rewrites": [*written, *planned], "removals": removals, "first_ids": first_ids}
    return AnnotationWrites(rewrite, reopen, restore, log.model_copy(update=parts))
