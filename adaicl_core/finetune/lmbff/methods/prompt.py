"""Prompt-based fine-tuning: the model learns to put the right label word in the blank."""

from adaicl_core.finetune.classifier import TextClassifier
from adaicl_core.finetune.lmbff.context import TuningContext
from adaicl_core.finetune.splits import Split


def prompt(context: TuningContext, split: Split) -> TextClassifier:
    classifier = context.prompted()
    context.train(classifier, split)
    return classifier
