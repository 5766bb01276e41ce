"""Read the fields of the form that a request carries, or answer with what is wrong."""

from http import HTTPStatus

from flask import abort, request

from adaicl_backend.labeling import Labeling
from adaicl_core.records.goal import Goal


def share(name: str, least: float = 0, most: int = 100) -> float:
    """From a percentage. An empty field is 0."""
    try:
        percent = float(request.form.get(name) or 0)
    except ValueError:
        percent = -1
    if not least <= percent <= most:
        abort(HTTPStatus.BAD_REQUEST, f"The {name} must be a percentage from {least} to {most}.")
    return round(percent / 100, 6)


def max_error() -> float | None:
    return share("error", least=0.1, most=99) if request.form.get("error") else None


def goal(old: Goal, labeling: Labeling) -> Goal:
    """The settings of the other two jobs stay as they were."""
    job = request.form.get("job")
    if job == "label":
        return old._replace(job="label", find=None, max_error=max_error())
    if job == "find":
        name = labeling.class_names[labeling.class_number(request.form.get("find", ""))]
        target = share("recall", least=1) if request.form.get("recall") else old.recall_target
        return old._replace(job="find", find=name, recall_target=target)
    if job != "count" or not labeling.class_names:
        abort(HTTPStatus.BAD_REQUEST, "The job must be label, or with classes, find or count.")
    return old._replace(job="count", find=None)
