"""`adaicl predict`: label a file with a tuned model."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from adaicl_backend.commands import saving
from adaicl_backend.commands.terminal import progress_bars, tell
from adaicl_backend.commands.tune import READING_FILE
from adaicl_backend.datasets import Layout
from adaicl_backend.datasets.files import read_text, read_unlabelled
from adaicl_backend.errors import AdaICLError
from adaicl_backend.export import table
from adaicl_backend.runtime.models import embedding_with, loading
from adaicl_core.tasks import Number
from adaicl_core.tuning.manifest import FILE, Manifest
from adaicl_core.types import Item

_COLUMNS = ("label", "confidence")


def predict(folder: Path, file: Path, out: Path | None) -> None:
    """Every row is kept, in its order. One with no text gets no label."""
    if not (manifest := Manifest.of(folder)):
        raise AdaICLError(f"{folder} has no {FILE}. Name a folder that adaicl tune --out wrote.")
    kind = saving.table_kind(out) if out else "jsonl"
    if out:
        saving.check_file(out)
    try:
        layout = Layout.model_validate_json(read_text(folder / READING_FILE))
    except ValidationError as error:
        raise AdaICLError(
            f"{folder / READING_FILE} is damaged: {error.errors()[0]['msg']}"
        ) from None
    rows = read_unlabelled(file, list(layout.columns.values()))
    items = layout.items(file, rows)
    if empty := [row.place for row, item in zip(rows, items, strict=True) if not item]:
        tell(f"{len(empty):,} row(s) have no text, and get no label: {empty[0]}")

    found = _cells(folder, manifest, layout, list(dict.fromkeys(filter(None, items))))
    fields = list({name: None for row in rows for name in row.data})
    names = table.free_names(fields, set(_COLUMNS))
    records = (
        {names[name]: cell for name, cell in row.data.items()}
        | dict(zip(_COLUMNS, found.get(item or (), (None, None)), strict=True))
        for row, item in zip(rows, items, strict=True)
    )
    lines = table.encoded([*names.values(), *_COLUMNS], records, kind)
    if out:
        saving.save(out, lines)
        print(f"Wrote {len(rows):,} rows to {out}, labelled by the model.")
    else:
        sys.stdout.buffer.writelines(lines)


def _cells(
    folder: Path, manifest: Manifest, layout: Layout, items: list[Item]
) -> dict[Item, tuple[Any, float | None]]:
    with loading(f"The model in {folder}", "the first argument"):
        from adaicl_core.tuning.folder import load  # takes seconds to import

        classifier = load(
            folder, manifest, embedding_with(manifest.embedder) if manifest.embedder else None
        )
    with progress_bars() as progress:
        probabilities = np.exp(classifier.log_probs(items, progress))
    task, control = layout.form.driver.task, layout.form.driver.control
    cells: dict[Item, tuple[Any, float | None]] = {}
    for item, (answer, confidence) in zip(
        items, map(manifest.goal.guess, probabilities), strict=True
    ):
        if isinstance(task, Number) and answer is not None:
            cells[item] = control.cell(task.rounded(answer, [0.01]), item), None
        else:
            cells[item] = control.cell(answer, item), round(confidence, 4)
    return cells
