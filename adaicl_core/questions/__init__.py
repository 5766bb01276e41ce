"""Kinds of answer, one file each: its prompt, its reading, its estimator and its metric."""

from adaicl_core.questions.free_text import FreeText, Remark
from adaicl_core.questions.multi_choice import MultiChoice
from adaicl_core.questions.number import Number
from adaicl_core.questions.own_choices import OwnChoices
from adaicl_core.questions.pairwise import Pairwise
from adaicl_core.questions.question import Question
from adaicl_core.questions.ranking import Ranking
from adaicl_core.questions.single_choice import SingleChoice
from adaicl_core.questions.spans import Spans
from adaicl_core.text.wording import Label, Wording

__all__ = [
    "FreeText",
    "Label",
    "MultiChoice",
    "Number",
    "OwnChoices",
    "Pairwise",
    "Question",
    "Ranking",
    "Remark",
    "SingleChoice",
    "Spans",
    "Wording",
]
