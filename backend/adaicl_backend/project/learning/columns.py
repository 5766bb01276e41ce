"""The fields of a project's tasks that hold a model's answers."""

import threading
from typing import Literal, NamedTuple, TypeAlias

from adaicl_backend.labeling import Form, UnsupportedConfigError
from adaicl_backend.labeling.fields import root_of
from adaicl_backend.labeling.opinions import column_source, parser_for
from adaicl_backend.project.learning.state import LearningState
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.storage.journal import Journal
from adaicl_backend.strings import matching
from adaicl_core.sources.answers import AnswerSource

Maker: TypeAlias = Literal["model", "neither"]  # people's labels are imported instead

_NOTE = "makers"
# People lean toward an answer that they see, so its audits would flatter it and our suggestions.
_SHOWN = (
    "The labeling config shows the field '{}', so annotators see that model's answer even in an "
    "audit. It is not used or scored until you take it out of the config."
)


class _ParsedColumns(NamedTuple):
    """What the fields of these names say in one listing."""

    texts: Texts
    names: list[str]
    sources: tuple[AnswerSource, ...]
    warnings: list[str]


def makers(settings: ProjectSettings, journal: Journal) -> dict[str, Maker]:
    """Who made each field that the user has spoken of, on the dashboard or in the extra params."""
    noted = (journal.note(_NOTE) or {}).items()
    others = {name: maker for name, maker in noted if not matching(name, settings.opinions)}
    return others | dict.fromkeys(settings.opinions, "model")


class Columns:
    """Hands those fields to the study of the control that orders the queue."""

    def __init__(self, form: Form, state: LearningState, journal: Journal) -> None:
        self._state, self._journal, self._lock = state, journal, threading.Lock()
        self._form = form
        self._last: _ParsedColumns | None = None
        self._handed_in: tuple[AnswerSource, ...] = ()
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

    def read(self, texts: Texts) -> None:
        """Slow in a large project, so it is done before a listing is taken in under a lock."""
        with self._lock:
            self._read(texts)

    def follow_tasks(self) -> None:
        with self._lock:
            found, old = self._read(self._state.snapshot.texts), self._handed_in
            if found.sources is not old:
                emptied = (AnswerSource(one.name) for one in old)
                self._state.change(lambda study: study.with_answers(*emptied, *found.sources))
            self._handed_in, self.warnings = found.sources, found.warnings

    def _read(self, texts: Texts) -> _ParsedColumns:
        self.makers = makers(self._state.snapshot.settings, self._journal)
        if not self._last or (self._last.texts, self._last.names) != (texts, self.in_use):
            self._last = _parsed(self._form, texts, self.in_use)
        return self._last


def _parsed(form: Form, texts: Texts, names: list[str]) -> _ParsedColumns:
    if not names:
        return _ParsedColumns(texts, names, (), [])
    try:
        parser = parser_for(form.driver)
    except UnsupportedConfigError as error:
        return _ParsedColumns(
            texts, names, (), [f"{error}, so the extra param opinions is not used."]
        )
    paths = {root_of(path) for field in form.fields for path in field.paths}
    shown = [name for name in names if matching(name, paths)]
    rows = [(item, texts.data[task]) for task, item in texts.item_of.items()]
    sources = tuple(column_source(name, rows, parser) for name in names if name not in shown)
    unused = [_unused(one) for one in sources if not one.said and rows and texts.is_whole]
    return _ParsedColumns(texts, names, sources, [*map(_SHOWN.format, shown), *unused])


def _unused(source: AnswerSource) -> str:
    if source.unreadable:
        return f"No answer in the field '{source.name}' names a label, so it is not used."
    return f"No task has an answer in the field '{source.name}'. Check the extra param opinions."
