"""Record a release. A record is never edited; a later release gets a folder of its own.

Copy this package into `tests/` of an export of the release, and run there:

    PYTHONPATH=.:backend python -m tests.released.record CHECKOUT/tests/released/COMMIT

Names that only the docs mention are listed by hand, in `interface.IN_THE_DOCS`.
"""

import json
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

import adaicl_backend
import adaicl_core
from adaicl_core.review import Estimate
from tests.fakes import TOPICS
from tests.released import interface, outputs, stored
from tests.released.internals import Journal, Store

ROOT = Path(__file__).parents[2]


def write_store(folder, dump):
    store = Store(folder)
    for kind in stored.KINDS:
        reader = stored.reader_of(kind, store, stored.stand_ins())
        reader.read(stored.ITEMS)
        reader.embed_labels()
        stored.k_shot(kind, reader)
    for number in (1, 2):
        for title in ("AdaICL", "Étiquettes"):
            store.mark_connected(number, f"2026-01-0{number}T09:00:00+00:00", title)
        store.remember_settings(number, {"sampling": "Sequential sampling", "model_version": "v1"})
        store.count_suggestions_with_examples(number, 6 + number)
        journal = Journal(store, number)
        journal.add_audit(5, 30)
        journal.add_audit(number + 2, 35)
        for labels, estimate in ((10, None), (36, Estimate(0.75, 0.5, 0.875, 2))):
            journal.add_milestone(SimpleNamespace(labels=labels, confidence=0.6, estimate=estimate))
        journal.set_target(0.7 + number / 8, 0.9)
    store.mark_disconnected(2)
    dump.mkdir()
    for file in folder.glob("*.sqlite3"):
        with closing(sqlite3.connect(file)) as db:
            ((version,),) = db.execute("PRAGMA user_version")
            lines = [*db.iterdump(), f"PRAGMA user_version = {version};\n"]
        (dump / f"{file.stem}.sql").write_text("\n".join(lines), encoding="utf-8")


def write_base_model(folder):
    """Random, and so small that whole tuned folders can be kept."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *TOPICS, "note", "it", "was", "."]
    vocabulary = {word: at for at, word in enumerate([*words, *"0123456789"])}
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 128}
    shape = {"num_hidden_layers": 1, "num_attention_heads": 1, "initializer_range": 0.5}
    torch.manual_seed(0)
    BertForMaskedLM(BertConfig(vocab_size=len(vocabulary), **sizes, **shape)).save_pretrained(
        folder
    )
    BertTokenizer(vocab=vocabulary, model_max_length=128).save_pretrained(folder)


def copy_examples(folder):
    folder.mkdir()
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        if blocks := re.findall("```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
            (folder / f"{page.stem}.txt").write_text("\n".join(blocks), encoding="utf-8")


def write_json(path, parts):
    """A line for each entry of each part."""

    def entries(part):
        return ",\n".join(f"  {json.dumps(key)}: {json.dumps(part[key])}" for key in part)

    listed = (f"{json.dumps(name)}: {{\n{entries(part)}\n}}" for name, part in parts.items())
    path.write_text("{\n" + ",\n".join(listed) + "\n}\n")


def record(release, scratch):
    for package in (adaicl_core, adaicl_backend):
        assert Path(package.__file__).is_relative_to(ROOT), f"{package} is not the release's"
    release.mkdir()
    copy_examples(release / "examples")
    write_store(scratch / "store", release / "store")
    write_base_model(scratch / "base")
    tuned = {method: release / "tuned" / method for method in stored.METHODS}
    (release / "tuned").mkdir()
    for method, folder in tuned.items():
        outputs.tune(scratch, scratch / "base", folder, "--method", method)
        (folder / "README.md").unlink()  # nothing reads the model card
    held = {
        "projects": stored.projects(scratch / "store"),
        "readings": stored.readings(scratch / "store", stored.stand_ins()),
        "predictions": {name: stored.predictions(scratch, path) for name, path in tuned.items()},
    }
    write_json(release / "stored.json", held)
    names = interface.public_names()
    offered = {
        "python": interface.python(names),
        "abstract": interface.abstract(names),
        "exported": interface.exported(),
        "commands": interface.commands(),
        "required": interface.required(),
        "settings": interface.settings(),
        "server": outputs.server(scratch / "server"),
        "simulator": outputs.simulator(scratch),
        "tuner": outputs.tuner(scratch, tuned["prompt"]),
    }
    write_json(release / "interface.json", offered)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        record(Path(sys.argv[1]), Path(scratch))
