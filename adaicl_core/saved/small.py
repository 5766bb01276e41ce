"""A study's small model as a folder that transformers and ONNX Runtime can open."""

import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel, ValidationError

from adaicl_core.drift import DriftReference
from adaicl_core.learning.lessons import lessons_of
from adaicl_core.learning.student import distilled
from adaicl_core.progress import Progress, silent
from adaicl_core.saved.folder import Files
from adaicl_core.saved.manifest import SavedError
from adaicl_core.saved.small_card import small_card
from adaicl_core.small.model import Rule
from adaicl_core.study import Study
from adaicl_core.types import Item

if TYPE_CHECKING:  # it imports torch
    from adaicl_core.small.training import SmallModel

SMALL_FILE, _FORMAT = "small.json", 1


class SmallManifest(BaseModel):
    """What AdaICL needs beside the standard files."""

    format: int = _FORMAT
    version: str  # of the release that wrote it
    rule: Rule
    notes: dict[str, Any]  # what the program that saved it needs

    @classmethod
    def read(cls, folder: Path) -> "SmallManifest":
        try:
            found = cls.model_validate_json((folder / SMALL_FILE).read_bytes())
        except ValidationError as error:
            raise SavedError(f"its {SMALL_FILE} is damaged: {error.errors()[0]['msg']}") from None
        if found.format > _FORMAT:
            raise SavedError("it is from a newer AdaICL. Upgrade AdaICL")
        return found


def small_files(
    study: Study,
    fields: Sequence[str],
    notes: Mapping[str, Any],
    progress: Progress = silent,
    unfinished: Path | None = None,
) -> Files:
    """`fields` name the parts of a text. Training goes on from the file `unfinished`."""
    from adaicl_core.small.export import model_files  # imports torch

    assert study.predictor
    items = (item for item in study.tasks.tasks_of if item not in study.unreadable)
    audited = study.records.audited_items
    lessons = lessons_of(study.predictor, items, audited, study.readings, progress)
    model = distilled(study.predictor.bulk.reader, lessons, progress, unfinished)
    files = model_files(model.network, model.rule, study.records.names)
    manifest = SmallManifest(
        version=version("adaicl-label-studio"), rule=model.rule, notes=dict(notes)
    )
    files[SMALL_FILE] = json.dumps(manifest.model_dump(), indent=2).encode()
    if reference := _reference(study, lessons.items, model):
        files |= reference.files()
    card = small_card(study, fields, lessons, model, files)
    return files | {"README.md": card.encode(errors="replace")}


def _reference(study: Study, items: Sequence[Item], model: "SmallModel") -> DriftReference | None:
    """Texts that joined the pool for being hard would make the project look otherwise."""
    assert study.pool
    sought = {item for item, reading in study.pool.readings.items() if reading.is_sought}
    rows = [row for row, item in enumerate(items) if item not in sought]
    chosen, names = model.rule.chosen(model.outputs.logits[rows]), study.records.names
    labels = [[names[at] for at in np.flatnonzero(one)] for one in chosen]
    return DriftReference.of([items[row] for row in rows], model.outputs.features[rows], labels)
