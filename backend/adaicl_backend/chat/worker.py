"""Spend a project's budget of requests, in a thread of its own."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from adaicl_backend.chat.answers import source_name
from adaicl_backend.chat.buyer import Buyer
from adaicl_backend.chat.model import ChatModel
from adaicl_backend.chat.pace import AT_ONCE, Pace
from adaicl_backend.chat.project_chat import ProjectChat
from adaicl_backend.chat.prompt import SIZES, ChatPrompts
from adaicl_backend.chat.status import ChatState, ChatStatus
from adaicl_backend.errors import Faults, ModelAwayError
from adaicl_backend.runtime.services import Services
from adaicl_backend.runtime.worker import Worker
from adaicl_backend.storage.chat_log import ChatRequest
from adaicl_core.learning.asking import Ask
from adaicl_core.models.checkpoints import at_checkpoints
from adaicl_core.text.fingerprint import fingerprint

_BATCH = 16  # replies between two fits
_RETRY_SECONDS = 5


class ChatWorker(Worker):
    """Each turn asks about one batch of texts, and hands the answers to the study."""

    job = "asking the chat model"

    def __init__(
        self,
        project_id: int,
        services: Services,
        chat: Callable[[], ProjectChat | None],
        on_answers: Callable[[], object],
    ) -> None:
        """`chat` gives None while the project is away, or is changing its config or params."""
        # Its own faults, since the project works without it.
        super().__init__(Faults(f"Project {project_id}"))
        self._chat, self._on_answers = chat, on_answers
        self._give_way, settings = services.right_of_way.give_way, services.settings
        self._buyer = Buyer(ChatModel(settings)) if settings.chat_url else None
        self._pace = Pace(settings.chat_timeout, f"Project {project_id}")
        self._senders = ThreadPoolExecutor(AT_ONCE, f"chat-{project_id}")
        self._sending = threading.Lock()
        self._starts_over, self._is_asking = True, False

    def start_over(self) -> None:
        """The user asks for another try, whatever has failed."""
        self._starts_over = True
        self.request()

    def wait_for_replies(self, seconds: float, tell: Callable[[str], object]) -> None:
        """After `stop`, for those that are under way."""
        if self._sending.locked():
            tell(f"Waiting up to {math.ceil(seconds)} s for the chat model's replies.")
        if self._sending.acquire(timeout=seconds):
            self._sending.release()

    def status(self, chat: ProjectChat) -> ChatStatus | None:
        budget, spent, counts = chat.budget, chat.log.spent(), chat.counts
        if not (self._buyer or spent):
            return None
        return ChatStatus(
            *self._state(chat, spent < budget),
            self._buyer.model.name if self._buyer else None,
            *(budget, spent, max(budget - spent, 0)),
            *(counts["answered"], counts["unreadable"], counts["lost"], counts["refused"]),
            math.ceil(self._pace.seconds_to_wait),
        )

    def _state(self, chat: ProjectChat, has_budget: bool) -> tuple[ChatState, str]:
        if not self._buyer:
            return "off", "No chat model is set. The replies that were bought are still used."
        if not chat.labeling.class_names:
            return "off", (
                "The chat model answers only Pairwise, and Choices or a Taxonomy with fixed "
                f"labels, so it is not asked about '{chat.labeling.control.name}'."
            )
        if fault := " ".join(self._faults.messages()) or (has_budget and self._pace.problem):
            return "error", fault
        if self._is_asking:
            return "asking", "The chat model is being asked."
        if not has_budget:
            return "spent", "The budget is spent. Raise it to ask about more texts."
        if self._pace.is_limited:
            return "limited", "It waits for the server's rate limit, which costs no budget."
        return "waiting", "Nothing is worth asking for now, so the rest of the budget is kept."

    def _work(self, turn: Future[None]) -> None:
        self._rest = None
        if not self._buyer:
            return
        self._buyer.write()
        if not (chat := self._chat()) or not chat.labeling.class_names:
            self._is_asking = False
            return
        if self._starts_over:
            chat.log.start_over()
            self._starts_over = False
            self._pace.start_over()
        self._hand_in(chat)
        if self._pace.may_send and not self._ask_batch(chat, self._buyer):
            self._pace.rest()
        elif not self._pace.is_stopped:
            self._rest = self._pace.seconds_to_wait
        self._hand_in(chat)
        self._is_asking = self._rest == 0

    def _after_failure(self) -> None:
        self._rest, self._is_asking = _RETRY_SECONDS, False

    def _hand_in(self, chat: ProjectChat) -> None:
        if chat.load():
            self._on_answers()

    def _ask_batch(self, chat: ProjectChat, buyer: Buyer) -> bool:
        """Returns whether anything was worth asking."""
        study, model = chat.study(), buyer.model.name
        if not (study.learner and study.tasks.is_whole):
            return False
        self._give_way()
        with at_checkpoints(self._give_way):
            left = max(chat.budget - chat.log.spent(), 0)
            wanted = study.worth_asking(source_name(model), left, _BATCH)
        asked, due, has_news = chat.asked(model), list[Ask](), False
        for ask in wanted:
            if not (logged := asked.get(fingerprint(ask.item))):
                due.append(ask)
            elif logged.is_trial and not ask.is_trial:
                chat.log.end_trial(logged.request)
                has_news = True
        prompts = ChatPrompts(study, chat.settings.examples)
        while due and self._pace.may_send:
            self._give_way()
            with self._sending:
                if self._stopped or self._chat() is not chat:
                    break
                self._is_asking, count = True, self._pace.at_once
                has_news |= self._ask_at_once(chat, buyer, prompts, due[:count])
            del due[:count]
        return has_news

    def _ask_at_once(
        self, chat: ProjectChat, buyer: Buyer, prompts: ChatPrompts, asks: list[Ask]
    ) -> bool:
        """Returns whether any was sent."""
        labeling, budget, started_at = chat.labeling, chat.budget, time.monotonic()
        classes = tuple(labeling.class_names)
        futures = []
        for item, is_trial in asks:
            request = ChatRequest(
                buyer.model.name, labeling.control.name, classes, fingerprint(item)
            )
            examples = prompts.examples(item)
            sized = [prompts.prompt(item, examples, size) for size in SIZES]
            parts = chat.log, request, is_trial, budget, sized
            futures.append(self._senders.submit(buyer.buy, *parts))
        wait(futures)
        failures, replies = list[ModelAwayError](), list[str]()
        for future in futures:
            try:
                replies += filter(None, [future.result()])
            except ModelAwayError as error:
                failures.append(error)
        are_clear = [chat.answers.read(classes, reply) is not None for reply in replies]
        self._pace.note(are_clear, failures, time.monotonic() - started_at)
        return bool(replies or failures)
