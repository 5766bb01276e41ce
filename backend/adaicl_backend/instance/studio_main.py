"""Label Studio's own command, with two changes, in a process that ends with its parent."""

import os
import sys
import threading
from importlib import import_module
from typing import Any

from django.core.signals import request_started
from django.db.models import Min
from django.http import HttpResponse
from django.urls import get_resolver, path
from label_studio.server import main

_PAGE = """<!doctype html><title>Label Studio</title><script>
localStorage.setItem("dm:labelstream:mode", "all");
location.replace("/projects/{}/data?labeling=1");
</script>"""


def _label_all(request: Any, project_id: int) -> Any:
    """As Label All Tasks does. Only a page at Label Studio's own address can set that key."""
    return HttpResponse(_PAGE.format(project_id))


def _longest_waiting(tasks: Any, user: Any, project: Any) -> Any:
    """Of the tasks that someone else has answered, Label Studio would serve a random one."""
    answered = tasks.filter(annotations__isnull=False)  # first, or every task's data is sorted
    answered = answered.annotate(first=Min("annotations__id")).order_by("first")
    return next((task for task in answered.iterator() if not task.has_lock(user)), None)


def _make_changes(**_: Any) -> None:
    """At the first request, since Django is not set up before."""
    get_resolver().url_patterns.insert(0, path("adaicl/label/<int:project_id>", _label_all))
    vars(import_module("projects.functions.next_task"))["_try_breadth_first"] = _longest_waiting
    request_started.disconnect(_make_changes)


def _end_with_parent() -> None:
    """The system closes the parent's end of the pipe however the parent ends, even by a kill."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    request_started.connect(_make_changes)
    main()
