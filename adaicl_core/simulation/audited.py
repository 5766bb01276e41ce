"""What the audits of a simulation say of the unlabelled rest, beside the truth."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from adaicl_core.review import Review
from adaicl_core.review.evidence import Evidence
from adaicl_core.review.shares import shares
from adaicl_core.simulation.plan import Rows


class Accepted(NamedTuple):
    """The suggestions that the audits let through."""

    share: float  # of the unlabelled rest
    error: float  # their true error rate, or 0 if there are none
    more_audits: int | None


def accepted(found: Review, rest: Rows, max_error: float) -> Accepted:
    rule = found.acceptance(max_error)
    guessed = ((found.guesses[item], answer) for item, answer in rest.examples())
    wrong = [guess.answer != answer for guess, answer in guessed if rule and rule.accepts(guess)]
    share, error = len(wrong) / max(len(rest.items), 1), sum(wrong) / max(len(wrong), 1)
    return Accepted(share, error, rule.more_audits if rule else None)


def class_figures(found: Review, pool: Rows, rest: Rows, names: Sequence[str]) -> dict[str, Any]:
    """Each class's share, precision and recall, as the report has them."""
    if not ((evidence := found.evidence) and found.per_class):
        return {}
    question, groups = evidence.question, defaultdict[str, list[int]](list)
    for row, group in pool.groups.items():
        groups[group].append(row)
    guessed = [found.guesses[item].answer for item in rest.items.values()]
    true, classes = question.class_scores(guessed, list(rest.labels.values())), {}
    for name, own, one in zip(names, question.answers, found.per_class.classes, strict=False):
        score = true.get(own)
        classes[name] = {"audits": one.audits} | {
            key: interval and interval._asdict() | {"truth": getattr(score, key, 0.0)}
            for key, interval in (("precision", one.precision), ("recall", one.recall))
        }
    return {
        "shares": _shares(evidence, pool, rest, names),
        "shares_by": {
            group: _shares(evidence, pool.only(groups[group]), rest, names)
            for group in sorted(groups)
        },
        "classes": classes,
        "macro_f1": found.per_class.macro_f1,
        "baseline": found.per_class.baseline,
    }


def _shares(evidence: Evidence, rows: Rows, rest: Rows, names: Sequence[str]) -> dict[str, Any]:
    tasks = [(item, None if n in rest.items else rows.labels[n]) for n, item in rows.items.items()]
    truth = evidence.marks(rows.labels.values()).mean(axis=0).tolist()
    parts = zip(names, shares(evidence, tasks), truth, strict=False)
    return {name: share._asdict() | {"truth": true} for name, share, true in parts}
