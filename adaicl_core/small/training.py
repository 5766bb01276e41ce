"""Teach a network its lessons: first its head alone, and then its layers too."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from tokenizers import Encoding
from torch.nn import functional

from adaicl_core.models.checkpoints import checkpoint
from adaicl_core.progress import Progress
from adaicl_core.small.model import Lessons, Outputs, Rule
from adaicl_core.small.network import SmallNetwork
from adaicl_core.types import Indices
from adaicl_core.whole import written_whole

_BATCH, _LEAST_EPOCHS, _MOST_EPOCHS, _USUAL_STEPS = 16, 2, 5, 200
_RATE, _HEAD_RATE, _WARM_UP = 1e-4, 1e-3, 0.1
_RIDGE, _HEAD_STEPS = 1e-4, 60
_LABEL_WEIGHT = 2  # beside a text that only the teacher has answered
_LEAST_SHARE = 1e-3  # of a class, so that one that never occurs has a finite weight
_STEPS_A_SAVE = 25
_MOMENTS = "step", "exp_avg", "exp_avg_sq"  # what AdamW keeps for each weight


class SmallModel(NamedTuple):
    """A trained network."""

    network: SmallNetwork
    rule: Rule
    outputs: Outputs  # for the texts that it learnt from


def train(
    network: SmallNetwork, lessons: Lessons, rule: Rule, progress: Progress, unfinished: Path | None
) -> SmallModel:
    """It saves its state to `unfinished` as it goes, and goes on from one for the same lessons."""
    rows, trainer = network.rows(lessons.items), _Trainer(network, lessons, rule)
    batches = _batches(np.array([len(row) for row in rows]))
    if not (done := trainer.load(unfinished) if unfinished else 0):
        trainer.fit_head(progress)
    for step in progress(range(done, len(batches)), "Training the small model"):
        share = (step + 0.5) / len(batches)
        trainer.step(rows, batches[step], min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP)))
        if unfinished and not (step + 1) % _STEPS_A_SAVE:
            trainer.save(unfinished, step + 1)
    logits, features = network.half().float().outputs(lessons.items, progress)  # as it is saved
    # The teacher's rule for favouring rare classes goes into the logits.
    shifts = rule.shifts_to_match(logits, lessons.chosen.sum(axis=0))
    bias = network.model.classifier.bias.data
    bias.copy_((bias + bias.new_tensor(shifts)).half())
    offsets = shifts + np.log(trainer.class_weights.tolist())
    rule = rule.model_copy(update={"offsets": offsets.tolist()})
    return SmallModel(network, rule, Outputs(logits + shifts, features))


def _batches(lengths: Indices) -> list[Indices]:
    """Of all epochs. Each holds texts of like length, since padding costs as much as words."""
    rng, count, batches = np.random.default_rng(0), ceil(len(lengths) / _BATCH), []
    for _ in range(np.clip(_USUAL_STEPS // count, _LEAST_EPOCHS, _MOST_EPOCHS)):
        parts = np.array_split(np.argsort(lengths * rng.uniform(0.9, 1.1, len(lengths))), count)
        batches += [parts[at] for at in rng.permutation(count)]
    return batches


@dataclass(frozen=True)
class _Placed:
    """A text's tokens, and its place among the lessons."""

    row: Encoding
    place: int

    def __len__(self) -> int:
        return len(self.row)


class _Trainer:
    """The table of words stays as it is, or its changes would show which words the texts hold."""

    def __init__(self, network: SmallNetwork, lessons: Lessons, rule: Rule) -> None:
        self._network, self._lessons, self._rule, model = network, lessons, rule, network.model
        self._targets = model.classifier.bias.new_tensor(lessons.probabilities)
        self.class_weights = self._targets.mean(dim=0).clip(_LEAST_SHARE) ** -0.5
        weights = self._targets.new_tensor(np.where(lessons.is_labelled, _LABEL_WEIGHT, 1))
        self._weights = weights / (weights * (self._targets @ self.class_weights)).mean().clip(1)
        layers, head = list(model.bert.encoder.parameters()), list(model.classifier.parameters())
        model.bert.embeddings.requires_grad_(False)
        model.bert.pooler.requires_grad_(False)
        groups = [{"params": layers, "peak": _RATE}, {"params": head, "peak": _HEAD_RATE}]
        self._optimizer = torch.optim.AdamW(groups, fused=True)
        taught = [
            network.base.identity(""),
            lessons.items,
            lessons.chosen.tolist(),
            lessons.is_labelled.tolist(),
        ]
        self._identity = hashlib.sha256(json.dumps(taught).encode()).hexdigest()

    def fit_head(self, progress: Progress) -> None:
        """A logistic regression on the untrained network's states."""
        pooler, head = self._network.model.bert.pooler.dense, self._network.model.classifier
        states = self._targets.new_tensor(self._network.first_states(self._lessons.items, progress))
        points = (states - (mean := states.mean(dim=0))).tanh()
        scale = points.square().sum(dim=1).mean().sqrt().clip(1e-6)
        weight, bias = (torch.zeros_like(one, requires_grad=True) for one in head.parameters())
        solver = torch.optim.LBFGS([weight, bias], 1, _HEAD_STEPS, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            checkpoint()
            solver.zero_grad()
            losses = self._losses(functional.linear(points / scale, weight, bias), slice(None))
            found = losses.mean() + _RIDGE * weight.square().sum()
            torch.autograd.backward(found)
            return found.detach()

        solver.step(loss)  # type: ignore[no-untyped-call]
        pooler.load_state_dict({"weight": torch.eye(len(mean)), "bias": -mean})
        head.load_state_dict({"weight": weight / scale, "bias": bias})

    def step(self, rows: Sequence[Encoding], batch: Indices, share_of_peak: float) -> None:
        def learn(part: list[_Placed]) -> list[float]:
            logits, _ = self._network(*self._network.inputs([one.row for one in part]))
            losses = self._losses(logits, [one.place for one in part])
            torch.autograd.backward(losses.sum() / len(batch))
            return losses.tolist()

        self._network.batches.run([_Placed(rows[at], at) for at in batch.tolist()], learn)
        for group in self._optimizer.param_groups:
            group["lr"] = group["peak"] * share_of_peak
        self._optimizer.step()
        self._optimizer.zero_grad()

    def save(self, path: Path, done: int) -> None:
        arrays = self._network.model.state_dict()
        arrays = {name: one for name, one in arrays.items() if ".embeddings." not in name}
        for at, own in self._optimizer.state_dict()["state"].items():
            arrays |= {f"{at}.{name}": own[name] for name in _MOMENTS}
        with written_whole(path) as new:
            safetensors.torch.save_file(arrays, new, {"done": str(done), "of": self._identity})

    def load(self, path: Path) -> int:
        """The steps that are done. A file that is damaged, or for other lessons, has none."""
        with suppress(OSError, SafetensorError), safe_open(path, "pt") as file:
            if (facts := file.metadata() or {}).get("of") == self._identity:
                arrays, state = file.get_tensors(), self._optimizer.state_dict()
                for at in (at for group in state["param_groups"] for at in group["params"]):
                    state["state"][at] = {name: arrays.pop(f"{at}.{name}") for name in _MOMENTS}
                self._optimizer.load_state_dict(state)
                self._network.model.load_state_dict(arrays, strict=False)
                return int(facts["done"])
        return 0

    def _losses(self, logits: torch.Tensor, rows: list[int] | slice) -> torch.Tensor:
        """A rare class weighs more, which raises its logit by the logarithm of its weight."""
        targets, weights = self._targets[rows], self.class_weights
        if self._rule.allows_several:
            found = functional.binary_cross_entropy_with_logits(
                logits, targets, pos_weight=weights, reduction="none"
            ).sum(dim=1)
        else:
            found = functional.cross_entropy(logits, targets, weights, reduction="none")
        return torch.mul(found, self._weights[rows])
