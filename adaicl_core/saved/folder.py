"""Turn learners into files and back.

A folder holds readings and labels, not fitted weights. Fitting takes a second, and so a later
release can open it with a better blend.
"""

import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors import numpy as tensors

from adaicl_core.finetune.manifest import fingerprint
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.learning.tuned_scores import TunedScores, TunedWeights
from adaicl_core.questions import Question
from adaicl_core.review.confidence import NO_CORRECTION, Correction
from adaicl_core.saved.manifest import (
    FILE,
    Manifest,
    ModelNames,
    QuestionEntry,
    SavedError,
    TunedEntry,
    question_fields,
    question_of,
)
from adaicl_core.saved.models import needed
from adaicl_core.saved.readings import entry_of, reading_of, vectors_of
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.types import Floats, Item

if TYPE_CHECKING:
    from adaicl_core.finetune.slow_learner import SlowLearner

Files: TypeAlias = Mapping[str, bytes]  # by name

_CARD, _READINGS, _TUNED = "README.md", "readings.safetensors", "tuned.safetensors"


class SavedQuestion(NamedTuple):
    """A learner, with what its answers depend on beside it."""

    name: str
    label_names: Sequence[str]  # as users spell them
    learner: Learner
    examples: int = 0  # in the k-shot reading of each text
    correction: Correction = NO_CORRECTION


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
            tuned = _tuned_in_use(kept.learner)
            entries.append(_entry(kept, tuned.weights if tuned else None))
            vectors |= _vectors(str(number), kept.learner, tuned)
            if tuned and tuned.weights:
                files[_TUNED] = tensors.save(tuned.weights.arrays())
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
            manifest = Manifest.decoded(files[FILE])
            vectors = tensors.load(files[_READINGS])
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
        except (SafetensorError, TypeError, ValueError) as error:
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
    folder.parent.mkdir(parents=True, exist_ok=True)
    beside = Path(tempfile.mkdtemp(".part", ".adaicl-", folder.parent))
    try:
        (unfinished := beside / folder.name).mkdir()
        for name, content in files.items():
            (unfinished / name).write_bytes(content)
        unfinished.replace(folder)
    finally:
        shutil.rmtree(beside, ignore_errors=True)


def _tuned_in_use(learner: Learner) -> TunedScores | None:
    """With its scores of every text that is saved, so that opening need not run the model."""
    return learner.tuned if learner.read_tuned(learner.pool.items) else None


def _entry(kept: SavedQuestion, tuned: TunedWeights | None) -> QuestionEntry:
    learner, question, labels = kept.learner, kept.learner.pool.question, kept.learner.labels
    return QuestionEntry(
        name=kept.name,
        label_names=list(kept.label_names),
        kind=type(question).__name__,
        task=question_fields(question),
        examples=kept.examples,
        correction=kept.correction,
        tuned=TunedEntry(base_model=tuned.base_model, trained_on=sorted(tuned.trained_on))
        if tuned
        else None,
        labelled=[entry_of(item, one, labels[item]) for item, one in learner.readings.items()],
        pool=[entry_of(item, one) for item, one in learner.pool.readings.items()],
    )


def _vectors(prefix: str, learner: Learner, tuned: TunedScores | None) -> dict[str, Floats]:
    vectors = {f"{prefix}.names": np.ascontiguousarray(learner.pool.names)}
    for part, readings in (("pool", learner.pool.readings), ("labelled", learner.readings)):
        for row, (item, reading) in enumerate(readings.items()):
            vectors |= vectors_of(f"{prefix}.{part}.{row}", reading)
            if tuned and (scores := tuned.get(item)) is not None:
                vectors[f"{prefix}.{part}.{row}.tuned"] = np.ascontiguousarray(scores)
    return vectors


def _question(
    prefix: str, entry: QuestionEntry, vectors: Mapping[str, Floats], files: Files
) -> SavedQuestion:
    question = question_of(entry.kind, entry.task)
    in_pool = {f"{prefix}.pool.{row}": one for row, one in enumerate(entry.pool)}
    labelled = {f"{prefix}.labelled.{row}": one for row, one in enumerate(entry.labelled)}
    readings = {one.item: reading_of(key, one, vectors) for key, one in in_pool.items()}
    pool = Pool(question, readings, vectors[f"{prefix}.names"])
    learner = Learner(pool, STRATEGIES[DEFAULT_STRATEGY])
    for key, one in labelled.items():
        learner.teach(one.item, reading_of(key, one, vectors), question.answer_from(one.answer))
    if entry.tuned:
        scored = ((one.item, f"{key}.tuned") for key, one in (in_pool | labelled).items())
        scores = {item: vectors[key] for item, key in scored if key in vectors}
        arrays = partial(tensors.load, files[_TUNED])
        weights = TunedWeights(entry.tuned.base_model, frozenset(entry.tuned.trained_on), arrays)
        learner = learner.with_tuned(_tuned(question, weights, scores))
    return SavedQuestion(entry.name, entry.label_names, learner, entry.examples, entry.correction)


def _tuned(question: Question, weights: TunedWeights, scores: Mapping[Item, Floats]) -> TunedScores:
    model: Callable[[], SlowLearner] = cache(partial(_slow_learner, question, weights))
    return TunedScores(
        lambda items: model().log_probs(items),
        lambda item: fingerprint(item) in weights.trained_on,
        weights,
        scores,
    )


def _slow_learner(question: Question, weights: TunedWeights) -> "SlowLearner":
    import torch  # takes seconds to import

    from adaicl_core.finetune.slow_learner import SlowLearner

    with needed("model", weights.base_model):
        model = SlowLearner(weights.base_model, question)
        tuned = {name: torch.tensor(one) for name, one in weights.arrays().items()}
        model.model.load_state_dict(tuned, strict=False)
    return model
