"""Annotations that are not the answers that they look like: what to tell the user, and the cure."""

from collections.abc import Iterable

from adaicl_backend.labeling.renames import RENAME_FIX
from adaicl_backend.project.sync.annotations import Answers
from adaicl_backend.studio.client import Studio
from adaicl_core.progress import Progress
from adaicl_core.review.words import counted


def annotation_warnings(project_id: int, controls: Iterable[Answers]) -> list[str]:
    every = list(controls)
    warnings = [f"{message}." for message in every[0].labeling.unknown_names]
    if misfits := {key: one for answers in every for key, one in answers.misfits.items()}:
        task, reason = next(iter(misfits.values()))
        warnings.append(
            f"An annotation that does not fit the labeling config is no person's answer, and "
            f"there {'is' if len(misfits) == 1 else 'are'} {len(misfits):,}. "
            f"Task {task} has one: {reason}. {RENAME_FIX}."
        )
    if blanks := every[0].blanks:
        warnings.append(
            f"Blank annotations have closed {counted(len(blanks), 'task')}, because Create "
            "Annotations From Predictions was run on the queue's rows. Reopen them on the "
            f"dashboard, or with `adaicl remove-blanks {project_id}`."
        )
    return warnings


def remove_blanks(studio: Studio, answers: Answers, progress: Progress) -> str:
    """Returns what to tell the user."""
    for annotation in progress(answers.blanks, "Removing blank annotations"):
        studio.delete_annotation(annotation)
    return (
        f"Removed {counted(len(answers.blanks), 'blank annotation')}. Their tasks are open again."
    )
