"""Try a language model when it is loaded, so that none is scored wrongly in silence."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from adaicl_core.models.answer_tree import Tokens, telling_prefixes
from adaicl_core.models.hub import UnusableModelError
from adaicl_core.models.network import Network
from adaicl_core.models.plain import score_plainly

# They use every short cut: padding, a start that is read once, and answers that begin alike.
_START = "Say how the writer of this review feels. "
PROBES = (f"{_START}Superb.\n", f"{_START}The plot drags, and I left before the end.\n")
PROBE_ANSWERS = ("very good", "very bad")
_ROUNDING, _ROUNDING_SHARE = 0.5, 0.1  # how far 8 or 16 bits may move a log-probability
_THINKING = re.compile(r"[<\[◁]\|?(think|thought|reason|channel)[^>\]▷]*[>\]▷]", re.IGNORECASE)
_THINKING_END = re.compile(r"[<\[◁]/(think|thought|reason)|<channel\|>", re.IGNORECASE)
_TOKENS_TRIED = 4


def check_scores(network: Network, rows: Sequence[Tokens], answers: Sequence[Tokens]) -> None:
    """The first row is the shortest, and so the one that padding could spoil."""
    fix = "Choose another model, or run this one in a model server"
    try:
        found = network.score(rows, answers)[0].log_probs
        expected = score_plainly(network.model, rows[0], telling_prefixes(answers))
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise UnusableModelError(f"its architecture is not supported ({error}). {fix}") from error
    if not np.isfinite(found).all():
        raise UnusableModelError("it overflows in this precision. Set ADAICL_PRECISION=float32")
    if not np.allclose(found, expected, atol=_ROUNDING, rtol=_ROUNDING_SHARE):
        raise UnusableModelError(f"it scores a text differently in a batch than alone. {fix}")


def check_answers_at_once(network: Network, row: Tokens, decode: Callable[[Tokens], str]) -> None:
    """A model that thinks first would have its first thought scored as its answer."""
    (draft,) = network.write([row], (), lambda tokens: len(tokens) >= _TOKENS_TRIED)
    text = decode((*row, *draft.tokens)).rpartition(_START)[2]
    if _THINKING.search(text) and not _THINKING_END.search(text):
        raise UnusableModelError(
            "it always thinks before it answers, so its first word says nothing. Choose an "
            "instruction-tuned model, or one whose thinking can be turned off"
        )
