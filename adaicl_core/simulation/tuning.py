"""The slow learner in a simulation."""

from collections.abc import Collection, Mapping

from adaicl_core.finetune import rounds
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.tuned_scores import TunedScores
from adaicl_core.progress import Progress
from adaicl_core.simulation.outcome import Tuning
from adaicl_core.simulation.plan import Plan
from adaicl_core.types import Answer, Item


class Rounds:
    """The server's rounds, as if each took no time. One that is never scored is never trained."""

    def __init__(self, plan: Plan, progress: Progress) -> None:
        self._plan, self._progress = plan, progress
        self._at_last_round: Mapping[Item, Answer] = {}
        self._train: dict[Item, Answer] = {}
        self._scores: TunedScores | None = None

    def follow(self, labels: Mapping[Item, Answer], audited: Collection[Item]) -> None:
        """To be called after each label."""
        if self._plan.tune and not rounds.changes_to_go(labels, self._at_last_round):
            self._at_last_round, train = labels, rounds.to_train_on(labels, audited)
            if len(train) >= rounds.LEAST_TRAINED:
                self._train, self._scores = train, None

    def tuned(self, learner: Learner) -> Learner:
        """The learner with the last round's model, if there has been a round."""
        if not self._train:
            return learner
        if not self._scores:
            from adaicl_core.finetune.slow_learner import SlowLearner  # imports torch

            model = SlowLearner(self._plan.tune, learner.pool.question)
            model.train(self._train, self._plan.options.seed, self._progress)
            self._scores = TunedScores(model.log_probs, self._train.__contains__)
        return learner.with_tuned(self._scores)

    def outcome(self, learner: Learner) -> Tuning | None:
        return Tuning(len(self._train), *learner.verdict()) if learner.tuned else None
