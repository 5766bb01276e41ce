"""Describe what a store and a tuned folder hold, as the running code reads them."""

import json
from dataclasses import asdict

from adaicl_backend.labeling import parse_config
from tests.fakes import FakeEmbedder, FakeEncoder, FakeModel, texts
from tests.released.internals import Example, Journal, Reader, Store, adaicl
from tests.released.outputs import CHOICES, config

TEXTS = texts(6)
ITEMS = [(text,) for text in TEXTS]
METHODS = ("prompt", "in-context", "head")
# Each kind's control, and an answer for its k-shot prompt.
KINDS = {
    "choice": (CHOICES, 0),
    "several": (CHOICES.replace("toName", 'choice="multiple" toName'), (0, 2)),
    "rating": ('<Rating name="stars" toName="text"/>', 2.0),
    "text": ('<TextArea name="gist" toName="text"/>', "a café"),
    "spans": ('<Labels name="marks" toName="text"><Label value="topic"/></Labels>', None),
}


def reader_of(kind, store, models):
    embedder, model, encoder = models
    task = parse_config(config(KINDS[kind][0])).driver.question
    return Reader(task, embedder, model, store, encoder)


def stand_ins():
    return FakeEmbedder(), FakeModel(), FakeEncoder()


def k_shot(kind, reader):
    if (answer := KINDS[kind][1]) is None:
        return []
    return reader.read_k_shot([reader.prompt(ITEMS[1], [Example(ITEMS[0], answer)])])


def projects(folder):
    store, found = Store(folder), {}
    for number in (1, 2):
        journal = Journal(store, number)
        found[f"project {number}"] = asdict(store.project(number)) | {
            "is followed": number in store.connected_projects(),
            "audits": list(map(list, journal.audits().items())),
            "history": [milestone._asdict() for milestone in journal.history()],
            "target": journal.target(0.9),
        }
    return found


def readings(folder, models):
    store, found = Store(folder), {}
    for kind in KINDS:
        reader = reader_of(kind, store, models)
        found[kind] = {
            "first": [
                [_sum(reading.embedding), *_scores(reading.scores)]
                for reading in reader.cached(ITEMS).values()
            ],
            "k-shot": list(map(_scores, k_shot(kind, reader))),
        }
    return found


def _scores(scores):
    return [_sum(scores.log_probs), _sum(scores.hidden), scores.text] if scores else []


def _sum(vector):
    """Weighted by place, so that the order counts."""
    return round(sum(at * value for at, value in enumerate(vector.ravel().tolist(), 1)), 4)


def predictions(folder, model):
    file = folder / "new.txt"
    file.write_text("\n".join(TEXTS))
    rows = map(json.loads, adaicl(folder, "predict", model, file).splitlines())
    return [[row["label"], row["confidence"]] for row in rows]
