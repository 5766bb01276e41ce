"""Give every task of a project an answer: the annotators' where there is one, else ours."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.first_read import TEXT_ERRORS
from adaicl_backend.project.pipeline import Pipeline
from adaicl_backend.project.track import Track
from adaicl_core.bulk import Progress
from adaicl_core.learner import Learner
from adaicl_core.types import NO_GUESS, Answer, Guess, Item

_STEP, _WRITTEN_STEP = 128, 8


class Verdict(NamedTuple):
    answer: Answer | None = None
    source: Literal["human", "model"] | None = None
    confidence: float | None = None


class Labelled(NamedTuple):
    id: int
    data: dict[str, Any]
    item: Item | None
    verdicts: list[Verdict]  # one a control, the queue's first


class Labels:
    """The project as it stands when this is made. Unread tasks are read as their turn comes."""

    def __init__(self, pipeline: Pipeline, least_confidence: float = 0) -> None:
        self.form, self._texts = pipeline.form, pipeline.study.texts
        self._least_confidence = least_confidence
        self._learners = {track: track.study.learner_now() for track in pipeline.tracks}
        self._given = [track.study.answers.labels for track in pipeline.tracks]
        if not self._texts.is_whole or not all(map(self._is_ready, pipeline.tracks)):
            raise AdaICLError("The models are still reading this project. Try again shortly.")

    @property
    def fields(self) -> list[str]:
        return list({key: None for data in self._texts.data.values() for key in _fields(data)})

    def each(self, progress: Progress) -> Iterator[Labelled]:
        """In the order of their ids."""
        item_of, tasks = self._texts.item_of, list(self._texts.item_of)
        size = _WRITTEN_STEP if any(one.task.writes for one in self.form.labelings) else _STEP
        steps = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        for step in progress(steps, "Labelling every task"):
            guesses = []
            for (track, learner), given in zip(self._learners.items(), self._given, strict=True):
                items = list({item: None for t in step if t not in given and (item := item_of[t])})
                guesses.append(_guesses(track, learner, items) if learner and items else {})
            for task in step:
                data, item = _fields(self._texts.data[task]), item_of[task]
                own = [found.get(item or (), NO_GUESS) for found in guesses]
                yield Labelled(task, data, item, self._verdicts(task, item, own))

    def _is_ready(self, track: Track) -> bool:
        if not (learner := self._learners[track]):
            return track.first_read.is_done()
        return learner.pool.uses_model or not track.first_read.model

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


def _guesses(track: Track, learner: Learner, items: list[Item]) -> dict[Item, Guess]:
    reader, pool, labels = track.study.reader, learner.pool, learner.labels
    try:
        needs_model = pool.uses_model and not pool.task.writes
        read = reader.read(items, renew=pool.uses_encoded) if needs_model else reader.embed(items)
        asked = dict(zip(items, read, strict=True))
        if not (pool.task.writes and track.can_prompt()):
            return dict(zip(items, learner.guess(asked), strict=True))
        written = dict(zip(items, track.write(learner, asked), strict=True))
        return written | {item: Guess(labels[item], 1.0) for item in items if item in labels}
    except TEXT_ERRORS:
        singly = (_guesses(track, learner, [item]) for item in items if len(items) > 1)
        return {item: guess for found in singly for item, guess in found.items()}


def _fields(data: Any) -> dict[str, Any]:
    return data if isinstance(data, dict) else {}
