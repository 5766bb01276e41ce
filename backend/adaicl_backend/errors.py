"""Errors that a user can put right, and a place to keep those that stand."""

import logging

from adaicl_core.text.unreadable import UnreadableTextError

log = logging.getLogger(__name__)


class AdaICLError(Exception):
    """Its message names the cause and the fix, and needs no traceback."""


class ModelAwayError(AdaICLError):
    """The model server cannot be used for now."""


class UnreadableError(AdaICLError, UnreadableTextError):
    """The model server turns down one text, and works for others."""


class Faults:
    """The current fault of each part. A fault is logged when it starts and when it ends."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._messages: dict[str, str] = {}

    def report(self, part: str, error: Exception) -> None:
        expected = isinstance(error, AdaICLError)
        message = str(error) if expected else f"{part} failed: {error!r}"
        if message not in self.messages():
            log.error("%s: %s", self._owner, message, exc_info=None if expected else error)
        self._messages[part] = message

    def clear(self, part: str) -> None:
        if self._messages.pop(part, None):
            log.info("%s: %s works again", self._owner, part)

    def messages(self) -> list[str]:
        return list(dict.fromkeys(self._messages.copy().values()))
