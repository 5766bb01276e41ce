"""A folder from `adaicl tune` as the language model, for the question that it was tuned on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from adaicl_core.finetune.manifest import TunedManifest
from adaicl_core.models import Role
from adaicl_core.questions import Question
from adaicl_core.sources.language_model import SCORES, STATE, arrays_of
from adaicl_core.sources.source import Source
from adaicl_core.types import Arrays, Item, Output, Use

if TYPE_CHECKING:  # it imports torch
    from adaicl_core.finetune.tuned_model import TunedModel

MEMORISED = Output(SCORES.source, "memorised", Use.MEMORISED)


class TunedFolderSource(Source):
    """Reads through the model's own prompt."""

    name, outputs, role = SCORES.source, (SCORES, STATE, MEMORISED), Role.LANGUAGE_MODEL
    model: "TunedModel"

    def __init__(self, question: Question, model: "TunedModel", manifest: TunedManifest) -> None:
        self._question, self.model, self._manifest = question, model, manifest

    @property
    def identity(self) -> str:
        return f"tuned folder|{self.model.identity}|{self._question.cache_key()!a}"

    def read(self, inputs: Sequence[Item]) -> list[Arrays]:
        found = zip(inputs, self.model.fill(inputs, self._question), strict=True)
        seen = self._manifest.has_seen
        return [{**arrays_of(one), MEMORISED: np.ones(int(seen(item)))} for item, one in found]
