"""What to simulate, and on which rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from adaicl_core.analysis.regression import ClassRegression
from adaicl_core.finetune.rounds import why_not
from adaicl_core.learning.student import why_no_small_model
from adaicl_core.questions import Question
from adaicl_core.questions.choice import Choice
from adaicl_core.records.goal import DEFAULT_RECALL_TARGET, DEFAULT_TARGET
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES, SelectionOptions
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.types import Answer, Example, Item

PSEUDO_LABEL = "pseudo-label"
# Pseudo-labelling adds model-labelled examples, which have no place in a real project.
SIMULATED_STRATEGIES = STRATEGIES | {PSEUDO_LABEL: STRATEGIES["random"]}
_CURVE_STEP = 10


class PlanError(ValueError):
    """The plan cannot be carried out on these rows."""


@dataclass(frozen=True)
class Rows:
    """A labelled set, by row number."""

    items: dict[int, Item]
    labels: dict[int, Answer]
    groups: dict[int, str] = field(default_factory=dict)  # to count the classes by, such as years
    regression: ClassRegression | None = None  # of a class on these rows' columns

    def only(self, numbers: Sequence[int]) -> "Rows":
        return Rows(
            {n: self.items[n] for n in numbers},
            {n: self.labels[n] for n in numbers},
            {n: self.groups[n] for n in numbers if n in self.groups},
        )

    def examples(self) -> list[Example]:
        return [Example(item, self.labels[number]) for number, item in self.items.items()]

    def drawn(self, seed: int) -> "Rows":
        """Four fifths of the rows, so that seeds differ even where a strategy leaves no choice."""
        shuffled = np.random.default_rng(seed).permutation(list(self.items))
        return self.only(sorted(shuffled[: len(shuffled) * 4 // 5].tolist()))


@dataclass(frozen=True)
class Plan:
    """The settings of a simulation."""

    budget: int  # all labels, a k-means start too
    strategy: str = DEFAULT_STRATEGY
    options: SelectionOptions = field(default_factory=SelectionOptions)
    predictor: Literal["blend", "icl"] = "blend"
    examples: int = 0
    audit_share: float = 0.0
    whole_curve: bool = True  # else it is scored at the budget alone
    tune: str = ""  # the masked language model that the slow learner tunes; none by default
    target: float = DEFAULT_TARGET  # for the advice at the budget
    find: int | None = None  # a class whose likeliest texts come first, in place of the strategy's
    recall_target: float = DEFAULT_RECALL_TARGET
    max_error: float | None = None  # of the suggestions that are accepted
    opinions: tuple[AnswerSource, ...] = ()  # other models' answers, for test rows too
    opinion_budget: int | None = None  # each is asked about so many texts, as a chat model is
    names: tuple[str, ...] = ()  # of the labels in the report, if not the question's own
    small: bool = False  # whether to make and score the small model at the budget

    @property
    def checkpoints(self) -> list[int]:
        earlier = range(0, self.budget, _CURVE_STEP) if self.whole_curve else ()
        return [*earlier, self.budget]

    def check(self, question: Question, pool: Rows, has_test: bool) -> None:
        if self.predictor == "icl" and not question.takes_prompts:
            raise PlanError(
                "This kind of question takes no examples, so the predictor cannot be icl"
            )
        if self.tune and (reason := why_not(question)):
            raise PlanError(reason.removesuffix("."))
        if self.tune and (self.predictor == "icl" or self.strategy == PSEUDO_LABEL):
            raise PlanError("Tuning cannot go with the icl predictor or the pseudo-label strategy")
        if self.strategy not in SIMULATED_STRATEGIES:
            names = ", ".join(SIMULATED_STRATEGIES)
            raise PlanError(f"There is no strategy '{self.strategy}'. Choose one of: {names}")
        if self.opinions and self.predictor == "icl":
            raise PlanError("The icl predictor cannot use a model's answers")
        if self.opinion_budget is not None and not self.opinions:
            raise PlanError("A budget of requests needs a column of answers to replay")
        self._check_goal(question, pool)
        self._check_small(question)
        size = len(set(pool.items.values()))
        if not size:
            raise PlanError("The pool is too small: it needs at least two rows")
        if self.budget > size:
            raise PlanError(
                f"The budget of {self.budget} is larger than the pool: a seed draws {size} "
                "distinct texts, from four fifths of its rows"
            )
        if self.budget == len(pool.items) and not has_test:
            raise PlanError(
                f"The budget of {self.budget} leaves none of a seed's pool to score. "
                "Lower it, or give test rows"
            )

    def _check_small(self, question: Question) -> None:
        if self.small and (reason := why_no_small_model(question)):
            raise PlanError(f"Leave out --small: {reason}")
        if self.small and (self.predictor == "icl" or self.find is not None):
            raise PlanError("A small model cannot go with the icl predictor or a search")

    def _check_goal(self, question: Question, pool: Rows) -> None:
        counts = pool.groups or pool.regression
        if self.find is None and self.max_error is None and not counts:
            return
        if not isinstance(question, Choice):
            raise PlanError("Finding, counting and accepting need a task with classes")
        if self.predictor == "icl":
            raise PlanError("Finding, counting and accepting cannot use the icl predictor")
        if self.find is None:
            return
        if self.audit_share or self.max_error or counts:
            raise PlanError("A search draws no audits, so it cannot count or accept as well")
        if not any(self.find in question.classes_of(answer) for answer in pool.labels.values()):
            raise PlanError("A run has drawn no row with the label to find. Give more rows of it")
