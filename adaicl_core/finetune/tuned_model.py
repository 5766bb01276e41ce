"""A tuned folder as the language model: it reads its own task through its own prompt."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from adaicl_core.finetune.backbone import Backbone
from adaicl_core.finetune.classifier import PromptClassifier, TokenRow
from adaicl_core.finetune.manifest import TunedManifest
from adaicl_core.finetune.objective import TuningError
from adaicl_core.models.batches import mean_states
from adaicl_core.models.device import Device
from adaicl_core.models.transformers_model import TransformersModel
from adaicl_core.questions import Question
from adaicl_core.types import Floats, Item, Scores

_NEVER = -20.0  # the log-probability of an option that it has no word for
_TEMPERATURE = 3.0  # a model that has fitted its labels is sure of nearly everything


class TunedModel(TransformersModel):
    """For any other task it is a plain masked model. It shows no demonstrations."""

    def __init__(self, name: str, device: Device, manifest: TunedManifest) -> None:
        super().__init__(name, device)
        self.manifest = manifest

    def load(self) -> None:
        if not (cloze := self.manifest.cloze):
            raise TuningError("it has a new head in place of words; tune with --method prompt")
        super().load()
        backbone, objective = Backbone(self.name), self.manifest.objective
        self._classifier = PromptClassifier(backbone, objective, cloze, model=self._network.model)

    @torch.inference_mode()
    def fill(self, items: Sequence[Item], question: Question) -> list[Scores]:
        classifier, rng = self._classifier, np.random.default_rng(0)

        def read(rows: list[TokenRow]) -> list[Scores]:
            outputs = classifier.outputs(rows, output_hidden_states=True)
            log_probs = (
                (classifier.of_classes(outputs) / _TEMPERATURE).log_softmax(-1).cpu().numpy()
            )
            states = (
                mean_states(outputs.hidden_states[-1], classifier.inputs(rows)[1]).cpu().numpy()
            )
            pairs = zip(log_probs, states, strict=True)
            return [Scores(self._of_options(own, question), state) for own, state in pairs]

        return classifier.batches.run([classifier.row(item, rng) for item in items], read)

    def _of_options(self, log_probs: Floats, question: Question) -> Floats:
        """A scale's two ends are its first mark and its last."""
        found = np.full(len(question.options), _NEVER, dtype=np.float32)
        places = (
            [0, -1]
            if self.manifest.scale
            else list(map(question.answers.index, self.manifest.labels))
        )
        found[places] = log_probs
        return found


def language_model(name: str, device: Device) -> TransformersModel:
    """Not loaded yet."""
    manifest = TunedManifest.of(Path(name))
    return TunedModel(name, device, manifest) if manifest else TransformersModel(name, device)
