"""Kinds of answer, one file each: its prompt, its reading, its estimator and its metric."""

from adaicl_core.tasks.free_text import FreeText, Remark
from adaicl_core.tasks.multi_choice import MultiChoice
from adaicl_core.tasks.number import Number
from adaicl_core.tasks.own_choices import OwnChoices
from adaicl_core.tasks.pairwise import Pairwise
from adaicl_core.tasks.ranking import Ranking
from adaicl_core.tasks.single_choice import SingleChoice
from adaicl_core.tasks.spans import Spans
from adaicl_core.tasks.task import Task
from adaicl_core.wording import Label, Wording

__all__ = [
    "FreeText",
    "Label",
    "MultiChoice",
    "Number",
    "OwnChoices",
    "Pairwise",
    "Ranking",
    "Remark",
    "SingleChoice",
    "Spans",
    "Task",
    "Wording",
]
