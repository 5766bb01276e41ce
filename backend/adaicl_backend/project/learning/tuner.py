"""Train the slow learner in rounds, and hand each round's model to the fast learner."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, TypeVar

import psutil

from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.learning.control_learner import ControlLearner
from adaicl_backend.project.learning.tuning_status import (
    NOT_BEGUN,
    State,
    TuningStatus,
    between_rounds,
    training,
)
from adaicl_backend.runtime.models import loading
from adaicl_backend.runtime.services import Services
from adaicl_backend.storage.tuned import Round, TunedFile
from adaicl_core.estimators.stacking import Judgement
from adaicl_core.finetune import rounds
from adaicl_core.models import Role
from adaicl_core.models.checkpoints import abandoned_when
from adaicl_core.sources.tuned import TunedSource, TunedWeights
from adaicl_core.text.fingerprint import fingerprint
from adaicl_core.types import Answer, Item

if TYPE_CHECKING:
    from adaicl_core.finetune.slow_learner import SlowLearner

log = logging.getLogger(__name__)

_LONGEST_AUTO_SECONDS, _LEAST_FREE_BYTES = 600, 3e9
_OFF = 'Tuning is off. The extra param {"tune": "auto"} turns it on.'
_INSIST = 'The extra param {"tune": "on"} runs it anyway.'
_training = threading.Lock()  # one round at a time, since each takes over a gigabyte

Step = TypeVar("Step")


class Tuner:
    """The slow learner of the control that orders the queue. One thread at a time may use it."""

    def __init__(
        self,
        project_id: int,
        control: ControlLearner,
        services: Services,
    ) -> None:
        self._id, self._control = project_id, control
        self._question, self._mode = control.reader.question, control.snapshot.settings.tune
        self._model_name, record = services.settings.encoder, services.store.project(project_id)
        project = record.created_at if record else None
        identity = project, self._model_name, self._question.answers, self._question.wording.fields
        self._file = TunedFile(services.settings.data_dir, project_id, identity)
        self._why_off = _OFF if self._mode == "off" else rounds.why_not(self._question)
        self._has_looked_for_file = False
        self._at_last_round: dict[str, Answer] = {}  # the labels, whether or not it was finished
        self._setback: tuple[State, str] | None = None  # why that round gave no model
        self._in_use: Round | None = None
        self._scored: object = None  # the model and the pool that it last read
        self._judgement = Judgement(0)
        self.status = TuningStatus("off", self._why_off) if self._why_off else NOT_BEGUN

    def load_saved(self) -> None:
        """Take up the last finished round, if there is one for this task and model."""
        if self._why_off or self._has_looked_for_file:
            return
        self._has_looked_for_file = True
        if saved := self._file.load():
            finished, arrays = saved
            if self._is_stale(finished):
                self._file.delete()
                return
            weights = TunedWeights(self._model_name, frozenset(finished.trained_on), arrays)
            source = TunedSource(self._question, weights)
            with self._loading():
                source.load()
            self._use(source, finished)

    def catch_up(self, is_obsolete: Callable[[], bool] = lambda: False) -> None:
        """Train if a round is due, judge the model by the newest labels, and score the pool."""
        if self._in_use and self._is_stale(self._in_use):
            self._stop_using()
            self._at_last_round, self.status = {}, NOT_BEGUN
            self._file.delete()
        now = self._control.snapshot
        if self._why_off or not (now.study.learner and self._control.pool_reader.is_done(now)):
            return  # the first read matters more, and until it ends some labels may be missing
        labels = now.study.replies.item_labels
        named = {fingerprint(item): label for item, label in labels.items()}
        try:
            with abandoned_when(is_obsolete):
                self.load_saved()
                if not rounds.changes_to_go(named, self._at_last_round):
                    self._run_round(labels, named)
                self._score()
        except Exception as error:  # the fast learner goes on alone, so the project has no error
            is_expected = isinstance(error, AdaICLError)
            log.error("Project %d: tuning failed: %s", self._id, error, exc_info=not is_expected)
            self._setback, self._at_last_round = ("failed", f"Tuning failed: {error}"), named
            self._stop_using()
        self.status = self._describe(named)

    def _run_round(self, labels: Mapping[Item, Answer], named: dict[str, Answer]) -> None:
        """From the untuned model, so that nothing stays of a deleted or changed label."""
        train = rounds.to_train_on(labels, self._control.snapshot.study.records.audited_items)
        self._setback = None
        with _training:
            if model := self._model_to_train(list(train)):
                model.train(train, seed=0, progress=self._progress)
                finished = Round(named, list(map(fingerprint, train)))
                source = TunedSource.trained(self._question, self._model_name, list(train), model)
                self._file.save(finished, source.weights.arrays)
                self._use(source, finished)
                log.info("Project %d: tuned a model on %d labels", self._id, len(train))
                return
        self._at_last_round = named

    def _is_stale(self, finished: Round) -> bool:
        """Whether it was taught a label that has since been changed or deleted."""
        labels = self._control.snapshot.study.replies.item_labels
        named = {fingerprint(item): label for item, label in labels.items()}
        return any(named.get(key) != finished.labels[key] for key in finished.trained_on)

    def _model_to_train(self, train: list[Item]) -> "SlowLearner | None":
        """None, with the reason noted, if the round is skipped."""
        if len(train) < rounds.LEAST_TRAINED:
            needed = f"Tuning needs {rounds.LEAST_TRAINED} labels that are not audits."
            self._setback = "skipped", needed
        elif self._mode == "on":
            return self._new_model()
        elif Role.EMBEDDER in self._control.snapshot.unsupported:
            self._setback = "skipped", f"The models do not know these texts' language. {_INSIST}"
        elif psutil.virtual_memory().available < _LEAST_FREE_BYTES:
            self._setback = "skipped", f"Tuning needs 3 GB of free memory. {_INSIST}"
        else:
            model, pool = self._new_model(), self._control.snapshot.study.pool
            if (seconds := model.seconds_for(train, len(pool or ()))) <= _LONGEST_AUTO_SECONDS:
                return model
            wait = f"A round would take about {seconds / 60:.0f} minutes on this machine."
            self._setback = "skipped", f"{wait} {_INSIST}"
        return None

    def _new_model(self) -> "SlowLearner":
        from adaicl_core.finetune.slow_learner import SlowLearner  # imports torch

        with self._loading():
            return SlowLearner(self._model_name, self._question)

    def _loading(self) -> AbstractContextManager[None]:
        return loading(f"The encoder '{self._model_name}'", "ADAICL_ENCODER")

    def _use(self, source: TunedSource, finished: Round) -> None:
        if predictor := self._control.snapshot.study.with_tuned(source).predictor:
            predictor.judgement()  # reads the labels now, so that no annotator waits for that
        self._control.state.change(lambda study: study.with_tuned(source))
        self._in_use, self._at_last_round = finished, finished.labels

    def _stop_using(self) -> None:
        self._control.state.change(lambda study: study.with_tuned(None))
        self._in_use, self._judgement = None, Judgement(0)

    def _score(self) -> None:
        """Ahead of the annotators, so that a suggestion need not wait for the model."""
        if (predictor := self._control.snapshot.study.predictor) and predictor.tuned:
            self._judgement = predictor.judgement()
            now = predictor.tuned, predictor.learner.pool
            if self._judgement.weight and self._scored != now:
                predictor.with_tuned(predictor.learner.pool.readings)
                self._scored = now

    def _progress(self, steps: Sequence[Step], _: str, /) -> Iterator[Step]:
        for done, step in enumerate(steps):
            self.status = training(self.status, done / len(steps))
            yield step

    def _describe(self, named: dict[str, Answer]) -> TuningStatus:
        trained_on = len(self._in_use.trained_on) if self._in_use else 0
        to_go = rounds.changes_to_go(named, self._at_last_round)
        return between_rounds(trained_on, self._judgement, self._setback, to_go)
