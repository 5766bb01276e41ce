"""Prompt-based fine-tuning with a similar example of each class in the context."""

from adaicl_core.tuning.classifier import Classifier
from adaicl_core.tuning.context import TuningContext
from adaicl_core.tuning.splits import Split


def prompt_demo(context: TuningContext, split: Split) -> Classifier:
    classifier = context.prompted(shown=context.demonstrations(split, similar=True))
    context.train(classifier, split)
    return classifier
