"""Give every task of a project an answer: the annotators' where there is one, else ours."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.project.session import Session
from adaicl_core.progress import Progress
from adaicl_core.types import NO_GUESS, Answer, Guess, Item
from adaicl_core.unreadable import skipping_unreadable

_GAPS_NAMED = 10


class Verdict(NamedTuple):
    """One control's answer for one task, and where it comes from."""

    answer: Answer | None = None
    source: Literal["human", "model"] | None = None
    confidence: float | None = None


class Labelled(NamedTuple):
    """One row of an export."""

    id: int
    data: dict[str, Any]
    item: Item | None
    verdicts: list[Verdict]  # one a control, the queue's first


class Labels:
    """The project as it stands when this is made. Unread tasks are read as their turn comes."""

    def __init__(self, session: Session, least_confidence: float = 0) -> None:
        self.form, self._least_confidence = session.form, least_confidence
        self._snapshots = {control: control.snapshot for control in session.controls}
        self._texts = self._snapshots[session.driver].texts
        self._given = [snapshot.answers.labels for snapshot in self._snapshots.values()]
        for control, snapshot in self._snapshots.items():
            _check_ready(control, snapshot)

    def with_gaps(self, message: str) -> str:
        """The message, followed by the tasks that Label Studio would not hand over."""
        if not (tasks := self._texts.unlisted):
            return message
        named = ", ".join(map(str, tasks[:_GAPS_NAMED])) + ", ..." * (len(tasks) > _GAPS_NAMED)
        return f"{message} Label Studio fails to list {len(tasks):,} task(s), left empty: {named}."

    @property
    def fields(self) -> list[str]:
        return list({key: None for data in self._texts.data.values() for key in _fields(data)})

    def each(self, progress: Progress) -> Iterator[Labelled]:
        """In the order of their ids."""
        item_of, tasks = self._texts.item_of, list(self._texts.item_of)
        size = min(labeling.task.limits.step for labeling in self.form.labelings)
        steps = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        for step in progress(steps, "Labelling every task"):
            guesses = []
            for control, snapshot in self._snapshots.items():
                given = snapshot.answers.labels
                items = list({item: None for t in step if t not in given and (item := item_of[t])})
                guesses.append(_guesses(control, snapshot, items))
            for task in step:
                data, item = _fields(self._texts.data[task]), item_of[task]
                own = [found.get(item or (), NO_GUESS) for found in guesses]
                yield Labelled(task, data, item, self._verdicts(task, item, own))

    def _verdicts(self, task: int, item: Item | None, guesses: Sequence[Guess]) -> list[Verdict]:
        verdicts = [
            Verdict(given[task], "human", 1.0) if task in given else self._verdict(guess)
            for given, guess in zip(self._given, guesses, strict=True)
        ]
        pairs = list(zip(self.form.labelings, verdicts, strict=True))
        answers = {one.control.name: found.answer for one, found in pairs if found.source}
        regions = self.form.result(answers, item) if item else []
        return [
            found if found.source == "human" or one.is_shown(regions) else Verdict()
            for one, found in pairs
        ]

    def _verdict(self, guess: Guess) -> Verdict:
        if guess.answer is None:
            return Verdict()
        if (confidence := round(guess.confidence, 4)) < self._least_confidence:
            return Verdict(confidence=confidence)
        return Verdict(guess.answer, "model", confidence)


def _check_ready(control: ControlLearner, snapshot: Snapshot) -> None:
    if failure := snapshot.reading_failure():
        raise AdaICLError(failure)
    if pool := snapshot.pool:
        is_ready = pool.uses_model or not snapshot.first_reader
    else:
        is_ready = control.pool_reader.is_done(snapshot)
    if not (is_ready and snapshot.texts.is_whole):
        raise AdaICLError("The models are still reading this project. Try again shortly.")


def _guesses(control: ControlLearner, snapshot: Snapshot, items: list[Item]) -> dict[Item, Guess]:
    """A k-shot reading of every task would take too long, unless the answer has to be written."""
    if not (snapshot.learner and items):
        return {}
    examples = snapshot.settings.examples if snapshot.labeling.task.is_generative else 0
    predict = control.predictor(snapshot.learner).predict
    return skipping_unreadable(partial(predict, examples=examples, weigh_examples=False), items)[0]


def _fields(data: Any) -> dict[str, Any]:
    return data if isinstance(data, dict) else {}
