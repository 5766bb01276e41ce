"""The requests that Label Studio sends, cut down to the parts we use."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from adaicl_backend.limits import TASKS_A_REQUEST
from adaicl_backend.project.sync.annotations import Change
from adaicl_backend.studio.records import Annotation, Payload

LARGEST_ID = 2**63 - 1
# Sent as "7.1798225929": the id, a dot, and the time of creation.
ProjectId = Annotated[
    int, Field(ge=0, le=LARGEST_ID), BeforeValidator(lambda value: str(value).partition(".")[0])
]


class Setup(Payload):
    """The body of `/setup`."""

    project: ProjectId
    config: str | None = Field(alias="schema")
    extra_params: Any = None


class AskedTask(BaseModel):
    """A task that Label Studio wants a suggestion for."""

    id: int = 0
    data: Any = None


class PredictCall(Payload):
    """The body of `/predict`."""

    project: ProjectId
    tasks: list[AskedTask] = Field(max_length=TASKS_A_REQUEST, fail_fast=True)
    label_config: str | None = None


class _Reference(BaseModel):
    """Any object, of which only the id is read."""

    id: ProjectId


class _Deleted(Payload):
    """An event about deleted annotations."""

    annotations: list[_Reference] = Field(fail_fast=True)


class _Saved(Payload):
    """An event about a new or changed annotation."""

    annotation: Annotation


class Event(Payload):
    """What the body of every webhook has."""

    action: str = ""
    project: _Reference | None = None


def change_in(event: Event, payload: Any) -> Change | None:
    """The change that an event spells out. After any other, the project is read back."""
    if event.action in ("ANNOTATION_CREATED", "ANNOTATION_UPDATED"):
        return Change(saved=(_Saved.model_validate(payload).annotation,))
    if event.action == "ANNOTATIONS_DELETED":
        return Change(
            deleted=tuple(gone.id for gone in _Deleted.model_validate(payload).annotations)
        )
    return None
