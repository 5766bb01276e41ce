"""Other models' answers in a simulation: given whole, or bought one by one within a budget."""

from dataclasses import replace
from typing import Any

from adaicl_core.questions import Question
from adaicl_core.questions.choice import Choice
from adaicl_core.questions.metrics import macro_f1
from adaicl_core.simulation.plan import Plan, Rows
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.study import Study

_BATCH = 16  # answers between two fits


def asked(plan: Plan, study: Study) -> Study:
    """With all the recorded answers that the study would buy now."""
    if (budget := plan.opinion_budget) is None:
        return study
    for recorded in plan.opinions:
        own = study.answer_sources.get(recorded.name) or AnswerSource(recorded.name)
        while asks := dict(study.worth_asking(own.name, budget - len(own.asked), _BATCH)):
            said = {item: recorded.said[item] for item in asks if item in recorded.said}
            own = replace(
                own.extended(said),
                unreadable=own.unreadable | (asks.keys() - said.keys()),
                trial=own.trial.difference(asks) | {item for item in asks if asks[item]},
            )
            study = study.with_answers(own)
    return study


def alone(
    source: AnswerSource, question: Question, pool: Rows, test: Rows | None
) -> dict[str, Any]:
    """How much of it could be read, and its own score. A row that it leaves open is wrong."""
    assert isinstance(question, Choice)
    scored = test or pool
    count = source.counted([*pool.items.values(), *(test.items.values() if test else ())])
    answers, truth = source.answers(question.allows_several), list(scored.labels.values())
    guessed = [answers.get(item) for item in scored.items.values()]
    macro = macro_f1(question.class_scores(guessed, truth)) or 0
    scores = {"score": question.score(guessed, truth), "macro_f1": macro}
    return count._asdict() | {name: round(100 * one, 2) for name, one in scores.items()}
