"""Write a summary or a worked answer. An answer is a string."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel

from adaicl_core.estimators.writing import Writing, written_guess
from adaicl_core.models import LanguageModel
from adaicl_core.questions.prompting import Prompt
from adaicl_core.questions.question import Question
from adaicl_core.text.words import plain_words
from adaicl_core.types import Floats, Prediction, Reading, Scores

_NUMBER = re.compile(r"(?:(?<!\w)-)?(?:\d+(?:,\d{3})*(?:\.\d+)?|(?<!\w)\.\d+)")


@dataclass(frozen=True)
class FreeText(Question):
    """A question whose answer the language model writes."""

    by_final_number: bool = False  # the metric

    default_question = "Write the answer."
    is_generative = True

    @property
    def metric(self) -> str:
        return "exact-match" if self.by_final_number else "rouge-l"

    def ask(self, model: LanguageModel, prompts: Sequence[Prompt]) -> list[Scores]:
        return model.write([prompt.text for prompt in prompts])

    def model_guess(self, scores: Scores) -> Prediction:
        return written_guess(scores)

    def check(self, answer: str) -> None:
        if not isinstance(answer, str) or not answer.strip():
            raise ValueError(f"{answer!r} is not a text")

    def estimator(self, pool: Sequence[Reading], names: Floats) -> Writing:
        return Writing(pool, rouge_l)

    def score(self, guessed: Sequence[str | None], truth: Sequence[str]) -> float:
        compare = same_final_number if self.by_final_number else rouge_l
        pairs = zip(guessed, truth, strict=True)
        return float(np.mean([compare(guess or "", right) for guess, right in pairs]))


@dataclass(frozen=True)
class Remark(FreeText):
    """Text that only people write, such as an optional comment. No model is asked for it."""

    is_generative = takes_prompts = has_first_prompt = False


def rouge_l(guess: str, truth: str) -> float:
    """The F-measure of the longest common subsequence of words, with no stemming (Lin 2004)."""
    return Indel.normalized_similarity(plain_words(guess), plain_words(truth))


def same_final_number(guess: str, truth: str) -> float:
    finals = [[float(n.replace(",", "")) for n in _NUMBER.findall(t)[-1:]] for t in (guess, truth)]
    return float(bool(finals[0]) and finals[0] == finals[1])
