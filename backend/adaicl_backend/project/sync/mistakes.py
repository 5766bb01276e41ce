"""Annotations that are not the answers that they look like: what to tell the user, and the cure."""

from collections.abc import Iterable

from adaicl_backend.labeling.renames import RENAME_FIX
from adaicl_backend.project.sync.annotations import Answers
from adaicl_backend.studio.client import Studio
from adaicl_core.progress import Progress


def annotation_warnings(project_id: int, controls: Iterable[Answers]) -> list[str]:
    every = list(controls)
    warnings = [f"{message}." for message in every[0].labeling.unknown_names]
    if misfits := {key: one for answers in every for key, one in answers.misfits.items()}:
        task, reason = next(iter(misfits.values()))
        warnings.append(
            f"{len(misfits):,} annotation(s) do not fit the labeling config, so they do not count "
            f"as people's answers. Task {task} is one: {reason}. {RENAME_FIX}."
        )
    if blanks := every[0].blanks:
        warnings.append(
            f"{len(blanks):,} task(s) were closed with blank annotations, because Create "
            "Annotations From Predictions was run on the queue's rows. Reopen them on the "
            f"dashboard, or with `adaicl remove-blanks {project_id}`."
        )
    return warnings


def remove_blanks(studio: Studio, answers: Answers, progress: Progress) -> str:
    """Returns what to tell the user."""
    for annotation in progress(answers.blanks, "Removing blank annotations"):
        studio.delete_annotation(annotation)
    return f"Removed {len(answers.blanks):,} blank annotation(s). Their tasks are open again."
