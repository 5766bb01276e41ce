"""The small model in a simulation."""

from adaicl_core.learning.lessons import lessons_of
from adaicl_core.learning.student import distilled
from adaicl_core.questions.metrics import macro_f1
from adaicl_core.simulation.outcome import SmallScores
from adaicl_core.simulation.plan import Rows
from adaicl_core.study import Study

_SCORED_EVERY = 5


def small_scores(study: Study, pool: Rows, test: Rows | None) -> SmallScores:
    """Without `test`, it is scored on a fifth of the unlabelled rows, and not trained on those."""
    hidden, question, bulk = study.records.audited_items, study.records.question, study.bulk
    if not test:
        rest = [row for row, item in pool.items.items() if item not in study.replies.left_at]
        test = pool.only((rest or list(pool.items))[::_SCORED_EVERY])
        hidden |= set(test.items.values())
    assert study.predictor
    lessons = lessons_of(study.predictor, hidden=hidden, progress=bulk.progress)
    network, rule, _ = distilled(bulk.reader, lessons, bulk.progress)
    items, truth = zip(*test.examples(), strict=True)
    answers = [one.label for one in rule.predictions(network.outputs(items, bulk.progress).logits)]
    macro = macro_f1(question.class_scores(answers, truth))
    return SmallScores(question.score(answers, truth), macro or 0)
