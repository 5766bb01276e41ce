"""Find templates: T5 fills the spans on both sides of each example's label word.

One beam search serves all the examples, so a template is scored by its likelihood over them all.
"""

import copy
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import transformers

from adaicl_core.finetune.cloze import field_names, literal
from adaicl_core.finetune.objective import TuningError
from adaicl_core.models.answer_tree import Tokens
from adaicl_core.models.batches import padded
from adaicl_core.models.hub import NO_PICKLES, Pretrained
from adaicl_core.progress import Progress
from adaicl_core.types import Item

LONGEST = 12  # tokens of both spans
_TEXT_TOKENS = 96
_SENTINELS = ["<extra_id_0>", "<extra_id_1>", "<extra_id_2>"]
_WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"


class _Beam(NamedTuple):
    """One unfinished template in a beam search."""

    score: float
    tokens: Tokens
    cache: Any = None  # of all but the last token


class TemplateWriter:
    """Proposes templates with a T5 model."""

    def __init__(self, name: str, device: str) -> None:
        files = Pretrained(name)
        self._tokenizer = files.load(transformers.AutoTokenizer.from_pretrained)
        self._sentinels = self._tokenizer.convert_tokens_to_ids(_SENTINELS)
        is_seq2seq = files.load(transformers.AutoConfig.from_pretrained).is_encoder_decoder
        if not is_seq2seq or len(set(self._sentinels)) < len(_SENTINELS):
            raise TuningError(f"'{name}' cannot fill spans. Name a T5 model to write templates")
        loader = transformers.AutoModelForSeq2SeqLM.from_pretrained
        self._model = files.load(loader, dtype=torch.float32, **NO_PICKLES).to(device).eval()

    @torch.inference_mode()
    def propose(
        self, solved: Sequence[tuple[Item, str]], beam: int, progress: Progress
    ) -> list[str]:
        """Templates for these items and their label words, with the blank in each of its places."""
        places = blank_places(len(solved[0][0]))
        return [template for at in places for template in self._at(at, solved, beam, progress)]

    def _at(
        self, texts_before: int, solved: Sequence[tuple[Item, str]], beam: int, progress: Progress
    ) -> list[str]:
        """Of templates that differ in punctuation alone, the likeliest stands for all."""
        names = [f"{{{name}}}" for name in field_names(len(solved[0][0]))]
        head, tail = " ".join(names[:texts_before]), " ".join(names[texts_before:])
        rows, found = [self._row(*pair, texts_before) for pair in solved], dict[str, str]()
        for _, tokens, _ in self._search(rows, beam, progress):
            middle = tokens.index(self._sentinels[1])
            left, right = self._text(tokens[1:middle]), self._text(tokens[middle + 1 : -1])
            template = f"{head}{left} {{mask}}{right} {tail}".strip()
            found.setdefault(re.sub(r"\W", "", template), template)
        return list(found.values())

    def _row(self, item: Item, word: str, texts_before: int) -> Tokens:
        options = {"add_special_tokens": False, "split_special_tokens": True, "truncation": True}
        *texts, spelt = self._tokenizer([*item, word], max_length=_TEXT_TOKENS, **options).input_ids
        texts.insert(texts_before, [self._sentinels[0], *spelt, self._sentinels[1]])
        return (*(token for text in texts for token in text), self._tokenizer.eos_token_id)

    def _search(self, rows: list[Tokens], width: int, progress: Progress) -> list[_Beam]:
        model, (first, middle, last) = self._model, self._sentinels
        inputs, mask = padded(rows, "right", model.device)
        encoded = model.get_encoder()(input_ids=inputs, attention_mask=mask)

        def read(token: int, cache: Any) -> Any:
            # Every beam attends to the same inputs, so that part of the cache is not copied.
            shared = cache and {id(cache.cross_attention_cache): cache.cross_attention_cache}
            fed = {"decoder_input_ids": torch.full_like(inputs[:, :1], token), "use_cache": True}
            own = copy.deepcopy(cache, shared)
            return model(encoder_outputs=encoded, attention_mask=mask, cache=own, **fed)

        beams = [_Beam(0, (first,), read(model.config.decoder_start_token_id, None).cache)]
        finished: list[_Beam] = []
        for _ in progress(range(LONGEST), "Writing templates"):
            grown = []
            for score, tokens, cache in beams:
                step = read(tokens[-1], cache)
                each = step.logits[:, -1, : len(self._tokenizer)].log_softmax(-1)
                # T5 closes its last span with the end of the text as often as with a sentinel.
                each[:, last] = each[:, [last, self._tokenizer.eos_token_id]].logsumexp(dim=1)
                means = each.mean(dim=0)
                closing = last if middle in tokens else middle
                closed = _Beam(score + float(means[closing]), (*tokens, closing), step.cache)
                if closing == last:
                    finished.append(closed._replace(cache=None))
                else:
                    grown.append(closed)
                means[self._tokenizer.all_special_ids] = -torch.inf
                for gain, token in zip(*(own.tolist() for own in means.topk(width)), strict=True):
                    grown.append(_Beam(score + gain, (*tokens, token), step.cache))
            finished = sorted(finished, key=lambda one: -one.score)[:width]
            # A score only falls, so a beam below all the finished ones cannot catch up.
            least = finished[-1].score if len(finished) == width else -torch.inf
            beams = sorted((b for b in grown if b.score > least), key=lambda b: -b.score)[:width]
        return finished

    def _text(self, tokens: Tokens) -> str:
        pieces = self._tokenizer.convert_ids_to_tokens(list(tokens))
        return literal("".join(pieces).replace(_WORD_START, " ").rstrip())


def blank_places(fields: int) -> list[int]:
    """How many texts come before the blank: one or none of a single text, and a pair's first."""
    return [1] if fields > 1 else [1, 0]
