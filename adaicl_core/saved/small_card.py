"""The README of a small model: how to use it, how large and fast it is, and how good."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from adaicl_core.review.audit_scores import audit_scores
from adaicl_core.review.audits import LEAST_AUDITS
from adaicl_core.review.words import counted, percent
from adaicl_core.saved.card import interval, quoted
from adaicl_core.saved.folder import Files
from adaicl_core.small.model import Lessons, Rule
from adaicl_core.small.runner import ONNX_FILE, Runner
from adaicl_core.study import Study
from adaicl_core.types import Item

if TYPE_CHECKING:  # it imports torch
    from adaicl_core.small.training import SmallModel

_TIMED = 200  # texts

_HEAD = """---
library_name: transformers
pipeline_tag: text-classification
---

# A small text classifier"""

_USE = """## Use it

This code needs only `pip install onnxruntime tokenizers`. Run it in this folder.

```python
import json
import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or ONNX Runtime reports to its makers
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

session, tokenizer = InferenceSession("model.onnx"), Tokenizer.from_file("tokenizer.json")
if hasattr(tokenizer, "compile"):  # from version 1 of tokenizers on
    tokenizer = tokenizer.compile()
with open("config.json", encoding="utf-8") as file:
    names = json.load(file)["id2label"]


def label({parameters}):
    row = tokenizer.encode_batch([{encoded}])[0]
    inputs = {{
        "input_ids": [row.ids],
        "token_type_ids": [row.type_ids],
        "attention_mask": [row.attention_mask],
    }}
    logits = session.run(["logits"], inputs)[0][0]
    return {answer}


print(label({example}))
```

So does this code, with transformers and torch in their place.

```python
from transformers import pipeline

classify = pipeline("text-classification", model=".", truncation=True)
print({piped})
```

AdaICL labels whole files with it, and gives the same labels. The pipeline's scores favour rare
classes, as the labels do. AdaICL's probabilities do not, so use those for counting.

```sh
adaicl predict THIS_FOLDER texts.csv --out labelled.csv
```"""


def small_card(
    study: Study, fields: Sequence[str], lessons: Lessons, model: "SmallModel", files: Files
) -> str:
    """The figures are measured with the ONNX file among `files`."""
    runner, labelled = Runner(files, threads=1), int(lessons.is_labelled.sum())
    sample = lessons.items[:: 1 + len(lessons.items) // _TIMED]
    parts = [
        _HEAD,
        f"AdaICL made it from {quoted(model.network.base.name)} on {datetime.now(UTC):%Y-%m-%d}. "
        f"It has learnt from {counted(labelled, 'label')} by people, and from the full learner's "
        f"probabilities for {counted(len(lessons.items) - labelled, 'other text')}. "
        "The folder holds none of those texts.",
        f"It chooses {'any' if model.rule.allows_several else 'one'} of these labels: "
        f"{', '.join(map(quoted, study.records.names))}.",
        _use(model.rule, len(fields) > 1),
        "## What it reads",
        _reading(fields, model, lessons.items),
        "## Size and speed",
        f"The folder takes {sum(map(len, files.values())) / 1e6:.0f} MB, and the ONNX file alone "
        f"{len(files[ONNX_FILE]) / 1e6:.0f} MB. That file labelled {_speed(runner, sample):,.0f} "
        "of the project's texts a second, on one core of the machine that made it.",
        "## How good it is",
        *_figures(study, runner, model.rule),
    ]
    return "\n\n".join(parts) + "\n"


def _use(rule: Rule, is_pair: bool) -> str:
    given = '{"text": "One text.", "text_pair": "Another."}' if is_pair else '"Your text."'
    answer, piped = "names[str(logits.argmax())]", f"classify([{given}])[0]['label']"
    if rule.allows_several:
        best = f"sorted((-logits).argsort()[:{rule.most}])" if rule.most else "range(len(names))"
        answer = f"[names[str(at)] for at in {best} if logits[at] > 0]"
        scores = f"classify([{given}], top_k={rule.most or len(rule.offsets)})[0]"
        piped = f"[one['label'] for one in {scores} if one['score'] > 0.5]"
    return _USE.format(
        parameters="text, pair" if is_pair else "text",
        encoded="(text, pair) if pair else text" if is_pair else "text",
        example='"One text.", "Another."' if is_pair else given,
        answer=answer,
        piped=piped.replace("'", '"'),
    )


def _reading(fields: Sequence[str], model: "SmallModel", items: Sequence[Item]) -> str:
    first, *others = map(quoted, fields)
    said = f"The text is {first}."
    if others:
        joined = ", each on a line of its own" * (len(others) > 1)
        said += f" Its pair is {' and '.join(others)}{joined}."
    cut = sum(bool(row.overflowing) for row in model.network.rows(items)) / len(items)
    return (
        f"{said} It reads the first {model.network.most_tokens} tokens, and "
        f"{percent(cut)} of the texts that it learnt from are longer."
    )


def _speed(runner: Runner, items: Sequence[Item]) -> float:
    """By processor time, which other work on the machine does not lengthen."""
    start = time.thread_time()
    runner.outputs(items)
    return len(items) / max(time.thread_time() - start, 1e-3)


def _figures(study: Study, runner: Runner, rule: Rule) -> list[str]:
    if not (review := study.review) or len(review.audits) < LEAST_AUDITS:
        return [f"How often it is right is not known: that takes {LEAST_AUDITS} audits."]
    design = review.evidence.design
    items = [design.items[row] for row in design.drawn]
    guesses = dict(zip(items, rule.predictions(runner.outputs(items).logits), strict=True))
    rows = [
        f"| {name} | {' | '.join(map(interval, audit_scores(review.evidence, own)))} |"
        for name, own in (("This model", guesses), ("The full learner", review.held_out))
    ]
    same = sum(guesses[item].label == one.guess.label for item, one in review.audits.items())
    accuracy = "All labels right" if rule.allows_several else "Accuracy"
    return [
        f"These figures are from {len(review.audits):,} audits, which are texts that were drawn at "
        "random and labelled by people. This model has learnt nothing from them or their copies. "
        f"It gives the full learner's answer to {same:,} of them.",
        "\n".join([f"| | {accuracy} | Macro-F1 |", "|---|---|---|", *rows]),
        "Ranges are 95% intervals. Macro-F1 counts every class alike, so a class with few audits "
        "widens its range. On texts from another source the model may do worse.",
        *map(quoted, study.results().cautions),
    ]
