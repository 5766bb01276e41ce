"""Our copy of a project's annotations, and what they say about each task."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from adaicl_backend.codebook.reading import Carried
from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Labeling, MisfitError
from adaicl_backend.project.sync.codebooks import Codebook, Codebooks
from adaicl_backend.project.sync.tasks import Texts
from adaicl_backend.studio.records import Annotation
from adaicl_core.questions.choice import Choice
from adaicl_core.records.replies import Author, Possible, Replies, Reply, Stance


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
    codebooks: Codebooks = field(default_factory=Codebooks)

    def after(self, change: Change) -> "Answers":
        """Safe to apply twice, or after a newer change."""
        known = {annotation.id: annotation for annotation in self.annotations}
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
    def left_behind(self) -> int:
        """How many annotations a change of classes has still to rewrite, reopen or put back."""
        return sum(one.is_due for one in self._carried)

    @cached_property
    def kept(self) -> dict[int, list[Json]]:
        """For each reopened task, the part of its answer that still stands."""
        waiting = (one for one in self._carried if one.original.task in self.replies.reopened)
        return {
            one.original.task: [{k: v for k, v in r.items() if k != "origin"} for r in one.result]
            for one in waiting
            if not one.live
        }

    @cached_property
    def _read(self) -> _Parsed:
        found, no_text = _Parsed([], {}, []), ("",) * len(self.labeling.question.wording.fields)
        first_ids = dict(self.codebooks.changes.log.first_ids)
        earliest = next((one.classes for one in self.codebooks.each), None)
        for carried in self._carried:
            entry, in_doubt = carried.original, carried.in_doubt.get(self.labeling.control.name)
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
                    label = self.labeling.answer(carried.result, item)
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
            # The pre-fill of a reopened task is its earlier answer, and no suggestion.
            first = carried.replaces or entry
            reply = Reply(
                min(entry.id, first_ids.pop(entry.task, entry.id)),
                *(entry.task, stance if label is None else Stance.ANSWERED, label),
                *(author, entry.annotator, entry.ground_truth),
                saw_suggestion=first.shows_prefill or first.parent_prediction in self.prefills,
                codebook=codebook.classes if codebook else None,
                first_codebook=None if codebook else earliest,
                is_reopened=not carried.live,
            )
            found.replies.append(reply if in_doubt is None else self._split(reply, in_doubt))
        return found

    def _split(self, reply: Reply, in_doubt: Collection[str]) -> Reply:
        """For an answer whose class is now several."""
        question, control = self.labeling.question, self.labeling.control
        if not isinstance(question, Choice):
            return reply
        sure = frozenset(() if reply.label in (None, ()) else question.classes_of(reply.label))
        parts = set[int]()
        try:
            for name in in_doubt:
                result = [{"from_name": control.name, "value": {"choices": [name]}}]
                part = replace(self.labeling, conditions=()).answer(result, ())
                parts.update(question.classes_of(part))
        except MisfitError:  # the config has lost one of them since
            parts.clear()
        maybe = sure.union(parts or range(len(self.labeling.class_names)))
        return reply._replace(stance=Stance.MISFIT, label=None, split=Possible(sure, maybe))

    def _codebook_of(self, entry: Annotation) -> Codebook | None:
        found = (
            one
            for one in reversed(self.codebooks.each)
            if not one.after or one.after < entry.updated_at
        )
        return next(found, None)

    @cached_property
    def _was_used(self) -> bool:
        """Before any config was recorded, only an answer shows that a further control was there."""
        if not self.codebooks.each or len(self.labeling.other_controls) < 2:
            return True
        earlier = (one.result for one in self._carried if not self._codebook_of(one.original))
        regions = (region for result in earlier if isinstance(result, list) for region in result)
        return any(
            isinstance(r, dict) and r.get("from_name") == self.labeling.control.name
            for r in regions
        )

    @cached_property
    def _carried(self) -> list[Carried]:
        found = self.codebooks.changes.carried(self.annotations, self.texts.item_of)
        return sorted(found, key=lambda one: (one.original.updated_at, one.original.id))
