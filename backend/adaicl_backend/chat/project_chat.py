"""One session's side of the chat model: its budget, and the stored replies in its study."""

import threading
from collections import Counter
from collections.abc import Callable

from adaicl_backend.chat.answers import ChatAnswers
from adaicl_backend.labeling import Labeling
from adaicl_backend.settings import ProjectSettings
from adaicl_backend.storage.chat_log import LoggedRequest, RequestState
from adaicl_backend.storage.journal import Journal
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.study import Study
from adaicl_core.text.fingerprint import fingerprint
from adaicl_core.types import Item

_NOTE = "chat budget"


class ProjectChat:
    """It sends nothing, so a command uses the same replies as the server and buys none."""

    def __init__(
        self,
        labeling: Labeling,
        settings: ProjectSettings,
        journal: Journal,
        study: Callable[[], Study],
        change: Callable[[Callable[[Study], Study]], None],
    ) -> None:
        """`study` gives the current one, and `change` applies an event to it."""
        self.labeling, self.settings, self.study = labeling, settings, study
        self.log, self.answers = journal.chat_log(), ChatAnswers(labeling)
        self._journal, self._change = journal, change
        self._lock = threading.Lock()  # so that an older load never overwrites a newer one
        self._logged: list[LoggedRequest] = []
        self._models: set[str] = set()  # an earlier model stays a source beside today's
        self._items: dict[str, Item] = {}
        self._tasks: object = None  # from which `_items` was made
        self.counts = Counter[str]()  # of the requests that are over, by how they ended
        self.load()

    @property
    def budget(self) -> int:
        """One that was set on the dashboard holds until the project's setting changes."""
        note, setting = self._journal.note(_NOTE), self.settings.chat_budget
        return int(note["budget"]) if note and note["setting"] == setting else setting

    def set_budget(self, budget: int) -> None:
        self._journal.set_note(_NOTE, {"budget": budget, "setting": self.settings.chat_budget})

    def asked(self, model: str) -> dict[str, LoggedRequest]:
        """By the text's fingerprint. If it was asked under two codebooks, a reply wins."""
        own = (one for one in self._logged if one.request.model == model)
        return {one.request.text: one for one in sorted(own, key=lambda one: bool(one.reply))}

    def load(self) -> bool:
        """Bring the study up to date with the records. Returns whether they had news."""
        with self._lock:
            logged = self.answers.fitting(self.log.finished())
            if logged == self._logged:
                return False
            self.counts = Counter(map(self._ending, logged))
            self._models |= {one.request.model for one in logged}
            self._logged = logged
            self._hand_in()
            return True

    def follow_tasks(self) -> None:
        """After a listing, which may have brought texts that were asked about before."""
        with self._lock:
            if self._logged and self._tasks is not self.study().tasks:
                self._hand_in()

    def _hand_in(self) -> None:
        if self._tasks is not (tasks := self.study().tasks):
            self._tasks, self._items = tasks, {fingerprint(item): item for item in tasks.tasks_of}
        sources = [self._source(model) for model in sorted(self._models)]
        self._change(lambda study: study.with_answers(*sources))

    def _source(self, model: str) -> AnswerSource:
        asked = self.asked(model).items()
        own = {self._items[text]: one for text, one in asked if text in self._items}
        return self.answers.source(model, own)

    def _ending(self, logged: LoggedRequest) -> str:
        is_unclear = self.answers.read(logged.request.classes, logged.reply) is None
        return (
            "unreadable" if logged.state is RequestState.ANSWERED and is_unclear else logged.state
        )
