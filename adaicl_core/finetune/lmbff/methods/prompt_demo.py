"""Prompt-based fine-tuning with a similar example of each class in the context."""

from adaicl_core.finetune.classifier import TextClassifier
from adaicl_core.finetune.lmbff.context import TuningContext
from adaicl_core.finetune.splits import Split


def prompt_demo(context: TuningContext, split: Split) -> TextClassifier:
    classifier = context.prompted(shown=context.demonstrations(split, similar=True))
    context.train(classifier, split)
    return classifier
