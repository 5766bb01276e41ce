"""Buy one reply, so that it is neither lost nor bought twice."""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from functools import partial
from threading import Lock

from adaicl_backend.chat.model import ChatModel
from adaicl_backend.errors import ModelAwayError
from adaicl_backend.remote.client import FailedError, LostError, RefusedError
from adaicl_backend.storage.chat_log import ChatLog, ChatRequest, RequestState

_MOST_FAILURES = 3  # with one text, after which the others get their turn


class Buyer:
    """Writes a request down before it is sent, and its reply as soon as that arrives."""

    def __init__(self, model: ChatModel) -> None:
        self.model = model
        self._unwritten: deque[Callable[[], None]] = deque()  # kept here while the disk is full
        self._lock = Lock()
        self._failures = Counter[ChatRequest]()

    def buy(
        self,
        log: ChatLog,
        request: ChatRequest,
        is_trial: bool,
        budget: int,
        prompts: Iterable[str],
    ) -> str | None:
        """The reply as it is stored, or None if the records allow no such request."""
        self.write()
        if not log.begin(request, is_trial, budget):
            return None
        state: RequestState | None = RequestState.LOST
        reply = None
        try:
            state, reply = RequestState.ANSWERED, self.model.ask(prompts).to_json()
        except ModelAwayError as error:
            state = self._state_after(request, error)
            raise
        finally:
            self._unwritten.append(partial(log.end, request, state, reply))
            self.write()
        return reply

    def write(self) -> None:
        """Raises while the records cannot be written, which stops all buying."""
        with self._lock:
            while self._unwritten:
                self._unwritten[0]()
                self._unwritten.popleft()

    def _state_after(self, request: ChatRequest, error: ModelAwayError) -> RequestState | None:
        if isinstance(error, LostError):
            return RequestState.LOST
        self._failures[request] += isinstance(error, FailedError)
        is_refused = isinstance(error, RefusedError) or self._failures[request] >= _MOST_FAILURES
        return RequestState.REFUSED if is_refused else None
