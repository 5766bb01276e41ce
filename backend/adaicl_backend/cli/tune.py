"""`adaicl tune`: fine-tune on a few labels, score the result, and save it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import typer

from adaicl_backend.cli import reading
from adaicl_backend.cli.options import panel
from adaicl_backend.cli.reach import project_in_reach
from adaicl_backend.cli.saving import check_folder, whole
from adaicl_backend.cli.terminal import progress_bars, tell
from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.labeling.controls.control import label_words
from adaicl_backend.predicting.tuned_labeller import READING_FILE
from adaicl_backend.runtime.allocator import tune_allocator
from adaicl_backend.runtime.models import embedding_with, loading
from adaicl_backend.settings import Settings, load_settings
from adaicl_backend.strings import folded
from adaicl_backend.tables.labelled import Dataset, load_dataset
from adaicl_backend.tables.options import FileOptions
from adaicl_backend.tables.project import load_project
from adaicl_core.drift import DriftReference
from adaicl_core.finetune import (
    DEFAULT_BACKBONE,
    Cloze,
    MethodName,
    Objective,
    SearchWidths,
    Split,
    TuningError,
    splits,
)
from adaicl_core.finetune.options import DRAWS
from adaicl_core.progress import Progress
from adaicl_core.types import Example

if TYPE_CHECKING:
    from adaicl_core.finetune.classifier import TextClassifier
    from adaicl_core.finetune.lmbff.context import TuningContext
    from adaicl_core.finetune.training import Merit

_file, _search = panel("Files"), panel("The search of --method auto")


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
        with project_in_reach(project) as (reached, project):
            dataset = load_project(reached, project, control)
    search = SearchWidths(generator, beam, templates, top_k, word_sets)
    recipe = Recipe(method, model, template, label_words, shots, steps, draws, search)
    try:
        job = TuningJob(settings, dataset, recipe, range(seed, seed + (seeds if pool else 1)))
        report = job.run(out, test_size, is_protocol=bool(pool), only_estimate=estimate)
    except TuningError as error:
        raise AdaICLError(f"{error}.") from None
    _print_report(report, as_json)


@dataclass(frozen=True)
class Recipe:
    """The flags that say how to tune."""

    method: MethodName
    model: str
    template: str | None
    label_words: str | None
    shots: int
    steps: int | None
    draws: int
    search: SearchWidths


class TuningJob:
    """All that needs no model is checked when this is made."""

    def __init__(
        self, settings: Settings, dataset: Dataset, recipe: Recipe, seeds: Sequence[int]
    ) -> None:
        self._settings, self._dataset, self._recipe, self._seeds = settings, dataset, recipe, seeds
        self._examples = dataset.pool.examples()
        self._goal = objective = Objective.of(dataset.question, dataset.pool.labels.values())
        words = _words(recipe.label_words or "", objective)
        self._cloze = Cloze.of(
            objective, len(dataset.question.wording.fields), recipe.template, words
        )
        self._tried: list[Json] = []

    def run(
        self, out: Path | None, test_size: int | None, is_protocol: bool, only_estimate: bool
    ) -> Json:
        """By the protocol, each seed draws a split. Else all labels are trained on."""
        recipe, objective, examples = self._recipe, self._goal, self._examples
        if is_protocol:
            drawn = [
                splits.few_shot(objective, examples, recipe.shots, seed) for seed in self._seeds
            ]
            tests = [self._test(split, test_size) for split in drawn]
        else:
            drawn = [splits.whole(objective, examples, self._seeds[0])]
            tests = [self._dataset.test.examples() if self._dataset.test else []]
        for note in self._dataset.notes:
            tell(note)
        report: Json = {"method": recipe.method, "model": recipe.model}
        with progress_bars() as progress:
            context = self._context(progress)
            report["estimate"] = self._estimate(context, drawn[0], len(tests[0]))
            if only_estimate:
                return report
            report["runs"] = runs = []
            for number in progress(range(len(drawn)), "Splits"):
                own = replace(context, seed=self._seeds[number])
                runs.append(self._one(own, drawn[number], tests[number], None if number else out))
        if is_protocol:
            scores = [run["score"] for run in runs]
            report |= {"metric": self._dataset.question.metric, "shots": recipe.shots}
            report |= {"score": round(np.mean(scores), 2), "std": round(np.std(scores), 2)}
        return report | ({"out": str(out)} if out else {})

    def _test(self, split: Split, size: int | None) -> list[Example]:
        if self._dataset.test:
            return self._dataset.test.examples()
        used = dict(split.train + split.dev)
        if not (rest := [one for one in self._examples if one.item not in used]):
            raise AdaICLError("No row is left to score. Lower --shots, or give --test.")
        return rest[:size]

    def _context(self, progress: Progress) -> "TuningContext":
        recipe = self._recipe
        tune_allocator()
        with loading(f"The model '{recipe.model}'", "--model"):
            from adaicl_core.finetune.backbone import Backbone  # takes seconds to import
            from adaicl_core.finetune.lmbff.context import TuningContext

            backbone = Backbone(recipe.model)
            backbone.masked()
        if recipe.method == "auto" and recipe.search.templates:
            from adaicl_core.finetune.lmbff.templates import TemplateWriter

            with loading(f"The generator '{recipe.search.generator}'", "--generator"):
                TemplateWriter(recipe.search.generator, "cpu")
        return TuningContext(
            *(backbone, self._goal, self._cloze, self._dataset.question.score),
            embed=embedding_with(self._settings.embedder),
            search=recipe.search,
            shots=recipe.shots,
            draws=recipe.draws,
            steps=recipe.steps,
            progress=progress,
            report=self._note_candidate,
        )

    def _estimate(self, context: "TuningContext", split: Split, test_rows: int) -> Json:
        from adaicl_core.finetune.lmbff.cost import cost_of

        cost = cost_of(context, self._recipe.method, split, test_rows)
        count, least, most = (round(len(self._seeds) * part) for part in cost)
        span = " to ".join(dict.fromkeys(f"{max(round(s / 60), 1):,}" for s in (least, most)))
        work = f"{count} fine-tuning(s)" if count else "Predicting"
        tell(f"{work} on the {context.backbone.device.kind}: about {span} minute(s).")
        return {"fine_tunings": count, "least_seconds": least, "most_seconds": most}

    def _one(
        self, context: "TuningContext", split: Split, test: list[Example], out: Path | None
    ) -> Json:
        from adaicl_core.finetune.classifier import PromptClassifier
        from adaicl_core.finetune.lmbff.methods import METHODS

        self._tried = []
        classifier = METHODS[self._recipe.method](context, split)
        run: Json = {"seed": context.seed, "train": len(split.train), "dev": len(split.dev)}
        if isinstance(classifier, PromptClassifier):
            run |= self._described(classifier.cloze)
        if out:
            self._save(classifier, split, out)
        if test:
            items, truth = zip(*test, strict=True)
            guessed = self._goal.answers(np.exp(classifier.log_probs(items, context.progress)))
            run["score"] = round(100 * context.metric(guessed, truth), 2)
        return run | ({"tried": self._tried} if self._tried else {})

    def _save(self, classifier: "TextClassifier", split: Split, out: Path) -> None:
        from adaicl_core.finetune.lmbff.folder import save
        from adaicl_core.finetune.lmbff.temperature import temperature_of

        method, seen = self._recipe.method, split.train + split.dev
        temperature = temperature_of(classifier, method, split)
        with whole(out) as folder:
            save(folder, classifier, method, seen, self._settings.embedder, temperature)
            reading = self._dataset.layout.model_dump_json(indent=2)
            (folder / READING_FILE).write_text(reading, encoding="utf-8")
            items = list(dict.fromkeys(item for item, _ in self._examples))
            if reference := DriftReference.of(items, classifier.mean_tokens(items)):
                for name, content in reference.files().items():
                    (folder / name).write_bytes(content)

    def _note_candidate(self, cloze: Cloze, merit: "Merit") -> None:
        self._tried.append(self._described(cloze) | {"dev": round(100 * merit.score, 2)})
        tell(f"Dev {100 * merit.score:5.1f}: {_prompt_line(self._tried[-1])}")

    def _described(self, cloze: Cloze) -> Json:
        words = dict(zip(self._goal.names, cloze.words, strict=True))
        return {"template": cloze.template, "label_words": words}


def _print_report(report: Json, as_json: bool) -> None:
    if as_json:
        print(json.dumps(report))
        return
    for run in report.get("runs", ()):
        scored = f", score {run['score']:.1f}" if "score" in run else ""
        print(f"Seed {run['seed']}: {run['train']:,} labels{scored}  {_prompt_line(run)}".rstrip())
    if "score" in report:
        print(
            f"{report['metric'].capitalize()} of {report['method']}: {report['score']:.1f} ± "
            f"{report['std']:.1f} over {len(report['runs'])} split(s), {report['shots']} a class"
        )
    if "out" in report:
        which = "first seed's model" if "score" in report else "model"
        print(f"Wrote the {which} to {report['out']}.")


def _prompt_line(found: Json) -> str:
    words = ",".join(f"{name}={word}" for name, word in found.get("label_words", {}).items())
    return f'"{found["template"]}" {words}' if words else ""


def _words(flag: str, objective: Objective) -> dict[str, str]:
    """The words by their classes' names. A name may hold a comma, and be in any letter case."""
    names = {folded(name): name for name in objective.names}
    if scale := objective.scale:
        names |= {f"{scale.low:g}": objective.names[0], f"{scale.high:g}": objective.names[1]}
    found: dict[str, str] = {}
    if not re.fullmatch(r"([^=]+=[^=,]+(,\s*|$))*", flag):
        raise AdaICLError(
            f"--label-words must look like {objective.names[0]}=bad,{objective.names[1]}=good"
        )
    for given, word in re.findall(r"([^=]+)=([^=,]+),?", flag):
        name = names.get(folded(label_words(given)))
        if name is None or name in found:
            fault = "is given twice" if name else f"is not one of: {', '.join(objective.names)}"
            raise AdaICLError(f"--label-words: '{given.strip()}' {fault}")
        found[name] = word.strip()
    return found
