"""The masked language model that is tuned: fresh copies of it, and its tokens."""

from collections.abc import Sequence
from typing import Any

import torch

from adaicl_core.finetune.cloze import Cloze
from adaicl_core.finetune.objective import TuningError
from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.device import best_device
from adaicl_core.models.hub import NO_PICKLES, Pretrained
from adaicl_core.text.wording import characters_kept
from adaicl_core.types import Item

LONGEST_ITEM = 256  # tokens, with the template; a longer text keeps its start
_LONGEST_CONTEXT = 512


class Backbone:
    """A pretrained masked language model, with its tokenizer."""

    def __init__(self, name: str) -> None:
        import transformers  # takes seconds to import

        self.name, self.files, self.device = name, Pretrained(name), best_device("float32")
        config = self.files.load(transformers.AutoConfig.from_pretrained)
        self.tokenizer = self.files.load(transformers.AutoTokenizer.from_pretrained)
        is_fillable = type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING
        if config.is_encoder_decoder or not is_fillable or self.tokenizer.mask_token_id is None:
            raise TuningError(
                f"'{name}' is a {config.model_type} model, not a masked language model. "
                "Name one of the BERT kind, such as FacebookAI/roberta-base"
            )
        word, framed = self.encode("a"), tuple(self.tokenizer.encode("a"))
        start = framed.index(word[0])
        self.opening, self.closing = framed[:start], framed[start + len(word) :]
        # RoBERTa's positions start at two.
        positions = getattr(config, "max_position_embeddings", _LONGEST_CONTEXT + 2) - 2
        self.context = min(self.tokenizer.model_max_length, positions, _LONGEST_CONTEXT)
        self.room = min(LONGEST_ITEM, self.context - len(framed))

    def masked(self) -> Any:
        model, report = self._load("AutoModelForMaskedLM")
        if report["missing_keys"]:
            raise TuningError(
                f"'{self.name}' has no weights for predicting words, so it is not a masked "
                "language model. Name the model that it was made from"
            )
        return model

    def with_head(self, names: Sequence[str]) -> Any:
        loader = "AutoModelForSequenceClassification"
        return self._load(loader, id2label=dict(enumerate(names)), ignore_mismatched_sizes=True)[0]

    def encode(self, text: str) -> Tokens:
        # Splitting special tokens keeps a user's "<mask>" from becoming the blank.
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return tuple(self.tokenizer.encode(text, **options))

    def spell(self, word: str) -> Tokens:
        """A word's tokens in mid-sentence."""
        return tuple(one for one in self.encode(f" {word}") if self.tokenizer.decode(one).strip())

    def spell_all(self, words: Sequence[str]) -> list[Tokens]:
        """Raises TuningError unless the model can tell them all apart."""
        seen: dict[frozenset[int], str] = {}
        for word in words:
            tokens = frozenset(self.spell(word))
            if not tokens or self.tokenizer.unk_token_id in tokens:
                raise TuningError(f"'{self.name}' cannot spell the label word '{word}'")
            if tokens in seen:
                raise TuningError(
                    f"The label words '{seen[tokens]}' and '{word}' are the same to '{self.name}'. "
                    "Give each class its own"
                )
            seen[tokens] = word
        return list(map(self.spell, words))

    def around(self, cloze: Cloze, item: Item, room: int) -> tuple[Tokens, Tokens]:
        """The tokens before the blank and after it: fewer than `room`, if the template allows."""

        def sides(characters: int) -> tuple[str, str]:
            return cloze.around(tuple(text[:characters] for text in item))

        def length(characters: int) -> int:
            return 1 + sum(len(self.encode(side)) for side in sides(characters))

        before, after = sides(characters_kept(length, max(map(len, item)), room))
        return self.encode(before), self.encode(after)

    def _load(self, loader: str, **options: Any) -> tuple[Any, Any]:
        import transformers

        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # it would warn that a new head is new
        options |= NO_PICKLES | {"dtype": torch.float32, "output_loading_info": True}
        try:
            model, report = self.files.load(
                getattr(transformers, loader).from_pretrained, **options
            )
        finally:
            transformers.logging.set_verbosity(verbosity)
        return model.to(self.device.kind), report
