"""Written answers: the language model's own, with examples unless they are seen to hurt."""

from collections.abc import Callable, Sequence

import numpy as np

from adaicl_core.estimators.protocols import Fit, Known, KShot
from adaicl_core.estimators.views import Centred, closeness, scores_of
from adaicl_core.types import NO_PREDICTION, Floats, Prediction, Reading, Scores


def written_guess(scores: Scores | None) -> Prediction:
    """The paper's confidence is the tokens' mean log-probability; this is its exponential."""
    if not scores or not scores.text:
        return NO_PREDICTION
    return Prediction(scores.text, float(np.exp(scores.log_probs[0])))


class Writing:
    """The estimator for written answers, on one pool."""

    def __init__(self, pool: Sequence[Reading], overlap: Callable[[str, str], float]) -> None:
        self.overlap, self.centred = overlap, Centred(pool)
        self.points = self.centred(pool)
        self.confidence = np.array(
            [written_guess(scores_of(reading)).confidence for reading in pool]
        )

    def fit(self, known: Known) -> "WritingFit":
        return WritingFit(self, known)


class WritingFit(Fit):
    """Chooses between the answer written with examples and the one written without."""

    def __init__(self, pool: Writing, known: Known) -> None:
        self._pool, self._known = pool, known

    def pool_beliefs(self) -> Floats:
        """Writing the pool again after each label is too slow, so a near example lifts doubt."""
        pool = self._pool
        covered = closeness(pool.points, pool.centred, self._known.readings)
        return np.asarray(1 - (1 - pool.confidence) * (1 - covered))[:, None]

    def guesses(self, readings: Sequence[Reading], k_shot: KShot | None) -> list[Prediction]:
        without = list(map(scores_of, readings))
        if not k_shot:
            return list(map(written_guess, without))
        pairs = zip(k_shot.asked, without, strict=True)
        hurts = self._gain_from_examples(k_shot) < 0
        return [written_guess(plain if hurts and plain else guided) for guided, plain in pairs]

    def _gain_from_examples(self, k_shot: KShot) -> float:
        overlap, known = self._pool.overlap, self._known
        return sum(
            overlap(guided.text, answer) - overlap(own.text, answer)
            for guided, own, answer in zip(
                k_shot.held_out, map(scores_of, known.readings), known.answers, strict=True
            )
            if guided and own
        )
