"""Make a tuned model's confidence its chance of being right, as Guo et al. (2017) do."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from adaicl_core.finetune.classifier import TextClassifier
from adaicl_core.finetune.options import MethodName
from adaicl_core.finetune.splits import Split

_USUAL = 2.5  # of a model that has fitted its labels, and so is sure of nearly everything
_SPREAD = 0.5  # of the logarithm; a few held-out labels that are all right must not make it sure
_MOST_LABELS = 200


def temperature_of(classifier: TextClassifier, method: MethodName, split: Split) -> float:
    """Fitted to the labels that the model was not trained on. With none, it is the usual one."""
    if classifier.objective.scale:  # a number is read from the probabilities as they are
        return 1.0
    is_trained = method not in ("zero-shot", "in-context")
    held_out = split.dev if is_trained else split.dev + split.train
    if not held_out:
        return _USUAL
    items, labels = zip(*held_out[:: 1 + len(held_out) // _MOST_LABELS], strict=True)
    log_probs, shares = classifier.log_probs(items), list(map(classifier.objective.shares, labels))

    def loss(temperature: float) -> float:
        prior = np.log(temperature / (_USUAL if is_trained else 1)) ** 2 / (2 * _SPREAD**2)
        return float(prior - np.sum(log_softmax(log_probs / temperature, axis=1) * shares))

    return round(float(minimize_scalar(loss, bounds=(0.1, 100)).x), 2)
