"""Fine-tune a classifier under the KL loss, which for a single right class is cross-entropy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import rel_entr

from adaicl_core.finetune.classifier import TextClassifier, TokenRow
from adaicl_core.finetune.objective import Objective
from adaicl_core.finetune.splits import Split
from adaicl_core.models.batches import Batches
from adaicl_core.progress import Progress
from adaicl_core.types import Answer, Example

BATCH, WARM_UP_STEPS = 8, 4
MOST_EPOCHS, LEAST_EPOCHS, USUAL_STEPS = 30, 3, 1000
FITTED_LOSS = 0.01  # below it, the labels have nothing left to teach
# A batch is worked in parts of like length, since a processor pays for padding in full.
_CPU_TOKENS, _GPU_TOKENS = 192, 4096

Metric = Callable[[Sequence[Answer], Sequence[Answer]], float]


class Merit(NamedTuple):
    """On dev. Scores on so few examples are often equal, and then the loss decides."""

    score: float
    negated_loss: float


@dataclass(frozen=True)
class _Solved(TokenRow):
    """An input with the probability that each class should get."""

    shares: Sequence[float] = ()


def most_steps(examples: int) -> int:
    an_epoch = ceil(examples / BATCH)
    return max(min(MOST_EPOCHS * an_epoch, USUAL_STEPS), LEAST_EPOCHS * an_epoch)


class Trainer:
    """Takes AdamW steps on those of a classifier's weights that are not frozen."""

    def __init__(self, classifier: TextClassifier, schedule: Callable[[int], float]) -> None:
        """`schedule` gives each step's share of the classifier's learning rate."""
        self._classifier, model, rate = classifier, classifier.model, classifier.learning_rate
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        self._optimizer = torch.optim.AdamW(self.weights, rate, weight_decay=0, fused=True)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(self._optimizer, schedule)
        self._parts = Batches(_CPU_TOKENS if model.device.type == "cpu" else _GPU_TOKENS)

    def step(self, batch: Sequence[Example], rng: np.random.Generator) -> float:
        """Returns the sum of the batch's losses."""
        self._classifier.model.train()
        loss = _backpropagate(self._classifier, batch, rng, self._parts)
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
        self._optimizer.step()
        self._schedule.step()
        self._optimizer.zero_grad()
        return loss


def fine_tune(
    classifier: TextClassifier,
    split: Split,
    metric: Metric,
    rng: np.random.Generator,
    progress: Progress,
    steps: int | None = None,
) -> Merit | None:
    """Train until the labels are fitted or the steps spent. With dev, its best epoch is kept."""
    model, steps = classifier.model, steps or most_steps(len(split.train))
    # A few texts hold few of the words, and leaving these be saves a third of the memory.
    model.get_input_embeddings().requires_grad_(False)
    first = 1 / WARM_UP_STEPS
    trainer = Trainer(classifier, lambda step: min(1, first + (1 - first) * step / WARM_UP_STEPS))
    weights = trainer.weights
    waiting, loss, best, kept = list[list[Example]](), 0.0, None, list[torch.Tensor]()
    for step in progress(range(steps), "Training"):
        if not waiting:
            waiting, loss = dealt(split.train, classifier.objective, rng), 0.0
        loss += trainer.step(waiting.pop(), rng) / len(split.train)
        if waiting and step < steps - 1:
            continue
        if split.dev:
            found = merit(classifier, split.dev, metric)
            if not best or found > best:
                best, kept = found, [weight.detach().clone() for weight in weights]
        if loss < FITTED_LOSS:
            break
    for weight, saved in zip(weights, kept, strict=False):
        weight.data = saved
    return best


def merit(classifier: TextClassifier, dev: Sequence[Example], metric: Metric) -> Merit:
    objective, (items, truth) = classifier.objective, zip(*dev, strict=True)
    found = np.exp(classifier.log_probs(items, draws=1))
    loss = rel_entr(list(map(objective.shares, truth)), found).sum(axis=1).mean()
    return Merit(metric(objective.answers(found), truth), -float(loss))


def dealt(
    examples: Sequence[Example], objective: Objective, rng: np.random.Generator
) -> list[list[Example]]:
    """One epoch's batches. Each has its share of every class, or it would sway the model."""
    shuffled = [examples[at] for at in rng.permutation(len(examples))]
    by_class = sorted(shuffled, key=lambda example: objective.class_of(example.label))
    count = ceil(len(examples) / BATCH)
    return [by_class[first::count] for first in rng.permutation(count)]


def _backpropagate(
    classifier: TextClassifier, batch: Sequence[Example], rng: np.random.Generator, parts: Batches
) -> float:
    """Add up the gradient of the batch's mean loss, and return the sum of its losses."""

    def learn(part: list[_Solved]) -> list[float]:
        found = classifier.logits(part).log_softmax(-1)
        wanted = found.new_tensor([row.shares for row in part])
        losses = torch.nn.functional.kl_div(found, wanted, reduction="none").sum(dim=1)
        torch.autograd.backward(losses.sum() / len(batch))
        return losses.tolist()

    rows = (
        (classifier.row(item, rng), classifier.objective.shares(label)) for item, label in batch
    )
    return sum(parts.run([_Solved(row.tokens, row.blank, shares) for row, shares in rows], learn))
