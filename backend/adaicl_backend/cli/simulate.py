"""`adaicl simulate`: replay labelling on a labelled file, and report what it gave."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, cast, get_args

import typer
from pydantic import ValidationError

from adaicl_backend.analysis.covariates import Covariates, column_names
from adaicl_backend.analysis.formula import mentions, parse_formula
from adaicl_backend.cli import reading
from adaicl_backend.cli.options import FORMULA_HELP, check_logistic, error_rate, panel
from adaicl_backend.cli.saving import check_file
from adaicl_backend.cli.simulation_tables import print_table
from adaicl_backend.cli.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.runtime.models import (
    OnDemandModels,
    cannot_read,
    cap_notice,
    configured,
    loading,
)
from adaicl_backend.runtime.presets import for_texts
from adaicl_backend.runtime.sizes import for_card
from adaicl_backend.settings import Settings, load_settings
from adaicl_backend.storage.store import Store
from adaicl_backend.tables.labelled import Dataset, load_dataset
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.text import read_text
from adaicl_core.estimators.decisions import Aim
from adaicl_core.finetune.rounds import FIRST_ROUND
from adaicl_core.learning.student import SmallModelError
from adaicl_core.questions import FreeText, Question
from adaicl_core.questions.choice import Choice
from adaicl_core.selection import SelectionOptions
from adaicl_core.selection.graph import GraphKind
from adaicl_core.simulation import SIMULATED_STRATEGIES, Plan, PlanError, Rows, simulate
from adaicl_core.simulation.opinions import alone
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.reader import Reader

_file, _guidance, _goal = panel("Files"), panel("Guidance"), panel("Find, count and accept")
_selection = panel("Strategy settings", show_default=False)


def run(
    pool: Annotated[Path, typer.Argument(help="JSON Lines, JSON, CSV or a Label Studio export.")],
    test: Annotated[Path | None, _file("Rows to score. Default: the rest of the pool.")] = None,
    config: Annotated[Path | None, _file("A labeling config. Default: inferred.")] = None,
    pool_size: Annotated[int | None, _file("Take the pool's first rows.", min=1)] = None,
    test_size: Annotated[int | None, _file("Take the first test rows.", min=1)] = None,
    label_column: Annotated[str | None, _file("The answer's column. Default: label.")] = None,
    field: Annotated[list[str] | None, _file("A text column, if there is no config.")] = None,
    opinion: Annotated[
        list[str] | None, _file("A column of a model's answers to learn from. Repeatable.")
    ] = None,
    opinion_budget: Annotated[
        int | None, _file("Use only so many of its answers, as with a chat model.", min=0)
    ] = None,
    control: Annotated[str | None, _guidance("The config's control to simulate.")] = None,
    instructions: Annotated[str | None, _guidance("Text that opens each prompt.")] = None,
    template: Annotated[Path | None, _guidance("A file with a whole prompt, in Jinja.")] = None,
    metric: Annotated[
        Literal["macro-f1", "accuracy", "rouge-l", "exact-match"] | None,
        typer.Option(
            help="What suggestions of classes aim at: macro-f1, the default, or accuracy. "
            "A TextArea is scored by rouge-l, or by exact-match of the final number.",
            case_sensitive=False,
        ),
    ] = None,
    budget: Annotated[int, typer.Option(min=0, help="Labels in all.")] = 30,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Runs to average.")] = 3,
    strategy: Annotated[
        list[str] | None,
        typer.Option(help=f"Repeat it to compare. One of: {', '.join(SIMULATED_STRATEGIES)}."),
    ] = None,
    predictor: Annotated[
        Literal["blend", "icl"], typer.Option(help="icl uses a prompt with examples, and no more.")
    ] = "blend",
    examples: Annotated[
        int | None,
        typer.Option(min=0, max=50, help="Shots. Default: 5 for icl or TextArea, else 0."),
    ] = None,
    audit_share: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            help="The share drawn at random after 30 labels; at 1, every label from the first. "
            "Default: 0; with --max-error or --by, the server's; with --count or --formula, 1.",
        ),
    ] = None,
    tune: Annotated[
        Literal["on", "off"],
        typer.Option(help="Tune a model in rounds from 100 labels on, as the server does. Slow."),
    ] = "off",
    small: Annotated[
        bool, typer.Option("--small", help="Also train and score the small model, at the budget.")
    ] = False,
    plot: Annotated[Path | None, typer.Option(help="Save the learning curves.")] = None,
    reliability_plot: Annotated[
        Path | None, typer.Option(help="Save accuracy against confidence, at the budget.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    strategy_budget: Annotated[int | None, _selection("B, after which it starts over.")] = None,
    rounds: Annotated[int | None, _selection("T, the rounds of adaicl-plus.")] = None,
    start: Annotated[int | None, _selection("First labels to choose by k-means.")] = None,
    hard_share: Annotated[float | None, _selection("The share that counts as hard.")] = None,
    neighbours: Annotated[str | None, _selection("m, or auto for the paper's rule.")] = None,
    hops: Annotated[int | None, _selection("1-hop or 2-hop sets.")] = None,
    graph: Annotated[GraphKind | None, _selection("The kind of graph.")] = None,
    seed: Annotated[int | None, _selection("The first seed.")] = None,
    find: Annotated[str | None, _goal("Read this label's likeliest texts until a stop.")] = None,
    recall_target: Annotated[float | None, _goal("For --find.", min=0.01, max=1)] = None,
    max_error: Annotated[
        float | None, _goal("Accept suggestions at this error rate.", callback=error_rate)
    ] = None,
    count: Annotated[bool, _goal("Count the classes: every label is an audit.", "--count")] = False,
    by: Annotated[str | None, _goal("A column to count the classes by.")] = None,
    formula: Annotated[str, _goal(FORMULA_HELP)] = "",
    logistic: Annotated[bool, _goal("For --formula: regress the log-odds.", "--logistic")] = False,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    quotes: reading.Quotes = None,
    header_row: reading.HeaderRow = None,
    no_label: reading.NoLabel = None,
) -> None:
    flags = locals()
    check_logistic(logistic, formula)
    settings = load_settings()
    options = _options(settings, {name: flags[name] for name in SelectionOptions.model_fields})
    names = [name.strip() for given in strategy or [settings.strategy] for name in given.split(",")]
    guided = {"control": control, "instructions": instructions}
    guided["template"] = read_text(template) if template else None
    settings = settings.model_copy(update={name: flag for name, flag in guided.items() if flag})
    for path in filter(None, (plot, reliability_plot)):
        check_file(path, (".png", ".svg", ".pdf"))
    dataset = load_dataset(
        *(pool, test, config),
        pool_size=pool_size,
        test_size=test_size,
        label_column=label_column,
        fields=field or (),
        guidance=replace(settings.guidance(), find=""),
        by=by,
        is_covariate=partial(mentions, formula),
        opinions=opinion or (),
        options=FileOptions(encoding, separator, quotes, header_row, no_label),
    )
    dataset = replace(dataset, question=_scored_by(metric, dataset.question, settings.metric))
    if reliability_plot and dataset.question.metric != "accuracy":
        raise AdaICLError("--reliability-plot is for tasks with one right label.")
    if examples is None:
        examples = settings.examples if predictor == "icl" or dataset.question.is_generative else 0
    settings = for_texts(settings, dataset.pool.items.values())
    tuned = settings.encoder if tune == "on" else ""
    if audit_share is None:
        audit_share = 1 if count or formula else settings.audit_share if max_error or by else 0
    if find is not None and strategy:
        raise AdaICLError("--find has an order of its own, so leave out --strategy.")
    # A search needs no budget, so a small pool is not refused for it.
    budget = budget if find is None else min(budget, len(set(dataset.pool.items.values())) // 2)
    labeling = dataset.layout.form.driver
    plan = Plan(
        *(budget, names[0], options, predictor, examples, audit_share),
        tune=tuned,
        target=settings.target,
        find=None if find is None else labeling.class_number(find),
        recall_target=recall_target or settings.recall_target,
        max_error=max_error,
        opinions=dataset.opinions,
        opinion_budget=opinion_budget,
        names=tuple(labeling.class_names),
        small=small,
    )
    plans = [replace(plan, strategy=name) for name in dict.fromkeys(names)]
    pools = [dataset.pool.drawn(options.seed + number) for number in range(seeds)]
    pools = [_with_regression(one, dataset, formula, logistic) for one in pools]

    reports = _run_plans(settings, dataset, plans, pools)
    if as_json:  # the first strategy's report, which also lists them all if there are several
        print(json.dumps(reports[0] | ({"strategies": reports} if len(reports) > 1 else {})))
    else:
        print_table(reports, has_test=test is not None)
    if plot or reliability_plot:
        from adaicl_backend.cli import plots  # matplotlib takes a second to import

        if plot:
            plots.plot_curves(reports, plot)
        if reliability_plot:
            plots.plot_reliability(reports, reliability_plot)


def _with_regression(pool: Rows, dataset: Dataset, text: str, is_logistic: bool) -> Rows:
    if not text:
        return pool
    formula = parse_formula(text, dataset.layout.form.driver, column_names(dataset.data))
    covariates = Covariates(formula, {row: dataset.data[row] for row in pool.items})
    return replace(pool, regression=covariates.regression(formula.outcome, is_logistic))


def _run_plans(
    settings: Settings, dataset: Dataset, plans: Sequence[Plan], pools: Sequence[Rows]
) -> list[Json]:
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
    settings = for_card(settings)
    with progress_bars() as progress:
        # It shares the server's readings, and a model loads only if one is missing.
        models, cache = OnDemandModels(*configured(settings)), Store(settings.data_dir).cache
        bulk = BulkReader(Reader(dataset.question, models, cache), progress)
        for role in sorted(bulk.reader.roles(bulk.reader.sources)):
            if not bulk.reader.can_read(role, dataset.pool.items.values()):
                tell(cannot_read(bulk.reader, role, settings))
        try:
            reports = [simulate(plan, pools, dataset.test, bulk).report() for plan in plans]
        except SmallModelError as error:
            raise AdaICLError(f"No small model can be made: {error}.") from None
    opinions = [
        alone(one, dataset.question, dataset.pool, dataset.test) for one in dataset.opinions
    ]
    return [report | {"opinions": opinions} for report in reports]


def _check_tuning(plan: Plan, task: Question) -> None:
    """Before the reading, which can take long."""
    from adaicl_core.finetune.slow_learner import SlowLearner  # imports torch

    if plan.budget < FIRST_ROUND:
        tell(f"Tuning starts at {FIRST_ROUND} labels, so with this budget it changes nothing.")
        return
    with loading(f"The encoder '{plan.tune}'", "ADAICL_ENCODER"):
        SlowLearner(plan.tune, task)


def _scored_by(metric: str | None, task: Question, usual: Aim) -> Question:
    is_aim = metric in get_args(Aim)
    if isinstance(task, Choice) and (is_aim or not metric):
        return replace(task, aim=cast(Aim, metric or usual))
    if isinstance(task, FreeText) and not is_aim:
        return replace(task, by_final_number=metric == "exact-match")
    if metric:
        kind = "Choices or a Taxonomy" if is_aim else "a TextArea"
        raise AdaICLError(f"--metric {metric} is for {kind}. This task is scored by {task.metric}.")
    return task


def _options(settings: Settings, flags: dict[str, Any]) -> SelectionOptions:
    """The flags that were given, over the environment's settings."""
    values = {
        name: getattr(settings, name) if flag is None else flag for name, flag in flags.items()
    }
    try:
        return SelectionOptions.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise AdaICLError(f"--{str(first['loc'][0]).replace('_', '-')}: {first['msg']}") from None
