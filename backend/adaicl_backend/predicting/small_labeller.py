"""Label rows with what `adaicl save --small` wrote."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.notes import KEY, ProjectNotes
from adaicl_backend.predicting.row_labeller import Chunk, Options, RowOutcome, classes_in
from adaicl_backend.results.table import added_columns, cells
from adaicl_backend.results.verdicts import Given, Verdict, verdicts
from adaicl_backend.runtime.models import loading
from adaicl_backend.tables.text import reading
from adaicl_core.drift import DriftReference
from adaicl_core.learning.doubting import doubted
from adaicl_core.saved.small import SmallManifest
from adaicl_core.small.runner import ONNX_FILE, TOKENIZER_FILE, Runner
from adaicl_core.types import NO_PREDICTION, Floats, Item, Prediction


class SmallLabeller:
    """Gives a row the columns of an export. It knows no text, so every answer is the model's."""

    chunk_rows, is_served = 1024, False

    def __init__(self, folder: Path, options: Options) -> None:
        self._folder, self._least = folder, options.least_confidence
        try:
            with reading(folder):
                manifest, self.reference = SmallManifest.read(folder), DriftReference.read(folder)
            self.layout = ProjectNotes.model_validate(manifest.notes.get(KEY)).layout
        except ValueError as error:
            cause = "its notes are damaged" if isinstance(error, ValidationError) else error
            raise AdaICLError(f"{folder} cannot be used: {cause}.") from None
        form = self.layout.form
        self._form = replace(form, labelings=(replace(form.driver, conditions=()),))
        self._rule, self.added = manifest.rule, added_columns(self._form)
        self.opinions: dict[str, str] = {}
        self.notes = ["A small model has one speed, so --fast changes nothing."] * options.is_fast

    def load(self) -> None:
        with loading(f"The model in {self._folder}"):
            names = ONNX_FILE, TOKENIZER_FILE
            self._runner = Runner({name: (self._folder / name).read_bytes() for name in names})

    def vectors(self, items: Sequence[Item]) -> Floats:
        return self._runner.outputs(items).features

    def label(self, chunk: Chunk) -> list[RowOutcome]:
        found: dict[Item | None, RowOutcome] = {None: self._outcome(None, NO_PREDICTION, None)}
        if items := list(dict.fromkeys(filter(None, chunk.items))):
            (logits, features), trust = self._runner.outputs(items), [None] * len(items)
            if self.reference:
                trust = self.reference.familiarity(features, chunk.survey.groups).tolist()
            outcomes = map(self._outcome, items, self._rule.predictions(logits), trust)
            found |= zip(items, outcomes, strict=True)
        return [found[item] for item in chunk.items]

    def _outcome(self, item: Item | None, guess: Prediction, trust: float | None) -> RowOutcome:
        form, given = self._form, Given([Verdict()])
        if trust is not None:
            guess = doubted(guess, trust, form.driver.question)
        return RowOutcome(
            cells(form, item, verdicts(form, item, given, [guess], self._least), given),
            has_text=bool(item),
            labels=classes_in(form.driver, guess.label),
            is_unfamiliar=None if trust is None else trust < 1,
        )
