"""A baseline: the untouched model fills the blank."""

from adaicl_core.tuning.classifier import Classifier
from adaicl_core.tuning.context import TuningContext
from adaicl_core.tuning.splits import Split


def zero_shot(context: TuningContext, split: Split) -> Classifier:
    return context.prompted()
