"""What the status and the dashboard say about the slow learner."""

from dataclasses import dataclass, replace
from typing import Literal

from adaicl_core.estimators.stacking import LEAST_HELD_OUT, Judgement

State = Literal["off", "waiting", "training", "used", "not used", "skipped", "failed"]


@dataclass(frozen=True)
class TuningStatus:
    """What the slow learner is doing, or what came of its last round."""

    state: State
    message: str
    progress: float | None = None  # of a round that is under way, from 0 to 1
    trained_on: int = 0  # labels, in the last finished round
    held_out: int = 0  # labels that it never saw, by which it is judged
    weight: float = 0.0  # its share in the suggestions


NOT_BEGUN = TuningStatus("waiting", "Tuning waits until the project has tasks, and they are read.")


def training(before: TuningStatus, progress: float) -> TuningStatus:
    message = "A model is being tuned on your labels. It pauses whenever an annotator waits."
    return replace(before, state="training", message=message, progress=round(progress, 2))


def between_rounds(
    trained_on: int, judgement: Judgement, setback: tuple[State, str] | None, to_go: int
) -> TuningStatus:
    """`setback` says why the last round gave no model, and `to_go` counts labels to the next."""
    state, message = setback or ("waiting", "No model has been tuned on your labels yet.")
    if trained_on:
        skipped = f" The last round was skipped. {message}" if setback else ""
        state = "used" if judgement.weight else "not used"
        message = f"A model was tuned on {trained_on:,} labels. {_judged(judgement)}{skipped}"
    message += f" The next round starts after {to_go:,} more label{'s' * (to_go != 1)}."
    return TuningStatus(state, message, None, trained_on, *judgement)


def _judged(judgement: Judgement) -> str:
    if judgement.held_out < LEAST_HELD_OUT:
        return "Too few other labels are left to judge it by, so it is not used."
    outcome = (
        "it helps, so suggestions use it" if judgement.weight else "no gain, so it is not used"
    )
    return f"The {judgement.held_out:,} labels that it never saw show {outcome}."
