"""The methods, one file each. A method turns a split into a classifier."""

from collections.abc import Callable

from adaicl_core.tuning.classifier import Classifier
from adaicl_core.tuning.context import TuningContext
from adaicl_core.tuning.methods.auto import auto
from adaicl_core.tuning.methods.head import head
from adaicl_core.tuning.methods.in_context import in_context
from adaicl_core.tuning.methods.prompt import prompt
from adaicl_core.tuning.methods.prompt_demo import prompt_demo
from adaicl_core.tuning.methods.zero_shot import zero_shot
from adaicl_core.tuning.options import MethodName
from adaicl_core.tuning.splits import Split

METHODS: dict[MethodName, Callable[[TuningContext, Split], Classifier]] = {
    "zero-shot": zero_shot,
    "in-context": in_context,
    "head": head,
    "prompt": prompt,
    "prompt-demo": prompt_demo,
    "auto": auto,
}
