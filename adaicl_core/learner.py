"""The learner: readings and labels in, a ranking and suggestions out. It never runs a model."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from adaicl_core.blend import Blend
from adaicl_core.calibration import Calibration, expected_error
from adaicl_core.examples import ExampleStore
from adaicl_core.features import Features, scores_of
from adaicl_core.pool import Pool
from adaicl_core.selection import SelectionOptions, Situation, Strategy
from adaicl_core.self_training import SelfTraining
from adaicl_core.types import Example, Floats, Item, Reading

_LEAST_PROBABILITY = 1e-3


class Learner:
    def __init__(
        self,
        pool: Pool,
        strategy: Strategy,
        options: SelectionOptions | None = None,
        pool_beliefs: Callable[["Learner"], Floats] | None = None,
    ) -> None:
        """The strategy sees the blend's beliefs, unless `pool_beliefs` gives others."""
        self.pool = pool
        self._strategy, self._options = strategy, options or SelectionOptions()
        self._pool_beliefs = pool_beliefs or Learner._blended_pool
        self._examples = ExampleStore(width=pool.features.views[0].shape[1])
        self._readings: dict[Item, Reading] = {}  # of the examples, in their order
        self._blend: Blend | None = None
        self._on_sample: tuple[SelfTraining, Calibration] | None = None

    @property
    def labels(self) -> dict[Item, int]:
        """Every label taught, oldest first."""
        return dict(self._examples)

    def can_use(self, reading: Reading) -> bool:
        """Whether the item has been read by all the models that read the pool."""
        return reading.scores is not None or not self.pool.frame.uses_model

    def teach(self, item: Item, reading: Reading, label: int) -> None:
        """Add or change a label. The item need not be in the pool."""
        classes = self.pool.features.priors.shape[2]
        if not 0 <= label < classes:
            raise ValueError(f"label {label} is not one of the task's {classes}")
        embedding = self._embedding(reading)
        self.forget(item)
        self._examples.add(Example(item, label), embedding)
        self._readings[item] = reading
        self._blend = self._on_sample = None

    def forget(self, item: Item) -> None:
        if self._readings.pop(item, None):
            self._examples.remove(item)
            self._blend = self._on_sample = None

    def copy(self) -> "Learner":
        """An independent learner that knows the same, to ask what a label would change."""
        twin = copy.copy(self)
        twin._examples, twin._readings = self._examples.copy(), dict(self._readings)
        return twin

    def rank(
        self, count: int, excluded: Iterable[Item] = (), in_hand: Iterable[Item] = ()
    ) -> list[Item]:
        """The `count` most useful unlabelled items, best first.

        `in_hand` items are being labelled by someone, so their regions count as covered.
        """
        pool = self.pool
        labelled, taken = pool.rows(self._readings), pool.rows(in_hand)
        unavailable = np.concatenate([labelled, taken, pool.rows(excluded)])
        candidates = np.setdiff1d(np.arange(len(pool)), unavailable)

        def beliefs_after(labels: int) -> Floats:
            earlier = self.copy() if labels < len(labelled) else self
            for row in labelled[labels:]:
                earlier.forget(pool.items[row])
            return self._pool_beliefs(earlier)

        situation = Situation(
            beliefs_after, pool.embeddings, pool.joined, candidates, labelled, taken, self._options
        )
        return [pool.items[row] for row in self._strategy(situation, count)]

    def nearest_examples(self, item: Item, reading: Reading, count: int) -> list[Example]:
        """The examples for an item's k-shot prompt, nearest first. Its own label is not one."""
        return self._examples.nearest(item, self._embedding(reading), count)

    def predict(self, readings: Sequence[Reading]) -> Floats:
        """The probability of each label, as (items, labels)."""
        features = self.pool.frame.features(readings)
        return self._probabilities(features, self._beliefs(features))

    def predict_k_shot(
        self, readings: Sequence[Reading], k_shot: Floats, held_out: Mapping[Item, Floats]
    ) -> Floats:
        """The same, with the items' k-shot readings, as (items, labels), for a further prior.

        That prior is judged on `held_out`: labelled items' k-shot readings, made without their
        own label. An item that has none stands in with its zero-shot reading.
        """
        if not self._readings:
            return self.predict(readings)
        frame = self.pool.frame
        judged = [
            held_out.get(item, scores_of(own).log_probs) for item, own in self._readings.items()
        ]
        blend = self._fit(frame.with_k_shot(self._labelled_features(), np.stack(judged)))
        features = frame.features(readings)
        return self._probabilities(features, blend.beliefs(frame.with_k_shot(features, k_shot)))

    def _probabilities(self, features: Features, beliefs: Floats) -> Floats:
        trained, calibration = self._on_sample = self._on_sample or self._fit_on_sample()
        return calibration.probabilities(beliefs + trained.correction(features, beliefs))

    def _fit_on_sample(self) -> tuple[SelfTraining, Calibration]:
        trained = SelfTraining(self.pool.sample, self._beliefs(self.pool.sample.features))
        error = expected_error(trained.disagreement(), len(self._readings))
        return trained, Calibration(trained.sample_beliefs, error)

    def _blended_pool(self) -> Floats:
        """Self-training hides the doubt that selection looks for, so strategies go without it."""
        positive = np.maximum(self._beliefs(self.pool.features), _LEAST_PROBABILITY)
        return np.asarray(positive / positive.sum(axis=1, keepdims=True))

    def _beliefs(self, features: Features) -> Floats:
        if not self._readings:
            return np.asarray(features.priors[-1])
        self._blend = self._blend or self._fit(self._labelled_features())
        return self._blend.beliefs(features)

    def _fit(self, labelled: Features) -> Blend:
        return Blend(labelled, np.array([example.label for example in self._examples]))

    def _labelled_features(self) -> Features:
        return self.pool.frame.features(list(self._readings.values()))

    def _embedding(self, reading: Reading) -> Floats:
        return self.pool.frame.features([reading]).views[0].ravel()
