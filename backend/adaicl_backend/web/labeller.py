"""The routes of `adaicl serve DIR`. A request is labelled as `predict` would a file of its rows."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from flask import Flask, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, Field

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.limits import TASKS_A_REQUEST
from adaicl_backend.predicting.drift import DriftCheck, described, surveyed
from adaicl_backend.predicting.row_labeller import RowLabeller, RowOutcome, chunks_of
from adaicl_backend.settings import Settings
from adaicl_backend.tables.layout import Layout
from adaicl_backend.web.guarded import guarded_app


class LabelRequest(BaseModel, extra="forbid"):
    """The body of `/predict`."""

    texts: list[str | None] | None = Field(None, max_length=TASKS_A_REQUEST, fail_fast=True)
    rows: list[dict[str, Any]] | None = Field(None, max_length=TASKS_A_REQUEST, fail_fast=True)

    def as_rows(self, layout: Layout) -> list[Json]:
        column, *others = columns = list(layout.columns.values())
        if self.texts is not None and self.rows is None and not others:
            return [{column: text} for text in self.texts]
        if self.rows is None or self.texts is not None:
            texts = ', or else "texts", a list of texts' * (not others)
            keys = ", ".join(columns)
            raise AdaICLError(f'Give "rows", a list of objects with the keys {keys}{texts}.')
        if self.rows:
            layout.check("The request", dict.fromkeys(name for row in self.rows for name in row))
        return self.rows


def labeller_app(labeller: RowLabeller, settings: Settings) -> Flask:
    """The labeller must be loaded."""
    app, layout, reference = guarded_app(lambda: settings), labeller.layout, labeller.reference
    # Requests take turns at the models, a chunk at a time, so a long one holds up no other.
    models = ThreadPoolExecutor(1)
    names = [*labeller.added.main, *labeller.added.details]

    @app.get("/")
    def about() -> ResponseReturnValue:
        return {
            "columns": list(layout.columns.values()),
            "opinions": list(labeller.opinions),
            "labels": list(layout.form.driver.control.label_names),
        }

    @app.post("/predict")
    def predict() -> ResponseReturnValue:
        rows = LabelRequest.model_validate(request.json).as_rows(layout)
        items, drift = list(map(layout.item, rows)), DriftCheck(reference)
        sample = drift.draw(items, len(items), lambda item: item)
        survey = models.submit(surveyed, labeller, sample).result()
        pairs = zip(items, rows, strict=True)
        chunks = chunks_of(pairs, labeller.chunk_rows, labeller.opinions, survey)
        outcomes = (one for each in chunks for one in models.submit(labeller.label, each).result())
        results = [_result(names, one) for one in drift.watching(outcomes)]
        found = drift.differences()
        differences = None if found is None else list(map(described, found))
        return {"results": results, "differences": differences}

    return app


def _result(names: list[str], outcome: RowOutcome) -> Json:
    fault = outcome.fault and f"It cannot be read by the models: {outcome.fault}"
    error = fault if outcome.has_text else "It has no text"
    last = {"error": error, "unfamiliar": outcome.is_unfamiliar}
    return dict(zip(names, outcome.cells, strict=True)) | last
