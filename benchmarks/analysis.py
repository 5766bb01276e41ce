"""Count how often a regression's intervals hold, beside those of one on the exported labels.

Finished runs are kept in --out, so the same command goes on where it stopped.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from adaicl_backend.analysis.covariates import Covariates
from adaicl_backend.analysis.formula import parse_formula
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Guidance, parse_config
from adaicl_backend.tables.layout import Layout
from adaicl_core.analysis.regression import Audited, ClassRegression, Coefficient
from adaicl_core.records.goal import Goal
from adaicl_core.review.reviewing import Review
from adaicl_core.types import Floats, Indices
from benchmarks.evidence.bench import print_table
from benchmarks.untidy.people import EVENTS, People
from benchmarks.untidy.world import MODELS, World, made_up

BIASED = "biased"  # the later a text, the more often this model takes class 1 for class 0
_SPEAKERS = {"A": 0.45, "B": 0.33, "C": 0.2, "D": 0.015}
_UNTIDY = tuple(
    event for event in EVENTS if event not in ("looks", "change of job", "large project")
)
_LARGE = "large project", "repeats", "import"
_FORMULAS = {
    "trend": "class 1 ~ I(year - 2010) + C(speaker)",
    "rare class": "class 3 ~ I(year - 2010) + C(speaker)",
    "skewed": "class 1 ~ length",
}


class Cell(NamedTuple):
    """A kind of project. Its models take turns."""

    models: Sequence[str]
    texts: int
    rounds: int
    labels: int  # a round
    audits: int  # among those
    events: Sequence[str] = ()


class Labelled(NamedTuple):
    """A project at the end of its labelling. The last three are by task."""

    review: Review
    columns: dict[int, Json]
    truth: Indices
    exported: Indices  # people's labels, and else the suggestions


_EVERY = (*MODELS, BIASED)
CELLS = {
    "biased model": Cell([BIASED], 1000, 2, 75, 75),
    "20 audits": Cell(_EVERY, 400, 2, 25, 10),
    "large, with repeats and an import": Cell(_EVERY, 1000, 2, 50, 50, _LARGE),
    "untidy in every way": Cell(_EVERY, 400, 4, 30, 20, _UNTIDY),
}


def project(cell: Cell, seed: int) -> Labelled:
    rng, model = np.random.default_rng([seed, cell.texts]), cell.models[seed % len(cell.models)]
    world = made_up("good" if model == BIASED else model, cell.texts, rng)
    times = rng.beta(1, np.where(world.truth == 1, 1.6, 1))
    if model == BIASED:
        is_missed = (world.truth == 0) & (rng.random(cell.texts) < 0.6 * times**2)
        world = replace(world, truth=np.where(is_missed, 1, world.truth))
    people = People(world, frozenset(cell.events), rng)
    people.pursue(Goal(), audit_share=float(cell.audits == cell.labels))
    for number in range(cell.rounds):
        if number == cell.rounds // 2:
            people.half_way()
        people.label(cell.labels, cell.audits)
    study = people.study.reviewed()
    assert study.review
    assert study.predictor
    guesses = study.predictor.uncorrected(study.tasks.tasks_of, study.readings)
    labels = {item: one.label for item, one in guesses.items()} | study.replies.item_labels
    exported = np.array([labels[item] for item in people.items.values()])
    columns = _columns(people, world, times, rng)
    return Labelled(study.review, columns, np.array([*people.truth.values()]), exported)


def _columns(
    people: People, world: World, times: Floats, rng: np.random.Generator
) -> dict[int, Json]:
    """Copies of a text differ in them, a late import is of later years, and D's texts are hard."""
    row_of, is_hard, rows = (
        {one.item: at for at, one in enumerate(world.readings)},
        world.is_hard,
        {},
    )
    for task, item in people.items.items():
        late, has_class = task / len(people.items), people.truth[task] == 1
        chances = np.array([*_SPEAKERS.values()]) * [
            1,
            1 + has_class,
            1,
            1 + 7 * is_hard[row_of[item]],
        ]
        year = 2000 + 18 * times[row_of[item]] + 8 * late * ("import" in people.events)
        rows[task] = {
            "year": int(year + rng.integers(3)),
            "speaker": str(rng.choice(list(_SPEAKERS), p=chances / chances.sum())),
            "length": round(rng.lognormal(0.4 * has_class, 1.5), 1),
        }
    return rows


def measured(done: Labelled) -> Json:
    """For each regression and term: whether ours holds, whether the naive one does, our width."""
    (review, rows, truth, exported), found = done, {}
    layout = Layout.for_labels(["text"], review.records.names)
    labeling = parse_config(layout.config, Guidance()).driver
    for name, text in _FORMULAS.items():
        formula = parse_formula(text, labeling, ["year", "speaker", "length"])
        linear = Covariates(formula, rows).regression(formula.outcome, is_logistic=False)
        for kind, own in (("linear", linear), ("logistic", replace(linear, is_logistic=True))):
            ours, naive = Audited(review, own).coefficients(), _naive(own, exported == own.outcome)
            found[f"{name}, {kind}"] = {
                term: [ours[term].holds(true), naive[term].holds(true), _width(ours[term])]
                for term, true in own.fitted_to(truth == own.outcome).items()
                if true is not None
            }
    return found


def _naive(regression: ClassRegression, has_class: Floats) -> dict[str, Coefficient]:
    """The ordinary regression with its robust errors, as if the labels were right."""
    values, matrix = regression.fitted_to(has_class), regression.matrix[regression.cells]
    known = [at for at, value in enumerate(values.values()) if value is not None]
    # A term with no finite value fits its own tasks exactly, so they say nothing of the others.
    kept = ~np.delete(matrix, known, axis=1).any(axis=1)
    matrix, found = matrix[kept][:, known], np.array([*values.values()])[known].astype(float)
    fitted = expit(matrix @ found) if regression.is_logistic else matrix @ found
    slopes = fitted * (1 - fitted) if regression.is_logistic else 1
    pulls = np.linalg.pinv(matrix.T * slopes @ matrix) @ matrix.T * (has_class[kept] - fitted)
    margins = dict(zip(known, 1.96 * np.linalg.norm(pulls, axis=1), strict=True))
    return {
        term: Coefficient(None, None, None)
        if value is None
        else Coefficient(value, value - margins[at], value + margins[at])
        for at, (term, value) in enumerate(values.items())
    }


def _width(one: Coefficient) -> float:
    return np.inf if one.low is None or one.high is None else one.high - one.low


def summary(runs: Sequence[Json]) -> list[list[float | str]]:
    """A row for each regression, with its worst term and the term for the year or the length."""
    rows = list[list[float | str]]()
    for name in runs[0]:
        by_term = defaultdict[str, list[list[float]]](list)
        for term, one in (pair for run in runs for pair in run[name].items()):
            by_term[term].append(one)
        ours, naive = (
            {term: 100 * fmean(one[at] for one in own) for term, own in by_term.items()}
            for at in (0, 1)
        )
        slope = next(term for term in by_term if "year" in term or term == "length")
        width = f"{median(one[2] for one in by_term[slope]):.3f}"
        rows.append(
            [name, ours[slope], min(ours.values()), naive[slope], min(naive.values()), width]
        )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.analysis", description=__doc__)
    parser.add_argument("--cells", nargs="+", choices=CELLS, default=list(CELLS))
    parser.add_argument("--runs", type=int, default=400, help="a cell")
    parser.add_argument("--out", type=Path, default=Path("benchmarks/results"))
    options, table = parser.parse_args(), []
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.cells:
        with (options.out / f"analysis-{name}.jsonl").open("a+") as file:
            file.seek(0)
            runs = list(map(json.loads, file))[: options.runs]
            for seed in range(len(runs), options.runs):
                runs.append(measured(project(CELLS[name], seed)))
                print(json.dumps(runs[-1], default=bool), file=file, flush=True)
        table += [[name, *row] for row in summary(runs)]
    columns = "Slope holds", "Worst term", "Naive slope", "Naive worst", "Slope's width"
    print_table(["Project", "Regression", *columns], table)


if __name__ == "__main__":
    main()
