"""A baseline: the usual fine-tuning, through a new head that starts from nothing."""

from adaicl_core.finetune.classifier import TextClassifier
from adaicl_core.finetune.lmbff.context import TuningContext
from adaicl_core.finetune.splits import Split


def head(context: TuningContext, split: Split) -> TextClassifier:
    classifier = context.headed()
    context.train(classifier, split)
    return classifier
