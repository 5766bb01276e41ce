"""Label rows with what `adaicl tune` wrote."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from scipy.special import softmax

from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.row_labeller import Chunk, Options, RowOutcome
from adaicl_backend.results.table import Added, label_type
from adaicl_backend.runtime.models import embedding_with, loading
from adaicl_backend.tables.columns import NUMBER
from adaicl_backend.tables.layout import Layout
from adaicl_backend.tables.text import read_text
from adaicl_core.drift import DriftReference
from adaicl_core.finetune.manifest import TunedManifest
from adaicl_core.learning.doubting import lowered
from adaicl_core.questions import Number
from adaicl_core.types import Floats, Item

READING_FILE = "reading.json"
_KEPT_EMBEDDINGS = 10_000  # of rows, beside those of the demonstrations


class TunedLabeller:
    """Gives a row a label and a confidence."""

    chunk_rows, is_served = 256, False

    def __init__(self, folder: Path, manifest: TunedManifest, options: Options) -> None:
        self._folder, self._manifest, self._options = folder, manifest, options
        try:
            self.layout = Layout.model_validate_json(read_text(folder / READING_FILE))
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise AdaICLError(f"{folder / READING_FILE} is damaged: {cause}") from None
        label = label_type(self.layout.form.driver)
        self.added = Added({"label": label, "confidence": NUMBER}, {})
        try:
            self.reference = DriftReference.read(folder)
        except ValueError as error:
            raise AdaICLError(f"{folder} cannot be used: {error}.") from None
        self.opinions: dict[str, str] = {}
        self.notes = ["A tuned model has one speed, so --fast changes nothing."] * options.is_fast

    def load(self) -> None:
        manifest, embed = self._manifest, None
        with loading(f"The model in {self._folder}", "the first argument"):
            from adaicl_core.finetune.lmbff.folder import load  # takes seconds to import

            if manifest.embedder:
                kept = sum(map(len, manifest.demonstrations)) + _KEPT_EMBEDDINGS
                embed = embedding_with(manifest.embedder, kept)
            self._classifier = load(self._folder, manifest, embed)

    def vectors(self, items: Sequence[Item]) -> Floats:
        return self._classifier.mean_tokens(items)

    def label(self, chunk: Chunk) -> list[RowOutcome]:
        items, found = chunk.items, {}
        if distinct := list(dict.fromkeys(filter(None, items))):
            log_probs = self._classifier.log_probs(distinct)
            rows = softmax(log_probs / self._manifest.temperature, axis=1)
            trust = [None] * len(distinct)
            if self.reference:
                vectors = self.vectors(distinct)
                trust = self.reference.familiarity(vectors, chunk.survey.groups).tolist()
            found = dict(zip(distinct, map(self._outcome, distinct, rows, trust), strict=True))
        return [found[item] if item else RowOutcome([None, None], False) for item in items]

    def _outcome(self, item: Item, probabilities: Floats, trust: float | None) -> RowOutcome:
        task, control = self.layout.form.driver.question, self.layout.form.driver.control
        answer, confidence = self._manifest.objective.guess(probabilities)
        cells: list[Any]
        if isinstance(task, Number) and answer is not None:
            cells = [control.cell(task.rounded(answer, [0.01]), item), None]
        else:
            if trust is not None:
                confidence = lowered(confidence, trust, len(probabilities))
            is_sure = round(confidence, 4) >= self._options.least_confidence
            cells = [control.cell(answer, item) if is_sure else None, round(confidence, 4)]
        return RowOutcome(cells, True, is_unfamiliar=None if trust is None else trust < 1)
