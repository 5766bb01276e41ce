"""Find label words: each class's likeliest, combined and pruned by zero-shot accuracy."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch

from adaicl_core.finetune.classifier import PromptClassifier, TokenRow
from adaicl_core.types import Example, Floats, Indices

_LEAST_KEPT = 200  # combinations, after each class; with two classes all are tried


def propose_words(
    untuned: PromptClassifier, train: Sequence[Example], top_k: int, count: int
) -> list[tuple[str, ...]]:
    """The best `count` combinations, each with a word for every class."""
    rng, backbone = np.random.default_rng(0), untuned.backbone

    def read(rows: list[TokenRow]) -> list[Floats]:
        return list(untuned.outputs(rows).logits[:, 0].log_softmax(-1).cpu().numpy())

    with torch.inference_mode():
        log_probs = np.stack(untuned.batches.run([untuned.row(i, rng) for i, _ in train], read))
    classes = np.array([untuned.objective.class_of(label) for _, label in train])

    def word(token: int) -> str:
        return str(backbone.tokenizer.decode(token)).strip()

    def whole_words(tokens: list[int]) -> Iterator[int]:
        return (
            one for one in tokens if word(one).isalpha() and backbone.spell(word(one)) == (one,)
        )

    totals = (log_probs[classes == number].sum(axis=0) for number in range(classes.max() + 1))
    tops = [np.array(list(islice(whole_words((-own).argsort().tolist()), top_k))) for own in totals]
    best = best_combinations(log_probs, classes, tops, max(top_k, count, _LEAST_KEPT))
    return [tuple(map(word, tokens)) for tokens in best[:count].tolist()]


def best_combinations(
    log_probs: Floats, classes: Indices, tops: Sequence[Indices], kept: int
) -> Indices:
    """(combinations, classes) tokens, the most accurate first and then the most likely.

    There are k to the power of the classes, so they are built class by class, and each time
    judged on the examples of the classes so far.
    """
    combinations: Indices = np.empty((1, 0), dtype=np.intp)
    for number, top in enumerate(tops):
        seen, own = log_probs[classes <= number], classes[classes <= number]
        found, merits = [], []
        for start in combinations:
            grown = np.array([(*start, new) for new in top if new not in start], dtype=np.intp)
            scores = seen[:, grown.reshape(-1, number + 1)]  # (examples, combinations, classes)
            right = scores[np.arange(len(own)), :, own]
            accuracy = (right >= scores.max(axis=2)).mean(axis=0)
            likelihood = (right - np.log(np.exp(scores).sum(axis=2))).mean(axis=0)
            found += list(grown)
            merits += list(zip(-accuracy, -likelihood, strict=True))
        order = sorted(range(len(found)), key=merits.__getitem__)[:kept]
        combinations = np.array([found[at] for at in order], dtype=np.intp).reshape(-1, number + 1)
    return combinations
