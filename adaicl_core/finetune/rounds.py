"""When the slow learner trains, and on which labels. The server and the simulator share this."""

from collections.abc import Collection, Hashable, Mapping
from typing import TypeVar

from adaicl_core.questions import Question, SingleChoice
from adaicl_core.text.fingerprint import fingerprint
from adaicl_core.types import Answer, Item

FIRST_ROUND = 100  # labels; every later round waits for at least as many changes
LEAST_TRAINED = 50
_GROWTH, _HELD_OUT_SHARE = 0.25, 0.2
Key = TypeVar("Key", bound=Hashable)


def why_not(question: Question) -> str | None:
    """None if the slow learner can learn this kind of question."""
    if type(question) is not SingleChoice:
        return "Tuning is only for fixed Choices with one right label."
    if question.is_shortlisted:
        return "Tuning is not for tasks with this many labels."
    return None


def changes_to_go(labels: Mapping[Key, Answer], at_last_round: Mapping[Key, Answer]) -> int:
    """How many more labels must be added, changed or deleted before the next round."""
    changed = sum(labels.get(key) != at_last_round.get(key) for key in {*labels, *at_last_round})
    return max(0, max(FIRST_ROUND, round(_GROWTH * len(at_last_round))) - changed)


def to_train_on(labels: Mapping[Item, Answer], audited: Collection[Item]) -> dict[Item, Answer]:
    """Every audit is held out, and as many other labels as make up a fifth of them all."""
    others = sorted((item for item in labels if item not in audited), key=fingerprint)
    return {item: labels[item] for item in others[: round((1 - _HELD_OUT_SHARE) * len(labels))]}
