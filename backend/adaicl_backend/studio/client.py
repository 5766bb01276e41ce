"""The one Label Studio that we talk to, through its SDK."""

import json
import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from http import HTTPStatus
from itertools import islice
from json import JSONDecodeError
from typing import Any, TypeVar

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from pydantic import BaseModel

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.settings import Settings
from adaicl_backend.studio.ownership import is_ours
from adaicl_backend.studio.records import (
    Annotation,
    Connection,
    ProjectInfo,
    StudioPrediction,
    Task,
    Totals,
    Webhook,
)

log = logging.getLogger(__name__)

PAGE_SIZE = 250
# The list filters the fields of a task's annotations and predictions too.
_TASK_FIELDS = frozenset(
    Task.model_fields | Annotation.model_fields | StudioPrediction.model_fields
)
_ID_FIELDS = frozenset({"id", "updated_at"})
_TIMEOUT = httpx.Timeout(60, connect=5)
_IMPORT_SECONDS = 600  # it counts every task of the project again
# An access token lasts five minutes, and the SDK would use it to the last moment by our own clock.
_RENEWAL_SECONDS = 120
_TOKEN_FIX = (
    "Create a token in Label Studio under Account & Settings > Personal Access Token, "
    "put it in LABEL_STUDIO_API_KEY, and restart."
)
Record = TypeVar("Record", bound=BaseModel)


class StudioError(AdaICLError):
    """A call to Label Studio failed."""


class UnreachableError(StudioError):
    """No Label Studio answers."""


class NotFoundError(StudioError):
    """The project, task or row does not exist."""


class InvalidRequestError(StudioError):
    """Label Studio finds fault with what it was sent."""


class ServerError(StudioError):
    """Label Studio answers, but fails at this call."""


class Studio:
    """The calls that we make. Each failure becomes a `StudioError` that names its fix."""

    def __init__(self, settings: Settings) -> None:
        self.url = str(settings.label_studio_url).rstrip("/")
        self._token = settings.label_studio_api_key
        self._signed_in: Any = None
        self._renew_at = 0.0
        self._backend_auth: Json = {}
        if auth := settings.basic_auth:
            fields = ("auth_method", "basic_auth_user", "basic_auth_pass")
            self._backend_auth = dict(zip(fields, ("BASIC_AUTH", *auth), strict=True))

    def release(self) -> tuple[str, bool]:
        """Its version, and whether it is the Enterprise edition."""
        found = self._get("read its version", "api/version/", {})
        return str(found.get("release")), found.get("edition") == "Enterprise"

    def projects(self) -> list[ProjectInfo]:
        with self._calling("list the projects") as sdk:
            listed = sdk.projects.list()
            return [_record(ProjectInfo, found) for found in islice(listed, listed.response.count)]

    def project(self, project_id: int) -> ProjectInfo:
        with self._calling(f"read project {project_id}") as sdk:
            return _record(ProjectInfo, sdk.projects.get(project_id))

    def create_project(self, title: str, config: str, description: str) -> ProjectInfo:
        with self._calling("create a project") as sdk:
            made = sdk.projects.create(title=title, label_config=config, description=description)
        return self.project(made.id)

    def update_project(self, project_id: int, settings: Mapping[str, object]) -> None:
        with self._calling(f"change the settings of project {project_id}") as sdk:
            sdk.projects.update(project_id, **settings)

    def tasks(
        self,
        project_id: int,
        before_page: Callable[[], None] = lambda: None,
        changed_since: datetime | None = None,
    ) -> Iterator[Task]:
        """A page starts after the last one's id, so none is missed when others change or go."""
        stamp = changed_since and changed_since.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        recent = [_above("updated_at", "Datetime", stamp)] if stamp else []
        last_id, size = -1, PAGE_SIZE
        while True:
            before_page()
            filters = [_above("id", "Number", last_id), *recent]
            try:
                page = self._task_page(project_id, "tasks:id", filters, size)
            except ServerError:  # one task that it cannot write out fails the whole page
                if size > 1:
                    size //= 2
                    continue
                page = self._incomplete_task(project_id, filters)
            yield from map(Task.model_validate, page["tasks"])
            if len(page["tasks"]) >= page["total"] or not page["tasks"]:
                return
            last_id, size = page["tasks"][-1]["id"], min(2 * size, PAGE_SIZE)

    def totals(self, project_id: int) -> tuple[Totals, datetime | None]:
        """And when a task last changed, by Label Studio's clock."""
        page = self._task_page(project_id, "-tasks:updated_at", [], 1, _ID_FIELDS)
        stamps = (datetime.fromisoformat(task["updated_at"]) for task in page["tasks"])
        totals = Totals(page["total"], page["total_annotations"], page["total_predictions"])
        return totals, next(stamps, None)

    def _incomplete_task(self, project_id: int, filters: list[Json]) -> Any:
        """A page of one task without its data, or failing that, with little more than its id."""
        try:
            page = self._task_page(project_id, "tasks:id", filters, 1, _TASK_FIELDS - {"data"})
        except ServerError:
            page = self._task_page(project_id, "tasks:id", filters, 1, _ID_FIELDS)
        return page | {"tasks": [task | {"is_incomplete": True} for task in page["tasks"]]}

    def _task_page(
        self,
        project_id: int,
        order: str,
        filters: list[Json],
        size: int,
        fields: frozenset[str] = _TASK_FIELDS,
    ) -> Any:
        query = {"filters": {"conjunction": "and", "items": filters}, "ordering": [order]}
        params = {
            "project": project_id,
            "fields": "all",
            "include": ",".join(sorted(fields)),
            "page_size": size,
            "query": json.dumps(query),
            "resolve_uri": False,
            "review": True,  # else a project can be set to ask us for a prediction of each task
        }
        # The SDK's own parsing of a page takes longer than Label Studio does to make it.
        return self._get(f"list the tasks of project {project_id}", "api/tasks/", params)

    def connections(self, project_id: int) -> list[Connection]:
        """Before it answers, Label Studio calls each backend's /health and /setup."""
        with self._calling(f"list the models of project {project_id}") as sdk:
            return [_record(Connection, entry) for entry in sdk.ml.list(project=project_id)]

    def our_connection(self, project_id: int) -> Connection | None:
        return next(filter(is_ours, self.connections(project_id)), None)

    def saved_connection(self, project_id: int) -> Connection | None:
        """Ours, without the health check, whose write can upset a submit on SQLite."""
        route = f"api/projects/{project_id}/model-versions/"  # the SDK has no method for it
        params = {"extended": True, "include_live_models": True}
        live = self._get(f"list the models of project {project_id}", route, params)["live"]
        return next(filter(is_ours, map(Connection.model_validate, live)), None)

    def connect(self, project_id: int, title: str, url: str, **more: Any) -> None:
        with self._calling(f"connect {url}") as sdk:
            sdk.ml.create(project=project_id, title=title, url=url, **self._backend_auth, **more)

    def move_connection(
        self, project_id: int, connection: Connection, url: str, **more: Any
    ) -> None:
        """Point the connection, and the webhook that Label Studio leaves behind, at `url`."""
        moved = connection.model_copy(update={"url": url})
        with self._calling(f"connect {url}") as sdk:
            sdk.ml.update(connection.id, project=project_id, url=url, **self._backend_auth, **more)
            for webhook in self.webhooks(project_id, connection.webhook_url):
                sdk.webhooks.update(webhook.id, url=moved.webhook_url)

    def update_extra_params(self, project_id: int, connection: Connection, params: object) -> None:
        body = {"project": project_id, "url": connection.url, "extra_params": params}
        route = f"api/ml/{connection.id}"  # the SDK's method takes the params only as an object
        self._request("change the extra params", route, "PATCH", json=body | self._backend_auth)

    def delete_connection(self, connection: Connection) -> None:
        with self._calling("remove the model connection") as sdk:
            sdk.ml.delete(connection.id)

    def webhooks(self, project_id: int, url: str) -> list[Webhook]:
        with self._calling(f"list the webhooks of project {project_id}") as sdk:
            found = (_record(Webhook, hook) for hook in sdk.webhooks.list(project=project_id))
            return [webhook for webhook in found if webhook.url == url]

    def add_webhook_header(self, webhook: Webhook, name: str, value: str) -> None:
        with self._calling("give the webhook its token") as sdk:
            sdk.webhooks.update(webhook.id, headers=(webhook.headers or {}) | {name: value})

    def delete_webhook(self, webhook: Webhook) -> None:
        with self._calling("remove the webhook") as sdk:
            sdk.webhooks.delete(webhook.id)

    def create_queue_row(self, task_id: int, title: str, score: float) -> int:
        with self._calling(f"queue task {task_id}") as sdk:
            row = sdk.predictions.create(task=task_id, model_version=title, score=score, result=[])
            return int(row.id)

    def update_queue_row(self, row_id: int, title: str, score: float | None) -> None:
        with self._calling(f"move queue row {row_id}") as sdk:
            sdk.predictions.update(row_id, model_version=title, score=score)

    def import_predictions(self, project_id: int, predictions: Sequence[Json]) -> int:
        """Returns how many it took: it can drop some without a word."""
        with self._calling("import the predictions") as sdk:
            options = {"timeout_in_seconds": _IMPORT_SECONDS}
            reply = sdk.projects.import_predictions(
                project_id, request=predictions, request_options=options
            )
            return int(reply.created)

    def model_versions(self, project_id: int) -> list[str]:
        """Those that the project's predictions have."""
        route = f"api/projects/{project_id}/model-versions/"
        return [one for one in self._get("list the model versions", route, {}) if one]

    def delete_model_version(self, project_id: int, version: str) -> None:
        """With all its predictions. It must not be the project's own.

        Label Studio also clears the project's version if that names a backend, which stops the
        queue and the pre-filling. So that is set again, even if the reply is lost.
        """
        own = self.project(project_id).model_version or ""
        route, body = f"api/projects/{project_id}/model-versions/", {"model_version": version}
        try:
            self._request(f"remove the predictions of {version}", route, "DELETE", json=body)
        finally:
            self.update_project(project_id, {"model_version": own})

    def delete_prediction(self, prediction_id: int) -> None:
        with self._calling(f"remove prediction {prediction_id}") as sdk:
            sdk.predictions.delete(prediction_id)

    def annotation_ids(self, task_id: int) -> list[int]:
        route = f"api/tasks/{task_id}/annotations/"
        return [one["id"] for one in self._get(f"read task {task_id}", route, {})]

    def annotation(self, annotation_id: int) -> Annotation:
        route = f"api/annotations/{annotation_id}/"
        return Annotation.model_validate(self._get(f"read annotation {annotation_id}", route, {}))

    def update_result(self, annotation_id: int, result: Sequence[Json]) -> None:
        """The annotation keeps its author, and Label Studio names us as its last editor."""
        purpose, route = f"change annotation {annotation_id}", f"api/annotations/{annotation_id}/"
        self._request(purpose, route, "PATCH", json={"result": result})

    def restore_annotation(self, annotation: Annotation) -> int:
        """Make a deleted one again, in its author's name. Returns its new id."""
        body = annotation.model_dump(exclude={"id", "updated_at", "updated_by", "completed_by"})
        if isinstance(author := annotation.annotator, int):
            body["completed_by"] = author
        route = f"api/tasks/{annotation.task}/annotations/"
        return int(self._request(f"label task {annotation.task}", route, "POST", json=body)["id"])

    def set_ground_truth(self, annotation_id: int, is_truth: bool) -> None:
        purpose, route = f"mark annotation {annotation_id}", f"api/annotations/{annotation_id}/"
        self._request(purpose, route, "PATCH", json={"ground_truth": is_truth})

    def create_annotation(
        self, task_id: int, result: Sequence[Json], ground_truth: bool = False
    ) -> None:
        with self._calling(f"label task {task_id}") as sdk:
            imported = {"additional_body_parameters": {"import_id": task_id}}
            sdk.annotations.create(
                task_id, result=result, ground_truth=ground_truth, request_options=imported
            )

    def import_tasks(self, project_id: int, tasks: Sequence[Json]) -> list[int]:
        """Returns their ids."""
        with self._calling("add the tasks") as sdk:
            options = {"timeout_in_seconds": _IMPORT_SECONDS}
            reply = sdk.projects.import_tasks(
                project_id, request=tasks, return_task_ids=True, request_options=options
            )
        # On SQLite, Label Studio repeats an import that met a lock, without its annotations.
        if reply.task_count and reply.annotation_count == 0:
            for task_id, task in zip(reply.task_ids, tasks, strict=True):
                if "annotations" in task and not self.annotation_ids(task_id):
                    for annotation in task["annotations"]:
                        is_truth = annotation.get("ground_truth", False)
                        self.create_annotation(task_id, annotation["result"], is_truth)
        return list(reply.task_ids or ())

    def update_task(self, task_id: int, fields: Json) -> None:
        self._request(f"change task {task_id}", f"api/tasks/{task_id}/", "PATCH", json=fields)

    def delete_task(self, task_id: int) -> None:
        with self._calling(f"remove task {task_id}") as sdk:
            sdk.tasks.delete(str(task_id))

    def delete_annotation(self, annotation_id: int) -> None:
        with self._calling(f"remove annotation {annotation_id}") as sdk:
            sdk.annotations.delete(annotation_id)

    def _get(self, purpose: str, route: str, params: Json) -> Any:
        return self._request(purpose, route, "GET", params=params)

    def _request(self, purpose: str, route: str, method: str, **content: Json) -> Any:
        with self._calling(purpose) as sdk:
            reply = sdk._client_wrapper.httpx_client.request(route, method=method, **content)
            if reply.status_code == HTTPStatus.INTERNAL_SERVER_ERROR:  # its page is not always JSON
                raise ApiError(status_code=reply.status_code, body={"detail": "its log says why"})
            if not reply.is_success:
                raise ApiError(status_code=reply.status_code, body=reply.json())
            return reply.json()

    def _sdk(self) -> Any:
        if time.monotonic() >= self._renew_at:
            token = self._token.get_secret_value().strip()
            # Checked here because the HTTP library's complaint about a bad header would quote it.
            if not re.fullmatch(r"[!-~]+", token):
                raise StudioError(f"LABEL_STUDIO_API_KEY does not hold a token. {_TOKEN_FIX}")
            # No retries: repeating a write whose reply was lost would double a queue row.
            self._signed_in = LabelStudio(
                base_url=self.url + "/", api_key=token, httpx_client=self._http, max_retries=0
            )
            self._renew_at = time.monotonic() + _RENEWAL_SECONDS
        return self._signed_in

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(
            timeout=_TIMEOUT,
            # Label Studio's own server stalls 40 ms on a reused connection, which doubles a write.
            limits=httpx.Limits(max_keepalive_connections=0),
            follow_redirects=True,
            event_hooks={"request": [self._refuse_elsewhere]},
        )

    def _refuse_elsewhere(self, request: httpx.Request) -> None:
        """A redirect would take the token along."""
        asked, own = request.url, httpx.URL(self.url)
        if (asked.scheme, asked.netloc) != (own.scheme, own.netloc):
            raise UnreachableError(
                f"{self.url} redirects to {asked.scheme}://{asked.netloc.decode()}, which is not "
                "followed. If that is your Label Studio, put it in LABEL_STUDIO_URL."
            )

    @contextmanager
    def _calling(self, purpose: str) -> Iterator[Any]:
        log.debug("Asking Label Studio to %s", purpose)
        try:
            yield self._sdk()
        except (httpx.HTTPError, JSONDecodeError) as error:
            cause = "the reply is not JSON" if isinstance(error, JSONDecodeError) else error
            raise UnreachableError(
                f"Label Studio cannot be reached at {self.url} ({cause}). "
                "Start it, or correct LABEL_STUDIO_URL."
            ) from error
        except ApiError as error:
            detail = _detail(error.body)
            if error.status_code == HTTPStatus.UNAUTHORIZED:
                self._renew_at = 0
                message = f"Label Studio refused the token ({detail}). {_TOKEN_FIX}"
                raise StudioError(message) from None
            # A proxy's page of 404 says nothing about the project.
            is_gone = error.status_code == HTTPStatus.NOT_FOUND and isinstance(error.body, dict)
            is_broken = error.status_code == HTTPStatus.INTERNAL_SERVER_ERROR
            kind = NotFoundError if is_gone else ServerError if is_broken else StudioError
            kind = InvalidRequestError if error.status_code == HTTPStatus.BAD_REQUEST else kind
            message = f"Label Studio would not {purpose}: {error.status_code}, {detail}"
            raise kind(message) from None


def _above(field: str, kind: str, value: object) -> Json:
    return {"filter": f"filter:tasks:{field}", "operator": "greater", "type": kind, "value": value}


def _record(kind: type[Record], value: Any) -> Record:
    return kind.model_validate(value, from_attributes=True)


def _detail(body: Any) -> str:
    if not isinstance(body, dict):
        return "with no reason given"
    invalid = body.get("validation_errors") or {}
    reasons = [str(reason) for field in invalid.values() for reason in field]
    return " ".join(" ".join(reasons or [str(body.get("detail", "with no reason given"))]).split())
