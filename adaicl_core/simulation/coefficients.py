"""A simulation's regression, beside the one that all of the pool's labels give."""

from typing import Any

import numpy as np

from adaicl_core.analysis.regression import Audited
from adaicl_core.questions.choice import Choice
from adaicl_core.simulation.plan import Rows
from adaicl_core.study import Study


def coefficients(study: Study, pool: Rows) -> dict[str, Any]:
    """What to add to the run's estimate: nothing, unless the pool has a regression."""
    question, regression = study.records.question, pool.regression
    if not (regression and study.review):
        return {}
    assert isinstance(question, Choice)
    classes = (question.classes_of(pool.labels[row]) for row in regression.tasks.tolist())
    truth = regression.fitted_to(np.array([regression.outcome in own for own in classes]))
    found = Audited(study.review, regression).coefficients().items()
    return {"coefficients": {term: one._asdict() | {"truth": truth[term]} for term, one in found}}
