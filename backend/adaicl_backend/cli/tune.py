"""The flags of `adaicl tune`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from adaicl_backend.cli import reading
from adaicl_backend.errors import AdaICLError
from adaicl_backend.settings import load_settings
from adaicl_backend.tables.options import FileOptions
from adaicl_core.finetune import DEFAULT_BACKBONE, MethodName, SearchWidths, TuningError
from adaicl_core.finetune.options import DRAWS


def _file(text: str, **limits: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="Files", **limits)


def _search(text: str, **limits: Any) -> Any:
    return typer.Option(help=text, rich_help_panel="The search of --method auto", **limits)


def run(
    pool: Annotated[Path | None, typer.Argument(help="A labelled file, as for simulate.")] = None,
    project: Annotated[
        int | None, typer.Option(min=1, max=2**63 - 1, help="Train on this project's labels.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder for the model.")] = None,
    method: Annotated[MethodName, typer.Option(case_sensitive=False)] = "prompt",
    model: Annotated[str, typer.Option(help="A masked language model.")] = DEFAULT_BACKBONE,
    template: Annotated[
        str | None, typer.Option(help='Such as "{text} It was {mask}."; a pair has {text2} too.')
    ] = None,
    label_words: Annotated[
        str | None,
        typer.Option(help="Such as negative=terrible,positive=great; for numbers low=No,high=Yes."),
    ] = None,
    shots: Annotated[int, typer.Option(min=1, help="K: a class's training texts.")] = 16,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Splits to average.")] = 3,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="The first seed.")] = 0,
    steps: Annotated[
        int | None, typer.Option(min=1, max=10**6, help="The most of one fine-tuning.")
    ] = None,
    draws: Annotated[int, typer.Option(min=1, max=64, help="Of demonstrations.")] = DRAWS,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Say how long it would take, and stop.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    test: Annotated[Path | None, _file("Rows to score. Default: the rest of the pool.")] = None,
    config: Annotated[Path | None, _file("A labeling config. Default: inferred.")] = None,
    pool_size: Annotated[int | None, _file("Take the pool's first rows.", min=1)] = None,
    test_size: Annotated[int | None, _file("Take the first test rows.", min=1)] = None,
    label_column: Annotated[str | None, _file("The answer's column. Default: label.")] = None,
    field: Annotated[list[str] | None, _file("A text column, if there is no config.")] = None,
    control: Annotated[str | None, typer.Option(help="The config's control to learn.")] = None,
    generator: Annotated[str, _search("The T5 that writes templates.")] = SearchWidths.generator,
    beam: Annotated[int, _search("Its beam's width.", min=1, max=1000)] = SearchWidths.beam,
    templates: Annotated[
        int, _search("Templates to try.", min=0, max=1000)
    ] = SearchWidths.templates,
    top_k: Annotated[
        int, _search("Words a class to combine.", min=1, max=1000)
    ] = SearchWidths.top_k,
    word_sets: Annotated[
        int, _search("Combinations to try.", min=0, max=1000)
    ] = SearchWidths.word_sets,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    quotes: reading.Quotes = None,
    header_row: reading.HeaderRow = None,
    no_label: reading.NoLabel = None,
) -> None:
    from adaicl_backend.commands import tune as command
    from adaicl_backend.commands.saving import check_folder
    from adaicl_backend.tables.labelled import load_dataset
    from adaicl_backend.tables.project import load_project

    if bool(pool) == bool(project):
        raise AdaICLError("Give either a labelled file, or --project ID --out FOLDER.")
    if project and (test or config or pool_size or test_size or label_column or field):
        raise AdaICLError("A project has its own labels and config: leave out the files' flags.")
    if project and not (out or estimate):
        raise AdaICLError("Give --out FOLDER, to keep the model.")
    if out:
        check_folder(out)
    settings = load_settings()
    if pool:
        chosen = settings.model_copy(update={"control": control} if control else {})
        dataset = load_dataset(
            *(pool, test, config),
            pool_size=pool_size,
            test_size=test_size,
            label_column=label_column,
            fields=field or (),
            guidance=chosen.guidance(),
            options=FileOptions(encoding, separator, quotes, header_row, no_label),
        )
    else:
        dataset = load_project(settings, project or 0, control)
    search = SearchWidths(generator, beam, templates, top_k, word_sets)
    recipe = command.Recipe(method, model, template, label_words, shots, steps, draws, search)
    try:
        job = command.TuningJob(
            settings, dataset, recipe, range(seed, seed + (seeds if pool else 1))
        )
        report = job.run(out, test_size, is_protocol=bool(pool), only_estimate=estimate)
    except TuningError as error:
        raise AdaICLError(f"{error}.") from None
    command.print_report(report, as_json)
