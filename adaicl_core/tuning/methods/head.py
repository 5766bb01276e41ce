"""A baseline: the usual fine-tuning, through a new head that starts from nothing."""

from adaicl_core.tuning.classifier import Classifier
from adaicl_core.tuning.context import TuningContext
from adaicl_core.tuning.splits import Split


def head(context: TuningContext, split: Split) -> Classifier:
    classifier = context.headed()
    context.train(classifier, split)
    return classifier
