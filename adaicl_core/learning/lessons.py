"""What a predictor knows of some texts, as lessons for a small model."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import accumulate

import numpy as np

from adaicl_core.learning.predictor import Predictor
from adaicl_core.progress import Progress, silent
from adaicl_core.questions.choice import Choice
from adaicl_core.small.model import Lessons
from adaicl_core.sources.bulk import BulkReader, prompt_characters
from adaicl_core.text.fingerprint import fingerprint
from adaicl_core.text.near_copies import CopyIndex
from adaicl_core.text.unreadable import skipping_unreadable
from adaicl_core.types import Item, Reading

_MOST_CHARACTERS = 1_000_000  # of prompts, which is about 4,000 short texts


def lessons_of(
    predictor: Predictor,
    others: Iterable[Item] = (),
    hidden: Collection[Item] = (),
    known: Mapping[Item, Reading] = {},
    progress: Progress = silent,
) -> Lessons:
    """For the texts that it holds, and as many of the `others` as are worth their reading.

    The `hidden` texts and their near-copies give no lesson, and their labels shape none.
    """
    held, copies = predictor.learner.held, CopyIndex(hidden)
    every = [*held, *sorted(set(others).difference(held), key=fingerprint)]  # in no useful order
    count = sum(size <= _MOST_CHARACTERS for size in accumulate(map(prompt_characters, every)))
    items = [i for i in every[: max(count, len(held))] if not (i in hidden or copies.copies_of(i))]
    bulk = BulkReader(predictor.bulk.reader, progress)
    teacher = replace(predictor.without(set(held).difference(items)), bulk=bulk, examples=0)
    learner, question = teacher.learner, teacher.learner.pool.question
    assert isinstance(question, Choice)
    known = {**known, **learner.readings}
    # The correction of confidences is left out, since it was fitted to the audits.
    guesses, _ = skipping_unreadable(
        lambda own: list(map(teacher.uncorrected(own, known).__getitem__, own)), items
    )
    chosen = question.shares([guess.label for guess in guesses.values()]) > 0
    is_labelled = np.array([item in learner.readings for item in guesses], dtype=bool)
    probabilities = np.reshape([guess.probabilities for guess in guesses.values()], chosen.shape)
    probabilities[is_labelled] = chosen[is_labelled]
    labels = slice(len(question.labels))  # without "none of these"
    return Lessons(list(guesses), probabilities[:, labels], chosen[:, labels], is_labelled)
