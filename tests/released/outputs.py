"""Describe what a program can read: routes, metrics, JSON keys and columns."""

import csv
import io
import json
import re

from tests.fakes import TOPICS, texts, topic_of
from tests.released.internals import Project, adaicl, count_requests, served

OWN_PAGE = {"Origin": "http://localhost"}
OPTIONS = "".join(f'<Choice value="{topic}"/>' for topic in TOPICS)
CHOICES = f'<Choices name="topic" toName="text">{OPTIONS}</Choices>'


def config(*controls):
    return f'<View><Text name="text" value="$text"/>{"".join(controls)}</View>'


def keys(value):
    """The paths in some JSON, such as "curve[].mean"."""
    return sorted({path.removeprefix(".") for path in _paths(value)})


def _paths(value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (f".{key}{path}" for path in ("", *_paths(inner)))
    elif isinstance(value, list):
        yield from (f"[]{path}" for inner in value for path in _paths(inner))


def labelled_file(folder, rows):
    path = folder / "labelled.jsonl"
    records = ({"text": text, "label": TOPICS[topic_of(text)]} for text in texts(rows))
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def server(folder):
    two_controls = config(CHOICES, '<Rating name="stars" toName="text"/>')
    project = Project(folder, [*texts(40), ""], config=two_controls)
    status = "/api/projects/1/status"
    for task in range(6):
        project.answer(task)
    client = served(project)
    client.post("/projects/1/audits", headers=OWN_PAGE)
    for task in client.get(status).json["audits"]:
        project.answer(task)
    client = served(project)
    count_requests(project)

    def download(kind):
        form = {"format": kind, "confidence": "0"}
        return client.post("/projects/1/download", data=form, headers=OWN_PAGE).text

    setup = {"project": "1.1798225929", "schema": two_controls, "extra_params": "{}"}
    asked = {"project": 1, "tasks": [{"data": {"text": "food at last"}}]}
    replies = {
        "/health": client.get("/health"),
        "/setup": client.post("/setup", json=setup),
        "/predict": client.post("/predict", json=asked),
        "/webhook": client.post("/webhook", json={}),
        "/charts": client.get("/projects/1/charts"),
        "status": client.get(status),
        "status of a stranger": client.get("/api/projects/2/status"),
        "error": client.post("/predict", json={}),
    }
    return {name: [f"HTTP {one.status_code}", *keys(one.json)] for name, one in replies.items()} | {
        "routes": _routes(client.application),
        "/metrics": _metrics(client.get("/metrics").text),
        "export as csv": next(csv.reader(io.StringIO(download("csv")))),
        "export as jsonl": keys(json.loads(download("jsonl").splitlines()[0])),
    }


def _routes(app):
    """A caller does not see what a variable in a path is called."""
    return sorted(
        f"{method} {re.sub('<.*?>', '*', rule.rule)}"
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    )


def _metrics(text):
    found = set()
    for name, labels in re.findall(r"^(adaicl_\w+)(.*)", text, re.MULTILINE):
        found |= {name, *(f"{name}{{{label}}}" for label in re.findall(r'(\w+)="', labels))}
    return sorted(found)


def simulator(folder):
    flags = "--budget 32 --seeds 1 --strategy random,margin --audit-share 1 --json"
    printed = adaicl(folder, "simulate", labelled_file(folder, 60), *flags.split())
    return {"simulate --json": keys(json.loads(printed))}


def tune(folder, model, out, *flags):
    usual = "--shots 2 --seeds 1 --steps 2 --draws 1 --json"
    file = labelled_file(folder, 15)
    return adaicl(folder, "tune", file, "--model", model, "--out", out, *usual.split(), *flags)


def tuner(folder, model):
    out, search = folder / "tuned", "--method auto --templates 0 --word-sets 2 --top-k 3"
    report = json.loads(tune(folder, model, out, *search.split()))
    predicted = adaicl(folder, "predict", out, labelled_file(folder, 1))
    return {
        "tune --json": keys(report),
        "predict": keys(json.loads(predicted)),
        "prompt.json": keys(json.loads((out / "prompt.json").read_bytes())),
        "reading.json": keys(json.loads((out / "reading.json").read_bytes())),
    }
