"""Turn learners into files and back.

A folder holds readings and labels, not fitted weights. Fitting takes a second, and so a later
release can open it with a better blend.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors import numpy as tensors

from adaicl_core.learning.correction import NO_CORRECTION, Correction
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.learning.predictor import Predictor
from adaicl_core.saved import format_1
from adaicl_core.saved.manifest import (
    FILE,
    FORMAT,
    AnswersEntry,
    Manifest,
    ModelNames,
    QuestionEntry,
    SavedError,
    TextEntry,
    TunedEntry,
    array_name,
    question_fields,
    question_of,
)
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.sources.answers import AnswerSource
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.tuned import TunedSource, TunedWeights
from adaicl_core.types import Floats, Item, Reading
from adaicl_core.whole import written_whole

Files: TypeAlias = Mapping[str, bytes]  # by name

_CARD, _READINGS, _TUNED = "README.md", "readings.safetensors", "tuned.safetensors"


class SavedQuestion(NamedTuple):
    """A learner, with what its answers depend on beside it."""

    name: str
    label_names: Sequence[str]  # as users spell them
    learner: Learner
    examples: int = 0  # in the k-shot reading of each text
    correction: Correction = NO_CORRECTION
    tuned: TunedSource | None = None
    doubts_unfamiliar: bool = True

    @classmethod
    def of(cls, name: str, label_names: Sequence[str], predictor: Predictor) -> "SavedQuestion":
        """With the tuned model's opinion of every text, so that opening need not run the model."""
        learner, tuned = predictor.learner, predictor.tuned
        if tuned and not (predictor.judgement().weight or tuned.name in learner.pool.sources):
            tuned = None
        if tuned:
            pool = Pool(
                learner.pool.question,
                predictor.with_tuned(learner.pool.readings),
                learner.pool.names,
            )
            readings, labels = predictor.with_tuned(learner.readings), learner.labels
            sources = learner.answer_sources
            learner = Learner(pool, STRATEGIES[DEFAULT_STRATEGY]).with_answers(sources)
            for item, reading in readings.items():
                learner.teach(item, reading, labels[item])
        kept = predictor.examples, predictor.correction, tuned, predictor.doubts_unfamiliar
        return cls(name, label_names, learner, *kept)

    def predictor(self, bulk: BulkReader) -> Predictor:
        kept = self.examples, self.correction, self.tuned
        return Predictor(self.learner, bulk, *kept, doubts_unfamiliar=self.doubts_unfamiliar)


@dataclass(frozen=True)
class Saved:
    """A saved labeller: one learner for each question about a text."""

    models: ModelNames
    questions: Sequence[SavedQuestion]
    notes: Mapping[str, Any] = field(default_factory=dict)

    def files(self, card: str) -> Files:
        vectors, files = dict[str, Floats](), {_CARD: card.encode(errors="replace")}
        entries = []
        for number, kept in enumerate(self.questions):
            entries.append(_entry(kept))
            vectors |= _vectors(str(number), kept.learner)
            if kept.tuned:
                files[_TUNED] = tensors.save(dict(kept.tuned.weights.arrays))
        manifest = Manifest(
            version=version("adaicl-label-studio"),
            models=self.models.anywhere(),
            notes=dict(self.notes),
            questions=entries,
        )
        return files | {FILE: manifest.encoded(), _READINGS: tensors.save(vectors)}

    @classmethod
    def of(cls, files: Files) -> "Saved":
        """No model is loaded."""
        try:
            found = json.loads(files[FILE])
            if found["format"] > FORMAT:
                raise SavedError(
                    f"it has format {found['format']}, from a newer AdaICL, and this one reads up "
                    f"to format {FORMAT}. Upgrade AdaICL"
                )
            vectors = tensors.load(files[_READINGS])
            if found["format"] == 1:
                format_1.migrate(found, vectors)
            manifest = Manifest.model_validate(found)
            entries = enumerate(manifest.questions)
            questions = [_question(str(at), entry, vectors, files) for at, entry in entries]
        except SavedError:
            raise
        except KeyError as error:
            raise SavedError(f"it is damaged: {error} is missing") from None
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise SavedError(f"it is damaged at {place}: {first['msg']}") from None
        except (IndexError, SafetensorError, TypeError, ValueError) as error:
            raise SavedError(f"it is damaged: {error}") from None
        return cls(manifest.models, questions, manifest.notes)


def read_folder(folder: Path) -> Files:
    if not (folder / FILE).is_file():
        raise SavedError(f"it has no {FILE}, so it is no saved labeller")
    paths = (folder / name for name in (FILE, _READINGS, _TUNED))
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def write_folder(folder: Path, files: Files) -> None:
    """The folder must be new or empty. It appears only when it is whole."""
    folder = folder.resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists already. Name a new folder, or remove that one")
    with written_whole(folder) as unfinished:
        unfinished.mkdir()
        for name, content in files.items():
            (unfinished / name).write_bytes(content)


def _entry(kept: SavedQuestion) -> QuestionEntry:
    learner, question, labels = kept.learner, kept.learner.pool.question, kept.learner.labels
    every, tuned = [*learner.pool.readings.values(), *learner.readings.values()], None
    if kept.tuned:
        base_model, trained_on, _ = kept.tuned.weights
        tuned = TunedEntry(base_model=base_model, trained_on=sorted(trained_on))

    def entry(item: Item, reading: Reading) -> TextEntry:
        return TextEntry(item=item, sources=sorted(reading.sources), is_sought=reading.is_sought)

    return QuestionEntry(
        name=kept.name,
        label_names=list(kept.label_names),
        kind=type(question).__name__,
        task=question_fields(question),
        examples=kept.examples,
        correction=kept.correction,
        tuned=tuned,
        doubts_unfamiliar=kept.doubts_unfamiliar,
        outputs=list({output: None for reading in every for output in reading.arrays}),
        labelled=[
            entry(item, one).model_copy(update={"answer": labels[item]})
            for item, one in learner.readings.items()
        ],
        pool=[entry(item, one) for item, one in learner.pool.readings.items()],
        answers=[_answers_entry(source, learner.held) for source in learner.answer_sources],
    )


def _answers_entry(source: AnswerSource, held: Sequence[Item]) -> AnswersEntry:
    said = {at: source.said[item].tolist() for at, item in enumerate(held) if item in source.said}
    return AnswersEntry(
        name=source.name, said=said, trial=[at for at in said if held[at] in source.trial]
    )


def _answer_source(entry: AnswersEntry, held: Sequence[Item]) -> AnswerSource:
    said = {held[at]: np.array(one, dtype=np.float32) for at, one in entry.said.items()}
    return AnswerSource(entry.name, said, trial=frozenset(held[at] for at in entry.trial))


def _vectors(prefix: str, learner: Learner) -> dict[str, Floats]:
    vectors = {f"{prefix}.names": np.ascontiguousarray(learner.pool.names)}
    for part, readings in (("pool", learner.pool.readings), ("labelled", learner.readings)):
        for row, reading in enumerate(readings.values()):
            for output, array in reading.arrays.items():
                vectors[array_name(f"{prefix}.{part}.{row}", output)] = np.ascontiguousarray(array)
    return vectors


def _question(
    prefix: str, entry: QuestionEntry, vectors: Mapping[str, Floats], files: Files
) -> SavedQuestion:
    def reading(place: str, text: TextEntry) -> Reading:
        names = {output: array_name(f"{prefix}.{place}", output) for output in entry.outputs}
        arrays = {output: vectors[name] for output, name in names.items() if name in vectors}
        return Reading(text.item, arrays, frozenset(text.sources), text.is_sought)

    question, tuned = question_of(entry.kind, entry.task), None
    readings = {one.item: reading(f"pool.{row}", one) for row, one in enumerate(entry.pool)}
    pool = Pool(question, readings, vectors[f"{prefix}.names"])
    learner = Learner(pool, STRATEGIES[DEFAULT_STRATEGY])
    for row, one in enumerate(entry.labelled):
        learner.teach(one.item, reading(f"labelled.{row}", one), question.answer_from(one.answer))
    learner = learner.with_answers(_answer_source(one, learner.held) for one in entry.answers)
    if entry.tuned:
        seen, arrays = frozenset(entry.tuned.trained_on), tensors.load(files[_TUNED])
        tuned = TunedSource(question, TunedWeights(entry.tuned.base_model, seen, arrays))
    kept = entry.examples, entry.correction, tuned, entry.doubts_unfamiliar
    return SavedQuestion(entry.name, entry.label_names, learner, *kept)
