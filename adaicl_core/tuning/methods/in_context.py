"""A baseline: the untouched model sees a random example of each class, as GPT-3 does."""

from adaicl_core.tuning.classifier import Classifier
from adaicl_core.tuning.context import TuningContext
from adaicl_core.tuning.splits import Split


def in_context(context: TuningContext, split: Split) -> Classifier:
    return context.prompted(shown=context.demonstrations(split, similar=False))
