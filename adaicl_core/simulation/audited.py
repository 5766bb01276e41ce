"""What the results of a simulation say of the unlabelled rest, beside the truth."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from adaicl_core.questions.choice import Choice
from adaicl_core.review.comparison import Compared
from adaicl_core.review.evidence import Share
from adaicl_core.simulation.plan import Rows
from adaicl_core.study import Study
from adaicl_core.types import Answer


class Accepted(NamedTuple):
    """The suggestions that the audits let through."""

    share: float  # of the unlabelled rest
    error: float  # their true error rate, or 0 if there are none
    more_audits: int | None


def unlabelled(study: Study, pool: Rows) -> Rows:
    labels = study.replies.item_labels
    return pool.only([row for row, item in pool.items.items() if item not in labels])


def accepted(study: Study, pool: Rows) -> Accepted:
    rule, rest = study.rule, unlabelled(study, pool)
    if not (rule and study.predictor):
        return Accepted(0.0, 0.0, None)
    guessed = zip(rest.items, study.predictor.predict(rest.items.values()), strict=True)
    wrong = [guess.label != rest.labels[row] for row, guess in guessed if rule.accepts(row, guess)]
    share, error = len(wrong) / max(len(rest.items), 1), sum(wrong) / max(len(wrong), 1)
    return Accepted(share, error, rule.summary.more_audits)


def figures(study: Study, pool: Rows) -> dict[str, Any] | None:
    """The estimate and each class's figures as the report has them, each with its `truth`."""
    results, rest, question = study.results(), unlabelled(study, pool), study.records.question
    if not (results.estimate and results.advice and study.predictor and study.review):
        return None
    guessed = [guess.label for guess in study.predictor.predict(rest.items.values())]
    truth, groups = list(rest.labels.values()), defaultdict[str, list[int]](list)
    found = results.estimate._asdict() | {"truth": question.score(guessed, truth)}
    found["advice"] = results.advice._asdict()
    if not (results.per_class and results.shares):
        return found
    for row, group in pool.groups.items():
        groups[group].append(row)
    true, classes = question.class_scores(guessed, truth), {}
    for (name, one), own in zip(results.per_class.classes.items(), question.answers, strict=False):
        classes[name] = {"audits": one.audits} | {
            key: interval and interval._asdict() | {"truth": getattr(true.get(own), key, 0.0)}
            for key, interval in (("precision", one.precision), ("recall", one.recall))
        }
    return found | {
        "shares": _with_truth(study, results.shares, pool),
        "shares_by": {
            group: _with_truth(study, study.review.shares_of(rows), pool.only(rows))
            for group, rows in sorted(groups.items())
        },
        "classes": classes,
        "comparison": [_compared(study, one, rest, guessed) for one in results.comparison],
        "macro_f1": results.per_class.macro_f1,
        "baseline": results.per_class.baseline,
    }


def _compared(study: Study, found: Compared, rest: Rows, guessed: list[Answer]) -> dict[str, Any]:
    """The truth is known only for a source that has answered all the rows it is judged on."""
    assert study.review
    rival = next(one for one in study.review.rivals if one.name == found.source)
    right = [
        (rival.answers[item] == rest.labels[row], ours == rest.labels[row])
        for (row, item), ours in zip(rest.items.items(), guessed, strict=True)
        if item in rival.answers
    ]
    its, ours = np.mean(right, axis=0).tolist() if len(right) == found.tasks else (None, None)
    truths = {"accuracy": its, "ours": ours, "lead": None if its is None else ours - its}
    intervals = {key: getattr(found, key)._asdict() | {"truth": truths[key]} for key in truths}
    return found._asdict() | intervals


def _with_truth(study: Study, shares: dict[str, Share], rows: Rows) -> dict[str, Any]:
    question = study.records.question
    assert isinstance(question, Choice)
    truth = np.mean(question.shares(list(rows.labels.values())) > 0, axis=0).tolist()
    parts = zip(shares.items(), truth, strict=False)
    return {name: share._asdict() | {"truth": true} for (name, share), true in parts}
