"""The record of every change of classes, with the earlier value of each annotation that it touched.

It is one note in the store, so it is written whole or not at all.
"""

from typing import Self

from pydantic import BaseModel

from adaicl_backend.codebook.change import ClassChange
from adaicl_backend.json_type import Json
from adaicl_backend.storage.journal import Journal
from adaicl_backend.studio.records import Annotation

CONFIGS_NOTE, _NOTE = "codebooks", "changes of classes"


class Rewrite(BaseModel):
    """A result that we have written, or are about to write, in someone's name."""

    id: int | None  # None for an annotation that is made again, whose id is not known before
    result: list[Json]
    original: Annotation


class Removal(BaseModel):
    """An annotation that we have deleted, or are about to, so that its task is served again."""

    id: int
    original: Annotation
    newest: int  # the project's newest annotation then; a later one on this task replaces it
    is_replaced: bool = False


class ChangeLog(BaseModel):
    """Only the last change can be unfinished, unless the last is its undoing."""

    changes: list[ClassChange] = []
    rewrites: list[Rewrite] = []
    removals: list[Removal] = []
    # The id of each reopened task's first annotation. Audits drawn since could not be that task.
    first_ids: dict[int, int] = {}

    @classmethod
    def load(cls, journal: Journal) -> Self:
        return cls.model_validate(journal.note(_NOTE) or {})

    def save(self, journal: Journal) -> None:
        journal.set_note(_NOTE, self.model_dump(mode="json"))

    @property
    def unfinished(self) -> ClassChange | None:
        return next((one for one in self.changes[-1:] if not one.is_finished), None)
