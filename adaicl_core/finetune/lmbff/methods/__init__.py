"""The methods, one file each. A method turns a split into a classifier."""

from collections.abc import Callable

from adaicl_core.finetune.classifier import TextClassifier
from adaicl_core.finetune.lmbff.context import TuningContext
from adaicl_core.finetune.lmbff.methods.auto import auto
from adaicl_core.finetune.lmbff.methods.head import head
from adaicl_core.finetune.lmbff.methods.in_context import in_context
from adaicl_core.finetune.lmbff.methods.prompt import prompt
from adaicl_core.finetune.lmbff.methods.prompt_demo import prompt_demo
from adaicl_core.finetune.lmbff.methods.zero_shot import zero_shot
from adaicl_core.finetune.options import MethodName
from adaicl_core.finetune.splits import Split

METHODS: dict[MethodName, Callable[[TuningContext, Split], TextClassifier]] = {
    "zero-shot": zero_shot,
    "in-context": in_context,
    "head": head,
    "prompt": prompt,
    "prompt-demo": prompt_demo,
    "auto": auto,
}
