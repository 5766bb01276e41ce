"""Three layers of a sentence embedder, under the classification head of transformers' BERT."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
import transformers
from tokenizers import Encoding

from adaicl_core.models import DEFAULT_EMBEDDER, MULTILINGUAL_EMBEDDER
from adaicl_core.models.batches import CPU_TOKENS, GPU_TOKENS, Batches
from adaicl_core.models.checkpoints import add_checkpoints
from adaicl_core.models.device import best_device
from adaicl_core.models.hub import NO_PICKLES, Pretrained
from adaicl_core.progress import Progress, silent
from adaicl_core.small.model import INPUTS, Outputs, encoded, inputs_of
from adaicl_core.text.language import are_foreign
from adaicl_core.types import Floats, Item

_MOST_TOKENS = 256  # of a text
_ROWS_A_STEP = 256


def base_for(embedder: str, items: Sequence[Item]) -> Pretrained:
    """The embedder if it is a BERT, and else the default one for the texts' language."""
    files = Pretrained(embedder, "sentence-transformers")
    config, _ = files.load(transformers.PretrainedConfig.get_config_dict)
    if config.get("model_type") == "bert":
        return files
    return Pretrained(MULTILINGUAL_EMBEDDER if are_foreign(items) else DEFAULT_EMBEDDER)


class SmallNetwork(torch.nn.Module):
    """It is on the GPU if there is one, and has no dropout."""

    def __init__(self, base: Pretrained, labels: int) -> None:
        super().__init__()
        whole = base.load(transformers.BertModel.from_pretrained, dtype=torch.float32, **NO_PICKLES)
        # An embedder gathers a text's meaning in its last layers. The first three do far worse.
        first, *others = whole.encoder.layer
        whole.encoder.layer = torch.nn.ModuleList([first, *others[-2:]])
        config = whole.config
        config.num_hidden_layers, config.num_labels = len(whole.encoder.layer), labels
        self.model = transformers.AutoModelForSequenceClassification.from_config(
            config, attn_implementation="eager"
        )
        self.model.bert.load_state_dict(whole.state_dict())
        self.model.bert.encoder.layer[-1].attention.output.register_forward_pre_hook(_first_token)
        add_checkpoints(self.model)
        self.base, self.most_tokens = base, min(_MOST_TOKENS, config.max_position_embeddings)
        self.tokenizer = base.load(
            transformers.AutoTokenizer.from_pretrained,
            model_max_length=self.most_tokens,
            model_input_names=list(INPUTS),
        )
        self.tokenizer.backend_tokenizer.enable_truncation(self.most_tokens)
        self.tokenizer.backend_tokenizer.no_padding()
        kind = best_device().kind
        self.batches = Batches(CPU_TOKENS if kind == "cpu" else GPU_TOKENS)
        self.to(kind).eval()

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """From `INPUTS` to `Outputs`."""
        found = self.model(**_named(inputs), output_hidden_states=True)
        mask = inputs[-1].unsqueeze(2).float()
        return found.logits, (found.hidden_states[-2] * mask).sum(dim=1) / mask.sum(dim=1)

    def rows(self, items: Sequence[Item]) -> list[Encoding]:
        return encoded(self.tokenizer.backend_tokenizer, items)

    def inputs(self, rows: Sequence[Encoding]) -> torch.Tensor:
        return torch.from_numpy(inputs_of(rows)).to(self.model.device)

    def outputs(self, items: Sequence[Item], progress: Progress = silent) -> Outputs:
        table = self._table(items, lambda inputs: torch.hstack(self(*inputs)), progress)
        return Outputs(*np.hsplit(table, [-self.model.config.hidden_size]))

    def first_states(self, items: Sequence[Item], progress: Progress) -> Floats:
        """What the head is given."""
        return self._table(
            items, lambda inputs: self.model.bert(**_named(inputs))[0][:, 0], progress
        )

    @torch.no_grad()
    def _table(
        self,
        items: Sequence[Item],
        read: Callable[[torch.Tensor], torch.Tensor],
        progress: Progress,
    ) -> Floats:
        starts = progress(range(0, len(items), _ROWS_A_STEP), "Reading with the small model")
        steps = (self.rows(items[start : start + _ROWS_A_STEP]) for start in starts)
        tables = (self.batches.table(own, lambda rows: read(self.inputs(rows))) for own in steps)
        return np.vstack(list(tables))


def _named(inputs: Iterable[torch.Tensor]) -> dict[str, torch.Tensor]:
    return dict(zip(INPUTS, inputs, strict=True))


def _first_token(_: Any, states: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    """The head reads only this one, so leaving out the others saves most of the last layer."""
    return tuple(one[:, :1] for one in states)
