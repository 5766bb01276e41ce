"""Lower the confidence in a text that is unlike those that were learnt from."""

from adaicl_core.learning.correction import NO_CORRECTION
from adaicl_core.questions import Question
from adaicl_core.types import Prediction


def doubted(guess: Prediction, familiarity: float, question: Question) -> Prediction:
    """Its probabilities move towards even ones. The answer stays."""
    if familiarity >= 1 or guess.label is None:
        return guess
    chances, classes = guess.probabilities, 0
    if chances is not None:
        classes = len(chances)
        chances = familiarity * chances + (1 - familiarity) / classes
    confidence = lowered(guess.confidence, familiarity, classes)
    changed = Prediction(guess.label, confidence, chances, guess.is_from_student)
    return NO_CORRECTION.shown([changed], question)[0]


def lowered(confidence: float, familiarity: float, classes: int) -> float:
    """The less familiar, the nearer to a blind guess."""
    blind = 1 / classes if classes else 0
    return float(min(confidence, blind + familiarity * (confidence - blind)))
