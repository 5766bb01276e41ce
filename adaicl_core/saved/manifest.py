"""The JSON of a saved labeller. docs/files.md describes the format."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter

from adaicl_core.learning.correction import Correction
from adaicl_core.models.protocols import Precision
from adaicl_core.questions import Question
from adaicl_core.types import Item, Output

FILE, FORMAT = "labeller.json", 2


class SavedError(ValueError):
    """A saved labeller cannot be used. The message says why."""


class ModelNames(BaseModel):
    """The frozen models that made the readings, which must also read new texts."""

    embedder: str
    model: str
    encoder: str = ""
    precision: Precision
    is_served: bool = False  # the language model ran on a server, whose address is not saved

    def anywhere(self) -> "ModelNames":
        """With a model's folder named so that it is found from any working directory."""
        names = {"embedder": self.embedder, "model": self.model, "encoder": self.encoder}
        folders = {role: Path(name) for role, name in names.items() if name and Path(name).is_dir()}
        return self.model_copy(update={role: str(one.resolve()) for role, one in folders.items()})


class TextEntry(BaseModel):
    """A reading, less its vectors."""

    item: Item
    sources: list[str]
    is_sought: bool = False
    answer: Any = None  # of a labelled text


class TunedEntry(BaseModel):
    """The slow learner's model, less its weights."""

    base_model: str
    trained_on: list[str]  # fingerprints


class AnswersEntry(BaseModel):
    """Another model's answers. A text goes by its place among the pool's and the labelled ones."""

    name: str
    said: dict[int, list[float]]
    trial: list[int]


class QuestionEntry(BaseModel):
    """One learner, less its vectors."""

    name: str
    label_names: list[str]
    kind: str
    task: dict[str, Any]
    examples: int
    correction: Correction
    tuned: TunedEntry | None
    doubts_unfamiliar: bool = True
    outputs: list[Output]  # that a text may have an array of
    labelled: list[TextEntry]  # oldest first
    pool: list[TextEntry]
    answers: list[AnswersEntry] = []


class Manifest(BaseModel):
    """All of `labeller.json`."""

    format: int = FORMAT
    version: str  # of the release that wrote it
    models: ModelNames
    notes: dict[str, Any]  # what the program that saved it needs beside the learners
    questions: list[QuestionEntry] = Field(min_length=1)

    def encoded(self) -> bytes:
        text = json.dumps(self.model_dump(), ensure_ascii=False)
        return text.encode(errors="backslashreplace")


def array_name(prefix: str, output: Output) -> str:
    return f"{prefix}.{output.source}.{output.name}"


def question_fields(question: Question) -> dict[str, Any]:
    """JSON has no infinity, which is the default wherever a task has one."""
    return {name: one for name, one in asdict(question).items() if one not in (math.inf, -math.inf)}


def question_of(kind: str, fields: dict[str, Any]) -> Question:
    if not (found := {one.__name__: one for one in _kinds(Question)}.get(kind)):
        raise SavedError(f"it has a kind of question, {kind}, that this AdaICL does not know")
    return TypeAdapter(found).validate_python(fields)


def _kinds(base: Any) -> Iterator[type[Question]]:
    for kind in base.__subclasses__():
        yield kind
        yield from _kinds(kind)
