"""The default learner on six real tasks that the language model was not trained on."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from adaicl_backend.json_type import Json
from adaicl_core.estimators.decisions import DEFAULT_AIM, Aim
from adaicl_core.learning.learner import Learner
from adaicl_core.questions.choice import Choice
from adaicl_core.questions.metrics import macro_f1
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.simulation import Plan, simulate
from benchmarks.evidence.bench import Bench, point_at, pool_of, print_table

SETS = (
    *("citation_intent", "counselling", "fomc_tone"),
    *("nudging_screening", "policy_topics", "technical_debt"),
)
SEEDS = 3
BUDGETS = (30, 100, 300)
_COMPARED = 100  # labels


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    shown = (0, *BUDGETS)
    ours = {name: curve(bench, name, seeds) for name in sets}
    random = {name: curve(bench, name, seeds, "random") for name in sets}
    points = {
        name: [
            *(point_at(ours[name], labels) for labels in shown),
            _with_all_labels(bench, name, seeds),
            point_at(random[name], _COMPARED),
        ]
        for name in sets
    }
    rows = [[name, *(cell([point]) for point in own)] for name, own in points.items()]
    rows.append(["Mean", *map(cell, zip(*points.values(), strict=True))])
    print_table(
        ["Accuracy / macro-F1", *map(str, shown), "All", f"Random order, {_COMPARED}"], rows
    )

    exact = [curve(bench, name, seeds, aim="accuracy") for name in sets]
    rows = [
        [title, *(cell([point_at(report, labels) for report in reports]) for labels in shown)]
        for title, reports in (("Random order", list(random.values())), ("For accuracy", exact))
    ]
    errors = (fmean(point_at(r, n)["calibration_error"] for r in ours.values()) for n in shown)
    rows.append(["Calibration error", *(f"{error:.3f}" for error in errors)])
    print_table(["Labels", *map(str, shown)], rows)


def curve(
    bench: Bench, name: str, seeds: int, strategy: str = DEFAULT_STRATEGY, aim: Aim = DEFAULT_AIM
) -> Json:
    """What `adaicl simulate` reports on the whole set."""

    def measure() -> Json:
        dataset = bench.dataset(name, None, None)
        assert isinstance(dataset.question, Choice)
        bulk = bench.simulator.reader(replace(dataset.question, aim=aim))
        pools = [dataset.pool.drawn(seed) for seed in range(seeds)]
        return simulate(Plan(max(BUDGETS), strategy), pools, dataset.test, bulk).report()

    report: Json = bench.once(f"real-{name}-{strategy}-{aim}-{seeds}-seeds", measure)
    return report


def cell(points: Sequence[Json]) -> str:
    """Their mean accuracy and macro-F1."""
    return " / ".join(
        f"{fmean(point[key] for point in points):.1f}" for key in ("mean", "macro_f1")
    )


def _with_all_labels(bench: Bench, name: str, seeds: int) -> Json:
    def measure() -> Json:
        dataset = bench.dataset(name, None, None)
        assert dataset.test
        task, bulk, scores = dataset.question, bench.simulator.reader(dataset.question), []
        (items, truth), asked = zip(*dataset.test.examples(), strict=True), dataset.test.items
        readings = bulk.read(asked.values())
        for pool in map(dataset.pool.drawn, range(seeds)):
            read = pool_of(bulk, pool.items.values())
            learner = Learner(read, STRATEGIES[DEFAULT_STRATEGY])
            for item, label in pool.examples():
                learner.teach(item, read.readings[item], label)
            guess_of = dict(zip(readings, learner.guess(readings), strict=True))
            answers = [guess_of[item].label for item in items]
            scores.append((task.score(answers, truth), macro_f1(task.class_scores(answers, truth))))
        accuracy, macro = (100 * fmean(each) for each in zip(*scores, strict=True))
        return {"mean": accuracy, "macro_f1": macro}

    point: Json = bench.once(f"real-{name}-all-labels-{seeds}-seeds", measure)
    return point
