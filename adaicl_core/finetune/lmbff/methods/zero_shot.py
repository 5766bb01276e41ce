"""A baseline: the untouched model fills the blank."""

from adaicl_core.finetune.classifier import TextClassifier
from adaicl_core.finetune.lmbff.context import TuningContext
from adaicl_core.finetune.splits import Split


def zero_shot(context: TuningContext, split: Split) -> TextClassifier:
    return context.prompted()
