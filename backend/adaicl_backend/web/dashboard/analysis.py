"""The part of the page of results that regresses a class on the tasks' columns."""

from itertools import islice

from flask import request

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.results.analysis import analysis, trends
from adaicl_backend.tables.variables import without_copies

_ROWS_SEEN = 100


def values(now: Snapshot) -> Json:
    """A formula's fault is shown beside it, so that it can be mended."""
    formula, is_logistic = request.args.get("formula", "").strip(), "logistic" in request.args
    asked = {"formula": formula, "logistic": is_logistic, "columns": _columns(now), "error": ""}
    try:
        regression = analysis(now, formula, is_logistic) if formula else None
    except AdaICLError as error:
        regression, asked["error"] = None, str(error)
    return {"trends": trends(now, request.args.get("by")), "regression": regression, "asked": asked}


def _columns(now: Snapshot) -> list[str]:
    """Those that a formula would name, which the text is not."""
    cells = [
        (name, isinstance(cell, list | dict) or str(cell).strip() in map(str.strip, item))
        for task, item in islice(now.texts.item_of.items(), _ROWS_SEEN)
        if item
        for name, cell in without_copies(now.texts.data[task]).items()
    ]
    texts = {name for name, is_text in cells if is_text}
    return list({name: None for name, _ in cells if name not in texts})
