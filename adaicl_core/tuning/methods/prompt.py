"""Prompt-based fine-tuning: the model learns to put the right label word in the blank."""

from adaicl_core.tuning.classifier import Classifier
from adaicl_core.tuning.context import TuningContext
from adaicl_core.tuning.splits import Split


def prompt(context: TuningContext, split: Split) -> Classifier:
    classifier = context.prompted()
    context.train(classifier, split)
    return classifier
