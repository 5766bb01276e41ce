"""All that a method has to work with."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch

from adaicl_core.finetune.backbone import Backbone
from adaicl_core.finetune.classifier import HeadClassifier, PromptClassifier, TextClassifier
from adaicl_core.finetune.cloze import Cloze
from adaicl_core.finetune.demonstrations import Demonstrations, Embed
from adaicl_core.finetune.objective import Objective
from adaicl_core.finetune.options import DRAWS, SearchWidths
from adaicl_core.finetune.splits import Split
from adaicl_core.finetune.training import Merit, Metric, fine_tune
from adaicl_core.progress import Progress, silent
from adaicl_core.types import Item


@dataclass(frozen=True)
class TuningContext:
    """The models, the objective and the settings of one tuning run."""

    backbone: Backbone
    objective: Objective
    cloze: Cloze
    metric: Metric
    embed: Embed  # called for demonstrations alone
    search: SearchWidths = field(default_factory=SearchWidths)
    shots: int = 16  # the most a class that a search trains on
    draws: int = DRAWS
    steps: int | None = None  # the most of one fine-tuning; by default it goes by the labels
    seed: int = 0
    progress: Progress = silent
    report: Callable[[Cloze, Merit], None] = lambda *_: None  # of each candidate of a search

    def prompted(
        self, cloze: Cloze | None = None, shown: Demonstrations | None = None
    ) -> PromptClassifier:
        torch.manual_seed(self.seed)
        return PromptClassifier(self.backbone, self.objective, cloze or self.cloze, shown)

    def headed(self) -> HeadClassifier:
        torch.manual_seed(self.seed)
        return HeadClassifier(self.backbone, self.objective)

    def demonstrations(self, split: Split, similar: bool) -> Demonstrations:
        classes: list[list[Item]] = [[] for _ in self.objective.names]
        for item, label in split.train:
            classes[self.objective.class_of(label)].append(item)
        return Demonstrations(classes, self.embed if similar else None, self.draws)

    def train(self, classifier: TextClassifier, split: Split) -> Merit | None:
        rng = np.random.default_rng(self.seed)
        return fine_tune(classifier, split, self.metric, rng, self.progress, self.steps)
