"""Label a pool as an annotator would, and score the study's predictor along the way."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.learning.predictor import Predictor
from adaicl_core.questions.choice import Choice
from adaicl_core.records.goal import Goal
from adaicl_core.records.records import Records
from adaicl_core.records.replies import Replies
from adaicl_core.records.tasks import Tasks
from adaicl_core.simulation.audited import accepted, figures
from adaicl_core.simulation.coefficients import coefficients
from adaicl_core.simulation.opinions import asked
from adaicl_core.simulation.outcome import Outcome, Run, Scored
from adaicl_core.simulation.plan import PSEUDO_LABEL, SIMULATED_STRATEGIES, Plan, Rows
from adaicl_core.simulation.search import SearchTally, batch_size
from adaicl_core.simulation.small import small_scores
from adaicl_core.simulation.tuning import Rounds
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.study import Study
from adaicl_core.types import Example, Floats, Item, Prediction, Reading

_MOST_PSEUDO_LABELS = 1000  # they are fitted again at every point of the curve
_LABELS_A_REVIEW = 10  # while accepted tasks leave the queue; the server's reviews lag too


def simulate(plan: Plan, pools: Sequence[Rows], test: Rows | None, bulk: BulkReader) -> Outcome:
    """One run for each seed's pool. Without `test`, the unlabelled rest of the pool is scored."""
    for pool in pools:
        plan.check(bulk.reader.question, pool, has_test=test is not None)
    every_set = [*pools, test] if test else pools
    items = (item for rows in every_set for item in rows.items.values())
    readings = (
        bulk.read(items, bulk.reader.quick) if plan.predictor == "icl" else bulk.read_pool(items)
    )
    runs = []
    for number, pool in enumerate(bulk.progress(pools, plan.strategy)):
        options = plan.options.model_copy(update={"seed": plan.options.seed + number})
        own = replace(plan, options=options)
        runs.append(_run(own, begin(own, pool, readings, bulk), pool, test))
    name = plan.strategy if plan.find is None else "find"
    return Outcome(name, bulk.reader.question.metric, runs)


def begin(plan: Plan, pool: Rows, readings: Mapping[Item, Reading], bulk: BulkReader) -> Study:
    """The study before any label. Its tasks are the pool's rows."""
    question, own = bulk.reader.question, {item: readings[item] for item in pool.items.values()}
    classes = question.answers[: len(question.labels)] if isinstance(question, Choice) else ()
    names, goal = plan.names or classes, Goal("label", None, plan.recall_target, plan.max_error)
    learner = Learner(
        Pool(question, own, bulk.reader.prompter.names),
        SIMULATED_STRATEGIES[plan.strategy],
        plan.options,
        _remembered(bulk, own, plan.examples) if plan.predictor == "icl" else None,
    )
    study = Study(
        Records(question, names, Replies(Tasks(pool.items))),
        bulk,
        plan.strategy,
        plan.audit_share,
        plan.examples,
        goal=goal if plan.find is None else goal._replace(job="find", find=names[plan.find]),
        target=plan.target,
        readings=readings,
    ).with_learner(learner)
    return study.with_answers(*plan.opinions) if plan.opinion_budget is None else asked(plan, study)


def labelling(
    study: Study, pool: Rows, seed: int, then: Callable[[Study], Study] = lambda study: study
) -> Iterator[Study]:
    """The study after each answer and what `then` follows it, until no task is left."""
    rng, waiting = np.random.default_rng([seed, 2]), list[int]()
    while True:
        if study.is_audit_due():
            study = study.with_servings(study.draw_audit(rng))
        # Accepted tasks come last.
        waiting = waiting or study.next_tasks(batch_size(study))
        if not (waiting := waiting or replace(study, rule=None).next_tasks(1)):
            return
        task = waiting.pop(0)
        study = then(study.served(task).answered(task, pool.labels[task]))
        if study.goal.error_in_force and not len(study.replies.every) % _LABELS_A_REVIEW:
            study = study.reviewed()
        yield study


def _run(plan: Plan, study: Study, pool: Rows, test: Rows | None) -> Run:
    rounds, last = Rounds(plan, study.bulk.progress), study
    search = SearchTally(study, pool) if study.goal.find else None
    scored, steps = {}, labelling(study, pool, plan.options.seed, partial(asked, plan))
    for labels in study.bulk.progress(range(plan.budget + 1), "Labelling"):
        if labels:
            study = last = next(steps)
            rounds.follow(study)
            if search:
                search.follow(study)
        if labels in plan.checkpoints:
            study = rounds.tuned(study)
            is_reviewed = labels == plan.budget and _has_figures(plan, study)
            study = study.reviewed() if is_reviewed else study
            rest = [row for row in pool.items if row not in study.replies.closed]
            scored[labels] = _score(plan, study, test or pool.only(rest))
    while search and not search.is_done:
        search.follow(last := next(steps))
    audits, predictor = study.records.audits, _predictor(study)
    estimate = figures(study, pool) if study.review else None
    return Run(
        picked=[reply.task for reply in last.replies.every],
        scored=scored,
        audited=list(audits),
        estimate=estimate and estimate | coefficients(study, pool),
        tuning=rounds.outcome(predictor),
        audit_weights=[audit.weight for audit in audits.values()],
        found=search.outcome() if search else None,
        accepted=accepted(study, pool) if study.rule else None,
        small=small_scores(study, pool, test) if plan.small else None,
    )


def _has_figures(plan: Plan, study: Study) -> bool:
    is_blend = plan.predictor != "icl" and not study.records.question.is_generative
    return is_blend and bool(study.records.audits or plan.max_error)


def _predictor(study: Study) -> Predictor:
    assert study.predictor
    return study.predictor


def _remembered(
    bulk: BulkReader, pool: Mapping[Item, Reading], shots: int
) -> Callable[[Learner], Floats]:
    """A strategy asks about the start of its round after every label."""
    known: dict[tuple[Example, ...], Floats] = {}

    def beliefs(learner: Learner) -> Floats:
        examples = tuple(Example(*pair) for pair in learner.labels.items())
        if examples not in known:
            found, question = Predictor(learner, bulk, shots).k_shot(pool), bulk.reader.question
            known[examples] = np.stack([question.model_beliefs(found[item]) for item in pool])
        return known[examples]

    return beliefs


def _predict(
    plan: Plan, predictor: Predictor, items: Iterable[Item], readings: Mapping[Item, Reading]
) -> dict[Item, Prediction]:
    read = {item: readings[item] for item in items}
    found = predictor.in_context(read) if plan.predictor == "icl" else predictor.predict(read, read)
    return dict(zip(read, found, strict=True))


def _with_pseudo_labels(plan: Plan, predictor: Predictor) -> Predictor:
    """One that also takes its own predictions on the rest of the pool for labels."""
    twin, pool = predictor.learner.copy(), predictor.learner.pool.readings
    guesses = _predict(plan, predictor, pool, pool)
    guessed = [i for i in pool if i not in twin.readings and guesses[i].label is not None]
    for item in sorted(guessed, key=lambda item: -guesses[item].confidence)[:_MOST_PSEUDO_LABELS]:
        twin.teach(item, pool[item], guesses[item].label)
    return replace(predictor, learner=twin)


def _score(plan: Plan, study: Study, rows: Rows) -> Scored:
    predictor, question = _predictor(study), study.records.question
    if plan.strategy == PSEUDO_LABEL:
        predictor = _with_pseudo_labels(plan, predictor)
    guess_of = _predict(plan, predictor, rows.items.values(), study.readings)
    answers, confidence = zip(*(guess_of[item] for item in rows.items.values()), strict=True)
    truth = [rows.labels[row] for row in rows.items]
    right = np.array([guess == answer for guess, answer in zip(answers, truth, strict=True)])
    scores = question.score(answers, truth), question.class_scores(answers, truth)
    return Scored(np.array(confidence), right, *scores)
