"""`adaicl simulate`: replay labelling on a labelled file, and report what it gave."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from rich.console import Console
from rich.table import Table
from rich.text import Text

from adaicl_backend.commands.goal_tables import goal_tables
from adaicl_backend.commands.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.runtime.models import (
    OnDemandModels,
    cannot_read,
    cap_notice,
    configured,
    loading,
)
from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_backend.tables.labelled import Dataset
from adaicl_core.finetune.rounds import FIRST_ROUND
from adaicl_core.progress import Progress
from adaicl_core.questions import Question
from adaicl_core.simulation import Plan, PlanError, simulate
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.reader import Reader


class Simulator:
    """Shares the server's store of readings. A model loads only if a reading is missing."""

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._models = OnDemandModels(*configured(settings))
        self._store, self._progress = Store(settings.data_dir), progress

    def reader(self, task: Question) -> BulkReader:
        return BulkReader(Reader(task, self._models, self._store), self._progress)


def run_plans(
    settings: Settings, dataset: Dataset, plans: Sequence[Plan], seeds: int
) -> list[Json]:
    pools = [dataset.pool.drawn(plans[0].options.seed + seed) for seed in range(seeds)]
    try:
        for plan in plans:
            for pool in pools:
                plan.check(dataset.question, pool, has_test=dataset.test is not None)
    except PlanError as error:
        raise AdaICLError(f"{error}.") from None
    for note in dataset.notes:
        tell(note)
    if plans[0].tune:
        _check_tuning(plans[0], dataset.question)
    if settings.model_url:
        tell(cap_notice(settings))
    with progress_bars() as progress:
        bulk = Simulator(settings, progress).reader(dataset.question)
        for role in sorted(bulk.reader.roles(bulk.reader.sources)):
            if not bulk.reader.can_read(role, dataset.pool.items.values()):
                tell(cannot_read(bulk.reader, role, settings))
        return [simulate(plan, pools, dataset.test, bulk).report() for plan in plans]


def _check_tuning(plan: Plan, task: Question) -> None:
    """Before the reading, which can take long."""
    from adaicl_core.finetune.slow_learner import SlowLearner  # imports torch

    if plan.budget < FIRST_ROUND:
        tell(f"Tuning starts at {FIRST_ROUND} labels, so with this budget it changes nothing.")
        return
    with loading(f"The encoder '{plan.tune}'", "ADAICL_ENCODER"):
        SlowLearner(plan.tune, task)


def check_plot_path(path: Path) -> None:
    """Before the run, which can take long."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise AdaICLError(f"The plot {path} must end in .png, .svg or .pdf")
    if not path.parent.is_dir():
        raise AdaICLError(f"The plot {path} cannot be saved: there is no folder {path.parent}")


def print_json(reports: list[Json]) -> None:
    """The first strategy's report, which also lists them all if there are several."""
    print(json.dumps(reports[0] | ({"strategies": reports} if len(reports) > 1 else {})))


def print_table(reports: list[Json], has_test: bool) -> None:
    if reports[0]["find"]:
        Console().print(*goal_tables(reports[0]))
        return
    scored = "the test rows" if has_test else "the unlabelled rest of the pool"
    first, seeds = reports[0], len(reports[0]["picked"])
    figures = {first["metric"].capitalize(): ("mean", "std")}
    if first["classes"]:
        figures["Macro-F1"] = ("macro_f1", "macro_f1_std")
    print(f"{' and '.join(figures)} on {scored}: mean ± spread of {seeds} seed(s)")
    table = Table("Labels", *(f"{r['strategy']}\n{name}" for r in reports for name in figures))
    for points in zip(*(report["curve"] for report in reports), strict=True):
        pairs = ((point[mean], point[std]) for point in points for mean, std in figures.values())
        cells = ("" if mean is None else f"{mean:.1f} ± {std:.1f}" for mean, std in pairs)
        table.add_row(str(points[0]["labels"]), *cells)
    if first["calibration_error"] is not None:
        table.add_section()
        errors = (cell for r in reports for cell in (f"{r['calibration_error']:.3f}", ""))
        table.add_row("Calibration error", *errors)
    console = Console(width=max(80, 22 + 19 * len(reports) * len(figures)))
    console.print(table)
    for report in reports:
        if report["classes"]:
            print(
                f"Each class with {report['strategy']}, at {report['curve'][-1]['labels']} labels"
            )
            console.print(_class_table(report["classes"]))
        if tuned := report["tuning"]:
            print(
                f"{report['strategy']}: the tuned model helps on held-out labels, and is used, in "
                f"{sum(bool(one['weight']) for one in tuned)} of {len(tuned)} seed(s)."
            )
        if found := report["estimates"]:
            held = sum(one["low"] <= one["truth"] <= one["high"] for one in found)
            width = 100 * fmean(one["high"] - one["low"] for one in found)
            print(
                f"{report['strategy']}: the audits' interval holds the rest's true score in "
                f"{held} of {len(found)} seed(s), and is {width:.1f} points wide."
            )
        for table in goal_tables(report):
            console.print(table)


def _class_table(classes: dict[str, Json]) -> Table:
    table = Table("Class", "Precision", "Recall", "F1", "Rows")
    for name, found in classes.items():
        shares = (f"{found[key]:.1f}" for key in ("precision", "recall", "f1"))
        table.add_row(Text(name), *shares, f"{found['support']:.0f}")  # a name is not markup
    return table
