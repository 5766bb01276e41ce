"""How fast a chat model is asked, and when the asking stops."""

import logging
import time
from collections.abc import Sequence

from adaicl_backend.errors import ModelAwayError
from adaicl_backend.remote.client import LimitedError, LostError

log = logging.getLogger(__name__)

AT_ONCE = 4
_MOST_WASTED = 10  # paid requests in a row with no answer
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 1, 120  # unless the server says how long
_LEAST_ASKED_SECONDS, _LONGEST_ASKED_SECONDS = 0.1, 3600


class Pace:
    """Slows down after a failure. It stops only when the budget is going to waste."""

    def __init__(self, timeout: float, owner: str) -> None:
        self._timeout, self._owner = timeout, owner
        self.at_once = 1
        self.problem = ""  # that the user should know of
        self.is_limited = False
        self._resume_at, self._wait, self._wasted = 0.0, _FIRST_WAIT_SECONDS, 0

    @property
    def seconds_to_wait(self) -> float:
        return max(self._resume_at - time.monotonic(), 0)

    @property
    def is_stopped(self) -> bool:
        return self._wasted >= _MOST_WASTED

    @property
    def may_send(self) -> bool:
        return not (self.is_stopped or self.seconds_to_wait)

    def start_over(self) -> None:
        self.problem, self._wait, self._wasted = "", _FIRST_WAIT_SECONDS, 0
        if not self.is_limited:
            self._resume_at = 0

    def rest(self) -> None:
        """Nothing is left to ask, so no earlier failure holds anything up."""
        self.problem, self.is_limited = "", False

    def note(
        self, are_clear: Sequence[bool], failures: Sequence[ModelAwayError], seconds: float
    ) -> None:
        """Take in what came of some requests that were sent at once, and how long they took."""
        limits = [one for one in failures if isinstance(one, LimitedError)]
        problem = next((str(one) for one in failures if one not in limits), "")
        lost = sum(isinstance(one, LostError) for one in failures)
        self._wasted = lost + (0 if any(are_clear) else self._wasted + len(are_clear))
        if self.is_stopped:
            cause = problem or "Its replies name no label, or are cut off while it thinks."
            problem = (
                f"The chat model is not asked any more, since {self._wasted} requests in a row "
                f"brought no answer. {cause} To try again, save the budget under Results."
            )
        if problem and problem != self.problem:
            log.error("%s: %s", self._owner, problem)
        self.problem, self.is_limited = problem, bool(limits)
        # A server that answers one at a time must still answer the last within the time-out.
        self.at_once = AT_ONCE if not failures and 2 * AT_ONCE * seconds < self._timeout else 1
        if are_clear:
            self._wait = _FIRST_WAIT_SECONDS
        if failures:
            self._resume_at = time.monotonic() + self._next_wait(limits)

    def _next_wait(self, limits: Sequence[LimitedError]) -> float:
        if asked := [one.seconds for one in limits if one.seconds is not None]:
            return min(max(*asked, _LEAST_ASKED_SECONDS), _LONGEST_ASKED_SECONDS)
        seconds, self._wait = self._wait, min(2 * self._wait, _LONGEST_WAIT_SECONDS)
        return seconds
