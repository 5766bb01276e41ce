"""Label Studio's objects, cut down to what we use. Its payloads hold secrets; these hold none."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import AwareDatetime, BaseModel, Field

SCORE_ORDERED = "Uncertainty sampling"
# How the ids of exported regions begin, which tells a copy even after its prediction is deleted.
EXPORTED_REGION = "adaicl-"


class Payload(BaseModel, hide_input_in_errors=True):
    """Read from an object that holds secrets. An error, which may be logged, quotes none."""


class Annotation(BaseModel):
    """An answer to a task, or a skip."""

    id: int
    task: int
    result: Any = None
    was_cancelled: bool = False
    ground_truth: bool = False
    parent_prediction: int | None = None
    lead_time: float | None = None  # the editor always sends one
    completed_by: Any = None  # a user's id, or a record that holds it
    created_username: str | None = None  # "Name address, id"; a webhook has none
    updated_by: Any = None  # every way of saving sets it, but for the bulk action on predictions
    import_id: int | None = None  # marks one that came from a file
    updated_at: AwareDatetime

    @property
    def annotator(self) -> object:
        """The same for all annotations of one person."""
        if name := self.name_in_file:
            return name
        user = self.completed_by
        return (user.get("id") if isinstance(user, dict) else user) or ("unknown", self.id)

    @property
    def name_in_file(self) -> str | None:
        """Who made an imported one. Label Studio has them all under the account that imported."""
        match self.result:
            case [{"meta": {"made_by": str(name)}}, *_] if self.import_id:
                return name
        return None

    @property
    def is_accepted(self) -> bool:
        """Whether it is a prediction that became an annotation with nobody looking at it."""
        is_copied = self.parent_prediction is not None and self.updated_by is None
        return self.lead_time is None and (is_copied or self._holds("id", EXPORTED_REGION))

    @property
    def shows_prefill(self) -> bool:
        """The editor marks the regions that came from a prediction."""
        return self._holds("origin", "prediction") or self._holds("id", EXPORTED_REGION)

    def _holds(self, key: str, start: str) -> bool:
        regions = self.result if isinstance(self.result, list) else []
        return any(isinstance(one, dict) and str(one.get(key)).startswith(start) for one in regions)

    @property
    def copied_empty(self) -> int | None:
        """The prediction that it was made from outside the editor, if it holds nothing."""
        return None if self.result or self.lead_time is not None else self.parent_prediction


class StudioPrediction(BaseModel):
    """A suggestion or a queue position that Label Studio stores."""

    id: int
    task: int
    model_version: str | None = None
    score: float | None = None
    result: Any = None
    created_at: datetime
    updated_at: datetime


class Task(BaseModel):
    """A task's data, with its annotations and predictions."""

    id: int
    is_labeled: bool = False  # it has all the annotations that the project wants
    overlap: int = 1  # how many people must answer it
    data: Any = None
    annotations: list[Annotation] = []
    predictions: list[StudioPrediction] = []
    is_incomplete: bool = False  # Label Studio could list it only without its data


class Totals(NamedTuple):
    """How many tasks, annotations and predictions a project has."""

    tasks: int
    annotations: int  # skips aside
    predictions: int

    @classmethod
    def of(cls, tasks: Collection[Task]) -> "Totals":
        submitted = sum(not one.was_cancelled for task in tasks for one in task.annotations)
        return cls(len(tasks), submitted, sum(len(task.predictions) for task in tasks))


class ProjectInfo(Payload):
    """A project's settings in Label Studio."""

    id: int
    title: str | None = None
    description: str | None = None
    created_at: datetime
    label_config: str | None = None
    expert_instruction: str | None = None
    sampling: str | None = None
    model_version: str | None = None
    maximum_annotations: int | None = 1
    show_collab_predictions: bool = True


class Connection(Payload):
    """A backend's entry under Settings > Model."""

    id: int
    title: str
    url: str
    state: str | None = None
    error_message: str | None = None
    model_version: str | None = None
    extra_params: Any = None

    @property
    def is_reached(self) -> bool:
        return self.state == "CO"

    @property
    def webhook_url(self) -> str:
        return self.url.rstrip("/") + "/webhook"


class Webhook(Payload):
    """An address that Label Studio sends a project's events to."""

    id: int
    url: str
    is_active: bool = True
    send_payload: bool = True
    send_for_all_actions: bool = True
    headers: dict[str, str] | None = Field(default=None, repr=False)
