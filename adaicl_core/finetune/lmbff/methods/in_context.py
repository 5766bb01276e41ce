"""A baseline: the untouched model sees a random example of each class, as GPT-3 does."""

from adaicl_core.finetune.classifier import TextClassifier
from adaicl_core.finetune.lmbff.context import TuningContext
from adaicl_core.finetune.splits import Split


def in_context(context: TuningContext, split: Split) -> TextClassifier:
    return context.prompted(shown=context.demonstrations(split, similar=False))
