"""Label Studio's objects, cut down to what we use. Its payloads hold secrets; these hold none."""

from datetime import datetime
from typing import Any, TypeAlias

from pydantic import BaseModel

Json: TypeAlias = dict[str, Any]

SCORE_ORDERED = "Uncertainty sampling"


class Annotation(BaseModel):
    id: int
    task: int
    result: Any = None
    was_cancelled: bool = False
    updated_at: datetime


class Prediction(BaseModel):
    id: int
    task: int
    model_version: str | None = None
    score: float | None = None
    result: Any = None
    created_at: datetime


class Task(BaseModel):
    id: int
    data: Any = None
    annotations: list[Annotation] = []
    predictions: list[Prediction] = []


class ProjectInfo(BaseModel):
    id: int
    title: str | None = None
    created_at: datetime
    label_config: str | None = None
    sampling: str | None = None
    model_version: str | None = None
    show_collab_predictions: bool = True


class Connection(BaseModel):
    """A backend's entry under Settings > Model."""

    id: int
    title: str
    url: str
    state: str | None = None
    error_message: str | None = None
    model_version: str | None = None
    extra_params: Any = None

    @property
    def webhook_url(self) -> str:
        return self.url.rstrip("/") + "/webhook"


class Webhook(BaseModel):
    id: int
    url: str
    is_active: bool = True
    send_payload: bool = True
    send_for_all_actions: bool = True
