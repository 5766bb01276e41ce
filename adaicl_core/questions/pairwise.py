"""Say which of two fields is better. An answer is 0 for the first, and 1 for the second."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from adaicl_core.estimators.comparison import Comparison
from adaicl_core.questions.single_choice import SingleChoice
from adaicl_core.text.wording import Label, Wording
from adaicl_core.types import Floats, Item, Reading, Scores


@dataclass(frozen=True)
class Pairwise(SingleChoice):
    """A language model favours one position, so it reads both orders and the lean cancels out."""

    labels: tuple[Label, ...] = (Label("A"), Label("B"))
    fields: tuple[int, int] = (0, 1)

    default_question = "Which answer is better?"
    takes_prompts = reads_passages = False
    shares_answers = False  # a pair in the other order looks like a near-copy

    @property
    def asked(self) -> Wording:
        names = (*self._others(self.wording.fields), "Answer A", "Answer B")
        return replace(self.wording, fields=names)

    def read_as(self, item: Item) -> Item:
        """Both orders share one reading, or rounding could keep a swap from swapping the answer."""
        in_order = dict(zip(self.fields, sorted(item[at] for at in self.fields), strict=True))
        return tuple(in_order.get(at, text) for at, text in enumerate(item))

    def asked_about(self, item: Item) -> list[Item]:
        first, second = (item[at] for at in self.fields)
        return [(*self._others(item), first, second), (*self._others(item), second, first)]

    def combined(self, found: Sequence[Scores]) -> Scores:
        one, other = found
        return Scores(
            (one.log_probs + other.log_probs[::-1]) / 2,
            one.hidden - other.hidden,
            encoded=one.encoded - other.encoded,
        )

    def parts(self, item: Item) -> list[str]:
        return [*(item[at] for at in self.fields), *filter(None, ["\n".join(self._others(item))])]

    def cache_key(self) -> list[object]:
        return [*super().cache_key(), self.fields]

    def estimator(self, pool: Sequence[Reading], names: Floats) -> Comparison:
        return Comparison(pool, names, self, self.fields)

    def _others(self, texts: Sequence[str]) -> list[str]:
        return [text for at, text in enumerate(texts) if at not in self.fields]
