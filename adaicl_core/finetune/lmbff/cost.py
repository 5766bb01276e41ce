"""Estimate how long a method will take, from the speed of a few of its own rows."""

import time
from math import ceil
from typing import NamedTuple

from adaicl_core.finetune.lmbff.context import TuningContext
from adaicl_core.finetune.lmbff.templates import LONGEST, blank_places
from adaicl_core.finetune.options import MethodName
from adaicl_core.finetune.splits import Split, for_search
from adaicl_core.finetune.training import BATCH, most_steps

_TRAINING_PASSES = 4.5  # a row's share of a step, in forward passes
_QUICK_EPOCHS = 5  # labels are seldom fitted sooner
_BEAM_PASSES = 0.1  # one token of one beam of T5-base, for one row


class TuningCost(NamedTuple):
    """How many fine-tunings a method makes, and how long they may take."""

    fine_tunings: int
    least_seconds: float
    most_seconds: float


def cost_of(context: TuningContext, method: MethodName, split: Split, test_rows: int) -> TuningCost:
    """Of one split. It loads the model, so it also finds what stands in the way of training."""
    has_demonstrations = method in ("in-context", "prompt-demo")
    shown = context.demonstrations(split, similar=False) if has_demonstrations else None
    classifier = context.prompted(shown=shown) if method != "head" else context.headed()
    sample = [item for item, _ in split.train[:: ceil(len(split.train) / BATCH)]]
    classifier.log_probs(sample, draws=1)  # the first pass reads the weights from disk
    started = time.perf_counter()
    classifier.log_probs(sample, draws=1)
    a_row = (time.perf_counter() - started) / len(sample)

    fixed, trained = float(test_rows * classifier.draws), [split]
    if method in ("zero-shot", "in-context"):
        trained = []
    elif method == "auto":
        search = context.search
        small = for_search(context.objective, split, context.shots, context.seed)
        trained = [small] * (1 + search.templates + search.word_sets) + [split] * (not split.dev)
        beams = max(search.beam, search.templates) * len(blank_places(len(sample[0])))
        a_template = _BEAM_PASSES * LONGEST + 1  # to write it, and to try it zero-shot
        fixed += bool(search.templates) * a_template * beams * len(small.train)

    def seconds(epochs_at_most: float) -> float:
        passes = fixed
        for train, dev in trained:
            epochs = (context.steps or most_steps(len(train))) / ceil(len(train) / BATCH)
            passes += min(epochs, epochs_at_most) * (_TRAINING_PASSES * len(train) + len(dev))
        return a_row * passes

    return TuningCost(len(trained), seconds(_QUICK_EPOCHS), seconds(float("inf")))
