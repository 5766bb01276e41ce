"""All that a method has to work with."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch

from adaicl_core.progress import Progress, silent
from adaicl_core.tuning.backbone import Backbone
from adaicl_core.tuning.classifier import Classifier, HeadClassifier, PromptClassifier
from adaicl_core.tuning.cloze import Cloze
from adaicl_core.tuning.demonstrations import Demonstrations, Embed
from adaicl_core.tuning.goal import Goal
from adaicl_core.tuning.options import DRAWS, Search
from adaicl_core.tuning.splits import Split
from adaicl_core.tuning.training import Merit, Metric, fine_tune
from adaicl_core.types import Item


@dataclass(frozen=True)
class TuningContext:
    """The models, the goal and the settings of one tuning run."""

    backbone: Backbone
    goal: Goal
    cloze: Cloze
    metric: Metric
    embed: Embed  # called for demonstrations alone
    search: Search = field(default_factory=Search)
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
        return PromptClassifier(self.backbone, self.goal, cloze or self.cloze, shown)

    def headed(self) -> HeadClassifier:
        torch.manual_seed(self.seed)
        return HeadClassifier(self.backbone, self.goal)

    def demonstrations(self, split: Split, similar: bool) -> Demonstrations:
        classes: list[list[Item]] = [[] for _ in self.goal.names]
        for item, label in split.train:
            classes[self.goal.class_of(label)].append(item)
        return Demonstrations(classes, self.embed if similar else None, self.draws)

    def train(self, classifier: Classifier, split: Split) -> Merit | None:
        rng = np.random.default_rng(self.seed)
        return fine_tune(classifier, split, self.metric, rng, self.progress, self.steps)
