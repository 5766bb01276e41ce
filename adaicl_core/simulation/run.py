"""Label a pool as an annotator would, and score the learner along the way."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.learning.predictor import Predictor
from adaicl_core.review import advise, is_audit_due, review
from adaicl_core.review.audits import audit_odds, draw_audit
from adaicl_core.simulation.audited import accepted, class_figures
from adaicl_core.simulation.outcome import Outcome, Run, Scored
from adaicl_core.simulation.plan import PSEUDO_LABEL, SIMULATED_STRATEGIES, Plan, Rows
from adaicl_core.simulation.search import search
from adaicl_core.simulation.tuning import Rounds
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.types import Example, Floats, Guess, Item, Reading

_MOST_PSEUDO_LABELS = 1000  # they are fitted again at every point of the curve

Predict = Callable[[Learner, Mapping[Item, Reading]], list[Guess]]


def simulate(plan: Plan, pools: Sequence[Rows], test: Rows | None, bulk: BulkReader) -> Outcome:
    """One run for each seed's pool. Without `test`, the unlabelled rest of the pool is scored."""
    for pool in pools:
        plan.check(bulk.reader.question, pool, has_test=test is not None)
    every_set = [*pools, test] if test else pools
    items = (item for rows in every_set for item in rows.items.values())
    readings = bulk.read_pool(items, embed_only=plan.predictor == "icl")
    runs = []
    for number, pool in enumerate(bulk.progress(pools, plan.strategy)):
        options = plan.options.model_copy(update={"seed": plan.options.seed + number})
        runs.append(_run(replace(plan, options=options), pool, test, readings, bulk))
    name = plan.strategy if plan.find is None else "find"
    return Outcome(name, bulk.reader.question.metric, runs)


def _run(
    plan: Plan, pool: Rows, test: Rows | None, readings: dict[Item, Reading], bulk: BulkReader
) -> Run:
    row_of = {item: row for row, item in reversed(pool.items.items())}
    own = {item: readings[item] for item in pool.items.values()}
    in_context = plan.predictor == "icl"

    def predict(learner: Learner, asked: Mapping[Item, Reading]) -> list[Guess]:
        if in_context:
            return bulk.in_context(learner, asked, plan.examples)
        return Predictor(learner, bulk).predict(list(asked), plan.examples, asked)

    learner = Learner(
        Pool(bulk.reader.question, own, bulk.reader.embed_labels()),
        SIMULATED_STRATEGIES[plan.strategy],
        plan.options,
        _remembered(bulk, own, plan.examples) if in_context else None,
    )

    def rest() -> Rows:
        picked = {row_of[item] for item in learner.labels}
        return pool.only([row for row in pool.items if row not in picked])

    read, found = ([], None) if plan.find is None else search(plan, learner, pool)
    scored, audited, rounds = {}, dict[Item, float](), Rounds(plan, bulk.progress)
    for labels in _label(plan, learner, pool, read, audited, bulk):
        rounds.follow(learner.labels, audited)
        if labels in plan.checkpoints:
            pseudo = plan.strategy == PSEUDO_LABEL
            judged = _with_pseudo_labels(learner, own, predict) if pseudo else rounds.tuned(learner)
            scored[labels] = _score(judged, test or rest(), readings, predict)
    learner = rounds.tuned(learner)
    picks, audits = (
        [row_of[item] for item in items] for items in (read or learner.labels, audited)
    )
    run = Run(picks, scored, audits, None, rounds.outcome(learner), found=found)
    run = replace(run, audit_weights=list(audited.values()))
    if in_context or learner.pool.question.is_generative or not (audited or plan.max_error):
        return run
    return _reviewed(plan, run, learner, audited, pool, rest())


def _reviewed(
    plan: Plan, run: Run, learner: Learner, audited: dict[Item, float], pool: Rows, rest: Rows
) -> Run:
    """The run with what the audits say at the budget."""
    if not rest.items:
        return run
    if learner.tuned:
        learner.tuned.read(learner.pool.items)
    truth = _score(learner, rest, learner.pool.readings, Learner.guess).score
    found, last = review(learner, audited, Counter(rest.items.values())), run.scored[plan.budget]
    names = plan.names or learner.pool.question.answers
    advice = advise(found, plan.target, names=names)._asdict()
    corrected = replace(last, confidence=found.correction.of(last.confidence))
    return replace(
        run,
        scored=run.scored | {plan.budget: corrected},
        estimated=(found.estimate, truth),
        figures={"advice": advice} | class_figures(found, pool, rest, names),
        accepted=accepted(found, rest, plan.max_error) if plan.max_error else None,
    )


def _label(
    plan: Plan,
    learner: Learner,
    pool: Rows,
    order: Sequence[Item],
    audited: dict[Item, float],
    bulk: BulkReader,
) -> Iterator[int]:
    """Yield the number of labels, from none to the budget. An `order` replaces the strategy's."""
    row_of = {item: row for row, item in reversed(pool.items.items())}
    rng, last_audit = np.random.default_rng([plan.options.seed, 2]), None
    yield 0
    for labels in bulk.progress(range(plan.budget), "Labelling"):
        if is_audit_due(labels, last_audit, plan.audit_share):
            unlabelled = [item for item in pool.items.values() if item not in learner.readings]
            drawn, weight = draw_audit(audit_odds(learner, unlabelled), rng)
            item, last_audit = unlabelled[drawn], labels
            audited[item] = weight
        else:
            (item,) = order[labels : labels + 1] or learner.rank(1)
        learner.teach(item, learner.pool.readings[item], pool.labels[row_of[item]])
        yield labels + 1


def _remembered(
    bulk: BulkReader, pool: Mapping[Item, Reading], shots: int
) -> Callable[[Learner], Floats]:
    """A strategy asks about the start of its round after every label."""
    known: dict[tuple[Example, ...], Floats] = {}

    def beliefs(learner: Learner) -> Floats:
        examples = tuple(Example(*pair) for pair in learner.labels.items())
        if examples not in known:
            found = bulk.k_shot(learner, pool, shots)
            known[examples] = np.stack([bulk.reader.question.model_beliefs(one) for one in found])
        return known[examples]

    return beliefs


def _with_pseudo_labels(
    learner: Learner, pool: Mapping[Item, Reading], predict: Predict
) -> Learner:
    """A learner that also takes its own predictions on the rest of the pool for labels."""
    taught, twin = learner.labels, learner.copy()
    guesses = dict(zip(pool, predict(learner, pool), strict=True))
    guessed = [item for item in pool if item not in taught and guesses[item].answer is not None]
    for item in sorted(guessed, key=lambda item: -guesses[item].confidence)[:_MOST_PSEUDO_LABELS]:
        twin.teach(item, pool[item], guesses[item].answer)
    return twin


def _score(
    learner: Learner, rows: Rows, readings: Mapping[Item, Reading], predict: Predict
) -> Scored:
    asked = {item: readings[item] for item in rows.items.values()}
    guess_of = dict(zip(asked, predict(learner, asked), strict=True))
    answers, confidence = zip(*(guess_of[item] for item in rows.items.values()), strict=True)
    truth = [rows.labels[row] for row in rows.items]
    right = np.array([guess == answer for guess, answer in zip(answers, truth, strict=True)])
    question = learner.pool.question
    scores = question.score(answers, truth), question.class_scores(answers, truth)
    return Scored(np.array(confidence), right, *scores)
