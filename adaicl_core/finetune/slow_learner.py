"""The slow learner's model: a masked language model that is tuned through a prompt.

As in LM-BFF, each class starts from the words of its name, in the blank of "TEXT It was ___.". Only
the upper half of the layers is trained, which nearly halves the time and the memory.
"""

import time
from collections.abc import Mapping, Sequence
from math import ceil

import numpy as np
import torch

from adaicl_core.finetune.backbone import Backbone
from adaicl_core.finetune.classifier import TextClassifier, TokenRow
from adaicl_core.finetune.cloze import Cloze
from adaicl_core.finetune.objective import Objective, TuningError
from adaicl_core.finetune.training import BATCH, Trainer, dealt
from adaicl_core.models.checkpoints import add_checkpoints, checkpoint
from adaicl_core.models.masked import outputs_at
from adaicl_core.progress import Progress, silent
from adaicl_core.questions import Question
from adaicl_core.types import Answer, Example, Item

_EPOCHS, _WARM_UP_SHARE = 4, 0.1
_LONGEST_ROW = 100  # tokens, with the template; a longer text keeps its start
_CENTRED_ON = 40  # items, from which the untrained model's leaning is measured
_TRAINING_PASSES = 3.5  # a row's share of a training step, in forward passes


class SlowLearner(TextClassifier):
    """A fresh copy of the model, for one round of training or to hold one round's weights."""

    learning_rate = 5e-5

    def __init__(self, model_name: str, question: Question) -> None:
        backbone = Backbone(model_name)
        objective = Objective(question.answers, tuple(range(len(question.answers))))
        super().__init__(backbone, objective, backbone.masked())
        self._cloze = Cloze.of(objective, len(question.wording.fields), None, {})
        self._head = self._head_from_names()
        self.model.set_output_embeddings(self._head)
        body = self.model.base_model.requires_grad_(False)
        layers = max((m for m in body.modules() if isinstance(m, torch.nn.ModuleList)), key=len)
        layers[len(layers) // 2 :].requires_grad_(True)
        add_checkpoints(self.model)
        for weight in layers[len(layers) // 2 :].parameters():  # so the backward pass pauses too
            weight.register_post_accumulate_grad_hook(lambda _: checkpoint())  # type: ignore[no-untyped-call]

    def row(self, item: Item, rng: np.random.Generator) -> TokenRow:
        backbone = self.backbone
        before, after = backbone.around(self._cloze, item, min(backbone.room, _LONGEST_ROW))
        start = backbone.opening + before
        return TokenRow(
            (*start, backbone.tokenizer.mask_token_id, *after, *backbone.closing), len(start)
        )

    def logits(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        blanks = torch.tensor([row.blank for row in rows], device=self.model.device)
        return torch.as_tensor(outputs_at(self.model, *self.inputs(rows), blanks).logits[:, 0])

    def train(self, labels: Mapping[Item, Answer], seed: int, progress: Progress = silent) -> None:
        torch.manual_seed(seed)
        rng, examples = np.random.default_rng(seed), [Example(*pair) for pair in labels.items()]
        self._start_from_class_shares(labels)
        batches = [batch for _ in range(_EPOCHS) for batch in dealt(examples, self.objective, rng)]
        rising, steps = _WARM_UP_SHARE * len(batches), len(batches)
        trainer = Trainer(self, lambda at: min((at + 1) / rising, (steps - at) / (steps - rising)))
        losses = [trainer.step(batch, rng) for batch in progress(batches, "Tuning")]
        if not np.isfinite(losses).all():
            raise TuningError("Training failed: the loss is not a finite number")

    def seconds_for(self, trained: Sequence[Item], scored: int) -> float:
        """About how long it takes to train on these items, and then to score so many."""
        sample = trained[:: ceil(len(trained) / BATCH)]
        self.log_probs(sample[:1])  # the first pass reads the weights from disk
        start = time.thread_time()  # which leaves out the pauses for annotators
        self.log_probs(sample)
        passes = _TRAINING_PASSES * _EPOCHS * len(trained) + scored
        return (time.thread_time() - start) / len(sample) * passes

    def weights(self) -> dict[str, torch.Tensor]:
        """Those that training changes. They share their memory with the model."""
        named = self.model.named_parameters()
        return {name: weight.detach() for name, weight in named if weight.requires_grad}

    def _head_from_names(self) -> torch.nn.Linear:
        """In place of the whole vocabulary's, which would cost more than a layer."""
        words, unknown = self.model.get_output_embeddings().weight, self.backbone.encode("?")
        names = [list(self.backbone.spell(name) or unknown) for name in self.objective.names]
        head = torch.nn.Linear(words.shape[1], len(names), device=words.device)
        head.weight.data = torch.stack([words.detach()[tokens].mean(dim=0) for tokens in names])
        head.bias.data.zero_()
        return head

    def _start_from_class_shares(self, labels: Mapping[Item, Answer]) -> None:
        """Else the first epoch goes on unlearning which of the names is the commoner word."""
        leaning = self.log_probs(list(labels)[:_CENTRED_ON]).mean(axis=0)
        counts = np.bincount(list(labels.values()), minlength=len(leaning)) + 1
        self._head.bias.data += self._head.bias.new_tensor(np.log(counts / counts.sum()) - leaning)
