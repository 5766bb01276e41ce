"""The fields of a project's tasks that hold a model's answers."""

import threading
from typing import Literal, TypeAlias

from adaicl_backend.labeling import UnsupportedConfigError
from adaicl_backend.labeling.opinions import column_source, parser_for
from adaicl_backend.project.learning.state import LearningState
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.storage.journal import Journal
from adaicl_backend.strings import matching
from adaicl_core.sources.answers import AnswerSource

Maker: TypeAlias = Literal["model", "neither"]  # people's labels are imported instead

_NOTE = "makers"


def makers(settings: ProjectSettings, journal: Journal) -> dict[str, Maker]:
    """Who made each field that the user has spoken of, on the dashboard or in the extra params."""
    noted = (journal.note(_NOTE) or {}).items()
    others = {name: maker for name, maker in noted if not matching(name, settings.opinions)}
    return others | dict.fromkeys(settings.opinions, "model")


class Columns:
    """Hands those fields to the study of the control that orders the queue."""

    def __init__(self, state: LearningState, journal: Journal) -> None:
        self._state, self._journal, self._lock = state, journal, threading.Lock()
        self._read: tuple[Texts, list[str]] | None = None
        self.makers: dict[str, Maker] = {}
        self.warnings: list[str] = []

    @property
    def in_use(self) -> list[str]:
        return [name for name, maker in self.makers.items() if maker == "model"]

    @property
    def chosen(self) -> list[str]:
        """Those that were put in use on the dashboard, where that can be taken back."""
        return [name for name in self.in_use if name not in self._state.snapshot.settings.opinions]

    def set_maker(self, column: str, maker: Maker) -> None:
        self._journal.set_note(_NOTE, (self._journal.note(_NOTE) or {}) | {column: maker})
        self.follow_tasks()

    def follow_tasks(self) -> None:
        with self._lock:
            now, before = self._state.snapshot, self.in_use
            self.makers = makers(now.settings, self._journal)
            if self._read == (wanted := (now.texts, self.in_use)) or not (before or self.in_use):
                return
            self._read, self.warnings = wanted, []
            try:
                parser = parser_for(now.labeling)
            except UnsupportedConfigError as error:
                self.warnings = [f"{error}, so the extra param opinions is not used."]
                return
            rows = [(item, now.texts.data[task]) for task, item in now.texts.item_of.items()]
            sources = [column_source(name, rows, parser) for name in self.in_use]
            self._state.change(
                lambda study: study.with_answers(*map(AnswerSource, before), *sources)
            )
            if rows and now.texts.is_whole:
                self.warnings = [_unused(one) for one in sources if not one.said]


def _unused(source: AnswerSource) -> str:
    if source.unreadable:
        return f"No answer in the field '{source.name}' names a label, so it is not used."
    return f"No task has an answer in the field '{source.name}'. Check the extra param opinions."
