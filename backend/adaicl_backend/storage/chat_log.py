"""Every request to a chat model, with its reply. They were paid for, so they are records."""

import enum
import json
from typing import NamedTuple

from adaicl_backend.storage.store import Store

_WHERE = "WHERE project = ? AND model = ? AND control = ? AND classes = ? AND text = ?"


class RequestState(enum.StrEnum):
    """All but a refusal count against the budget."""

    SENT = "sent"
    ANSWERED = "answered"
    LOST = "lost"  # no reply came, and it may have been paid for
    REFUSED = "refused"


class ChatRequest(NamedTuple):
    """Which model was asked which question about which text."""

    model: str
    control: str
    classes: tuple[str, ...]  # as they were named then
    text: str  # its fingerprint


class LoggedRequest(NamedTuple):
    """A request that is over."""

    request: ChatRequest
    is_trial: bool
    state: RequestState
    reply: str | None  # JSON


class ChatLog:
    """One project's requests. Each is written down before it is sent."""

    def __init__(self, store: Store, project_id: int) -> None:
        # A reply that comes late must go to this project, even if its id now means another.
        self._records, self._key = store.records, store.key(project_id)

    def finished(self) -> list[LoggedRequest]:
        """Oldest first."""
        query = """SELECT model, control, classes, text, is_trial, state, reply FROM chat_requests
                   WHERE project = ? AND state != 'sent' ORDER BY rowid"""
        return [
            LoggedRequest(
                ChatRequest(model, control, tuple(json.loads(classes)), text),
                bool(is_trial),
                RequestState(state),
                reply,
            )
            for model, control, classes, text, is_trial, state, reply in self._records.read(
                query, self._key
            )
        ]

    def spent(self) -> int:
        query = "SELECT count(*) FROM chat_requests WHERE project = ? AND state != 'refused'"
        return int(self._records.read(query, self._key)[0][0])

    def begin(self, request: ChatRequest, is_trial: bool, budget: int) -> bool:
        """Whether it may be sent: only if it never was, and the budget allows it."""
        query = "INSERT OR IGNORE INTO chat_requests VALUES (?, ?, ?, ?, ?, ?, 'sent', NULL)"
        with self._records.transaction() as db:
            values = *self._values(request), is_trial
            return self.spent() < budget and db.execute(query, values).rowcount == 1

    def end(self, request: ChatRequest, state: RequestState | None, reply: str | None) -> None:
        """With no `state` it cost nothing, and may be sent again."""
        if state:
            query = f"UPDATE chat_requests SET state = ?, reply = ? {_WHERE}"
            self._records.write(query, state, reply, *self._values(request))
        else:
            self._records.write(f"DELETE FROM chat_requests {_WHERE}", *self._values(request))

    def end_trial(self, request: ChatRequest) -> None:
        query = f"UPDATE chat_requests SET is_trial = 0 {_WHERE}"
        self._records.write(query, *self._values(request))

    def start_over(self) -> None:
        """For when none is under way. Those cut off by a kill are lost; refused ones get a try."""
        with self._records.transaction() as db:
            own = "WHERE project = ? AND state = ?"
            db.execute(f"UPDATE chat_requests SET state = 'lost' {own}", (self._key, "sent"))
            db.execute(f"DELETE FROM chat_requests {own}", (self._key, "refused"))

    def erase(self) -> None:
        self._records.write("DELETE FROM chat_requests WHERE project = ?", self._key)

    def _values(self, request: ChatRequest) -> tuple[object, ...]:
        return self._key, request.model, request.control, json.dumps(request.classes), request.text
