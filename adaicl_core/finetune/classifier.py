"""A model with its way of reading an item: through a blank in a prompt, or through a new head."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from adaicl_core.finetune.backbone import Backbone
from adaicl_core.finetune.cloze import Cloze
from adaicl_core.finetune.demonstrations import Demonstrations
from adaicl_core.finetune.objective import Objective, TuningError
from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.batches import batches_for, padded
from adaicl_core.models.masked import outputs_at
from adaicl_core.progress import Progress, silent
from adaicl_core.types import Floats, Item

_STEP = 64
_LEAST_TEXT = 8  # tokens that a template must leave room for


@dataclass(frozen=True)
class TokenRow:
    """One input's tokens, and where its blank is."""

    tokens: Tokens
    blank: int = 0

    def __len__(self) -> int:
        return len(self.tokens)


class TextClassifier(ABC):
    """A model that gives each class a probability, and can be trained."""

    draws = 1
    learning_rate = 1e-5

    def __init__(self, backbone: Backbone, objective: Objective, model: Any) -> None:
        self.backbone, self.objective, self.model = backbone, objective, model
        self.batches = batches_for(model.config, backbone.device)

    @abstractmethod
    def row(self, item: Item, rng: np.random.Generator) -> TokenRow: ...

    @abstractmethod
    def logits(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        """(rows, classes)"""

    def log_probs(
        self, items: Sequence[Item], progress: Progress = silent, draws: int | None = None
    ) -> Floats:
        """(items, classes). An item's draws depend on it alone, so a prediction repeats."""
        draws = draws or self.draws
        self.model.eval()
        order = np.argsort([sum(map(len, item)) for item in items], kind="stable")
        found = np.empty((len(items), len(self.objective.names)))
        for start in progress(range(0, len(items), _STEP), "Predicting"):
            step, rows = order[start : start + _STEP], list[TokenRow]()
            for item in (items[at] for at in step):
                rng = np.random.default_rng(zlib.crc32(ascii(item).encode()))
                rows += [self.row(item, rng) for _ in range(draws)]
            with torch.inference_mode():
                each = torch.stack(self.batches.run(rows, lambda some: list(self.logits(some))))
                found[step] = each.view(len(step), draws, -1).mean(1).log_softmax(-1).cpu().numpy()
        return found

    def mean_tokens(self, items: Sequence[Item]) -> Floats:
        """One vector an item, from the table of tokens, which training leaves as it is."""
        table = self.model.get_input_embeddings().weight.detach()
        each = (self.backbone.encode(" ".join(item))[: self.backbone.room] for item in items)
        return torch.stack([table[list(own)].sum(dim=0) for own in each]).cpu().numpy()

    def inputs(self, rows: Sequence[TokenRow]) -> tuple[torch.Tensor, torch.Tensor]:
        tokens, mask = padded([row.tokens for row in rows], "right", self.model.device)
        return tokens.masked_fill(mask == 0, self.backbone.tokenizer.pad_token_id or 0), mask


class HeadClassifier(TextClassifier):
    """Classifies through a new output layer, with no prompt."""

    learning_rate = 2e-5  # it has further to go

    def __init__(self, backbone: Backbone, objective: Objective) -> None:
        super().__init__(backbone, objective, backbone.with_head(objective.names))

    def row(self, item: Item, rng: np.random.Generator) -> TokenRow:
        first, *others = item
        options = {"truncation": True, "max_length": self.backbone.room}
        options["split_special_tokens"] = True
        tokens = self.backbone.tokenizer.encode(first, " ".join(others) or None, **options)
        return TokenRow(tuple(tokens))

    def logits(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        tokens, mask = self.inputs(rows)
        return torch.as_tensor(self.model(input_ids=tokens, attention_mask=mask).logits)


class PromptClassifier(TextClassifier):
    """A word of several tokens gets the mean of their logits, all in the one blank."""

    def __init__(
        self,
        backbone: Backbone,
        objective: Objective,
        cloze: Cloze,
        shown: Demonstrations | None = None,
        model: Any = None,
    ) -> None:
        self.cloze, self.demonstrations = cloze, shown
        self.word_tokens = backbone.spell_all(cloze.words)
        parts = 1 + (len(objective.names) if shown else 0)
        extra = len(backbone.opening + backbone.closing) + max(map(len, self.word_tokens))
        self._room = min(backbone.room, backbone.context // parts - extra)
        if len(backbone.encode(cloze.template)) + _LEAST_TEXT > self._room:
            fault = f"A demonstration of each of {parts - 1} classes" if shown else "The template"
            raise TuningError(f"{fault} leaves the model no room for the text")
        super().__init__(backbone, objective, model or backbone.masked())
        self.draws = shown.draws if shown else 1
        tokens = sorted({token for word in self.word_tokens for token in word})
        means = [[word.count(token) / len(word) for word in self.word_tokens] for token in tokens]
        self._tokens, self._means = (
            torch.tensor(x, device=self.model.device) for x in (tokens, means)
        )

    def row(self, item: Item, rng: np.random.Generator) -> TokenRow:
        backbone = self.backbone
        before, after = backbone.around(self.cloze, item, self._room)
        start = backbone.opening + before
        tokens = (*start, backbone.tokenizer.mask_token_id, *after, *backbone.closing)
        shown = self.demonstrations.draw(item, rng) if self.demonstrations else []
        for number, other in shown:
            before, after = backbone.around(self.cloze, other, self._room)
            tokens += before + self.word_tokens[number] + after + backbone.closing
        return TokenRow(tokens, len(start))

    def outputs(self, rows: Sequence[TokenRow], **options: Any) -> Any:
        """The model's, with logits for the blank alone."""
        blanks = torch.tensor([row.blank for row in rows], device=self.model.device)
        return outputs_at(self.model, *self.inputs(rows), blanks, **options)

    def of_classes(self, outputs: Any) -> torch.Tensor:
        return torch.as_tensor(outputs.logits[:, 0, self._tokens].float() @ self._means)

    def logits(self, rows: Sequence[TokenRow]) -> torch.Tensor:
        return self.of_classes(self.outputs(rows))
