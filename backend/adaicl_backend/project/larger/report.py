"""Say how far a project has come with its larger models, and what is still to pay."""

from adaicl_backend.project.larger.choice import ModelChoice
from adaicl_backend.project.learning.larger_status import LargerState, LargerStatus
from adaicl_backend.project.session import Session
from adaicl_backend.project.sessions import Sessions
from adaicl_backend.runtime import sizes
from adaicl_core.learning.contest import Standing

_MESSAGES: dict[LargerState, str] = {
    "offered": "Larger models usually give better suggestions. They read while nobody waits, and "
    "take over when they have read enough, unless your labels show that they do worse.",
    "downloading": "The larger models are being downloaded. The smaller ones go on meanwhile.",
    "reading": "The larger models are reading your texts. The smaller ones go on meanwhile.",
    "serving": "The larger models make the suggestions.",
    "worse": "The smaller models make the suggestions.",
    "leaving": "The smaller models take over again as soon as they have read the texts.",
    "failed": "The larger models cannot be used, so the smaller ones go on.",
}


def larger_status(sessions: Sessions, failures: list[str]) -> LargerStatus | None:
    if not (choice := ModelChoice.of(sessions)):
        return None
    wanted, standing = choice.wanted, choice.standing
    preset = wanted or choice.offered

    def said(state: LargerState, *more: str) -> str:
        return " ".join([_MESSAGES[state], *more])

    if choice.must_leave:
        return LargerStatus("leaving", preset, said("leaving", *failures))
    if choice.is_larger_serving:
        return LargerStatus("serving", preset, said("serving", _verdict(standing)))
    if wanted and standing.is_worse and not failures:
        return LargerStatus("worse", preset, said("worse", _verdict(standing)))
    missing = sizes.bytes_to_download(preset)
    state: LargerState = "downloading" if missing else "reading"
    if failures or not wanted:
        state = "failed" if wanted else "offered"
    rival = sessions.rival if wanted else None
    each = [control.pool_reader.progress() for control in rival.controls] if rival else []
    left = [one.seconds_left for one in each]
    seconds = _seconds_foreseen(choice.serving, *sizes.SIZES[preset])
    if left and None not in left:
        seconds = round(sum(filter(None, left)))
    counts = sum(one.read for one in each), sum(one.to_read for one in each)
    return LargerStatus(
        state, preset, said(state, *failures if wanted else ()), missing, seconds, *counts
    )


def _verdict(standing: Standing) -> str:
    if not standing.labels:
        return "There are too few labels yet to compare them with the smaller ones."
    if standing.is_worse:
        return (
            f"On {standing.labels:,} of your labels the larger ones did worse. They are compared "
            "again as labels come."
        )
    return f"A comparison on {standing.labels:,} of your labels did not show them to be worse."


def _seconds_foreseen(smaller: Session, embedder: sizes.Size, model: sizes.Size) -> int | None:
    """By the speed that the smaller models had here. The controls share the embeddings."""
    times = [control.pool_reader.seconds_for_all() for control in smaller.controls]
    embedding, reading = max(one for one, _ in times), sum(one for _, one in times)
    return round(embedder.slowness * embedding + model.slowness * reading) or None
