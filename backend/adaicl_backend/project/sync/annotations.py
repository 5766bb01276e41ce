"""Our copy of a project's annotations, and what they say about each task."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from adaicl_backend.labeling import Labeling, MisfitError
from adaicl_backend.project.sync.codebooks import Codebook
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.studio.records import Annotation
from adaicl_core.records.replies import Author, Replies, Reply, Stance


@dataclass(frozen=True)
class Change:
    """What a webhook says has happened to annotations."""

    saved: tuple[Annotation, ...] = ()
    deleted: tuple[int, ...] = ()
    queue_rows: frozenset[int] = frozenset()  # those of ours that `saved` were copied from


class _Parsed(NamedTuple):
    """The annotations as replies, and those that are not what they look like."""

    replies: list[Reply]
    misfits: dict[int, tuple[int, str]]
    blanks: list[int]


@dataclass(frozen=True)
class Answers:
    """The annotations at one moment, and what they say to one control."""

    labeling: Labeling
    texts: Texts
    annotations: Collection[Annotation] = ()
    queue_rows: frozenset[int] = frozenset()  # a copy of one of these is blank, and no answer
    deleted: frozenset[int] = frozenset()  # so that a late event cannot bring one back
    prefills: frozenset[int] = frozenset()  # the predictions that hold an answer
    codebooks: Sequence[Codebook] = ()  # oldest first

    def after(self, change: Change) -> "Answers":
        """Safe to apply twice, or after a newer change."""
        known = {annotation.id: annotation for annotation in self._annotations}
        for annotation in change.saved:
            if annotation.updated_at >= known.get(annotation.id, annotation).updated_at:
                known[annotation.id] = annotation
        deleted = self.deleted.union(change.deleted)
        kept = [entry for entry in known.values() if entry.id not in deleted]
        queue_rows = self.queue_rows | change.queue_rows
        return replace(self, annotations=kept, queue_rows=queue_rows, deleted=deleted)

    @cached_property
    def replies(self) -> Replies:
        return Replies(self.texts, self._read.replies)

    @property
    def misfits(self) -> dict[int, tuple[int, str]]:
        """Each annotation that does not fit the config: its task, and why."""
        return self._read.misfits

    @property
    def blanks(self) -> list[int]:
        """The annotations that were made from our queue rows, which hold no answer."""
        return self._read.blanks

    @cached_property
    def _read(self) -> _Parsed:
        found, no_text = _Parsed([], {}, []), ("",) * len(self.labeling.question.wording.fields)
        for entry in self._annotations:
            codebook, stance, label = self._codebook_of(entry), Stance.BLANK, None
            author = Author.IMPORT if entry.import_id else Author.PERSON
            if entry.was_cancelled:
                stance = Stance.SKIPPED
            elif entry.copied_empty in self.queue_rows:
                author = Author.MODEL
                found.blanks.append(entry.id)
            else:
                author = Author.MODEL if entry.is_accepted else author
                try:
                    item = self.texts.item_of.get(entry.task) or no_text
                    label = self.labeling.answer(entry.result, item)
                except MisfitError as error:
                    stance = Stance.MISFIT
                    found.misfits[entry.id] = (
                        entry.task,
                        f"its annotation is skipped: it has {error}",
                    )
                # Silence means "none" only if the control was there.
                if label == () and not (
                    codebook.classes is not None if codebook else self._was_used
                ):
                    label = None
            reply = Reply(
                *(entry.id, entry.task, stance if label is None else Stance.ANSWERED, label),
                *(author, entry.annotator, entry.ground_truth),
                saw_suggestion=entry.shows_prefill or entry.parent_prediction in self.prefills,
                codebook=codebook.classes if codebook else None,
            )
            found.replies.append(reply)
        return found

    def _codebook_of(self, entry: Annotation) -> Codebook | None:
        found = (
            one for one in reversed(self.codebooks) if not one.after or one.after < entry.updated_at
        )
        return next(found, None)

    @cached_property
    def _was_used(self) -> bool:
        """Before any config was recorded, only an answer shows that a further control was there."""
        if not self.codebooks or len(self.labeling.other_controls) < 2:
            return True
        earlier = (one.result for one in self.annotations if not self._codebook_of(one))
        regions = (region for result in earlier if isinstance(result, list) for region in result)
        return any(
            isinstance(r, dict) and r.get("from_name") == self.labeling.control.name
            for r in regions
        )

    @cached_property
    def _annotations(self) -> list[Annotation]:
        return sorted(self.annotations, key=lambda entry: (entry.updated_at, entry.id))
