"""The slow learner in a simulation."""

from collections.abc import Mapping

from adaicl_core.finetune import rounds
from adaicl_core.learning.predictor import Predictor
from adaicl_core.progress import Progress
from adaicl_core.simulation.outcome import Tuning
from adaicl_core.simulation.plan import Plan
from adaicl_core.sources.tuned import TunedSource
from adaicl_core.study import Study
from adaicl_core.types import Answer, Item


class Rounds:
    """The server's rounds, as if each took no time. One that is never scored is never trained."""

    def __init__(self, plan: Plan, progress: Progress) -> None:
        self._plan, self._progress = plan, progress
        self._at_last_round: Mapping[Item, Answer] = {}
        self._train: dict[Item, Answer] = {}
        self._source: TunedSource | None = None

    def follow(self, study: Study) -> None:
        """To be called after each label."""
        labels = study.replies.item_labels
        if self._plan.tune and not rounds.changes_to_go(labels, self._at_last_round):
            self._at_last_round = labels
            train = rounds.to_train_on(labels, study.records.audited_items)
            if len(train) >= rounds.LEAST_TRAINED:
                self._train, self._source = train, None

    def tuned(self, study: Study) -> Study:
        """The study with the last round's model, if there has been a round."""
        if self._train and not self._source:
            from adaicl_core.finetune.slow_learner import SlowLearner  # imports torch

            name, question = self._plan.tune, study.records.question
            model = SlowLearner(name, question)
            model.train(self._train, self._plan.options.seed, self._progress)
            self._source = TunedSource.trained(question, name, list(self._train), model)
        return study.with_tuned(self._source)

    def outcome(self, predictor: Predictor) -> Tuning | None:
        return Tuning(len(self._train), *predictor.judgement()) if predictor.tuned else None
