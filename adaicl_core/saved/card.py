"""The README of a saved labeller: what it holds, what it needs and how good it is."""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime

from adaicl_core.review.audits import LEAST_AUDITS
from adaicl_core.review.results import Results
from adaicl_core.review.totals import Interval
from adaicl_core.saved.folder import Saved, SavedQuestion
from adaicl_core.sources.bulk import BulkReader

_USE = """```sh
adaicl predict THIS_FOLDER texts.csv --out labelled.csv
```"""


def card(
    saved: Saved,
    readers: Sequence[BulkReader],
    results: Results | None = None,
    remarks: Sequence[str] = (),
) -> str:
    """`results` and `remarks` are those of the first question."""
    parts = [
        "# A saved AdaICL labeller",
        f"It was saved on {datetime.now(UTC):%Y-%m-%d}. This command labels a file with it:",
        _USE,
        texts_held(saved),
        _needs(saved, readers),
    ]
    for kept in saved.questions:
        parts += [f"## The question {quoted(kept.name)}", *_about(kept)]
        if kept is saved.questions[0]:
            parts += [*_figures(results, kept.learner.pool.question.metric), *remarks]
    return "\n\n".join(parts) + "\n"


def texts_held(saved: Saved) -> str:
    labelled = {item for one in saved.questions for item in one.learner.readings}
    others = {item for one in saved.questions for item in one.learner.pool.items} - labelled
    return (
        f"The folder holds {len(labelled):,} labelled texts with their labels, and "
        f"{len(others):,} other texts. Share it only with people who may read them."
    )


def quoted(text: str) -> str:
    """As inline code, so that a user's words are not taken for Markdown or HTML."""
    text = text if text.isprintable() else json.dumps(text, ensure_ascii=False)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _needs(saved: Saved, readers: Sequence[BulkReader]) -> str:
    names, pairs = saved.models, zip(saved.questions, readers, strict=True)
    used = (
        source
        for kept, bulk in pairs
        for name, source in bulk.reader.sources.items()
        if name in kept.learner.pool.sources
    )
    needed = {f"the {one.role} {quoted(one.model.name)}": None for one in used if one.model}
    served = " The language model must be served at `ADAICL_MODEL_URL`." * names.is_served
    return f"It needs {' and '.join(needed)}, which read its texts in {names.precision}.{served}"


def _about(kept: SavedQuestion) -> list[str]:
    learner, question = kept.learner, kept.learner.pool.question
    lines = [f"It has learnt from {len(learner.labels):,} labels."]
    if asked := question.wording.question:
        lines.append(f"It asks {quoted(asked)}.")
    if kept.tuned:
        weights = kept.tuned.weights
        lines.append(
            f"It also needs {quoted(weights.base_model)}, for which the folder has weights that "
            f"were tuned on {len(weights.trained_on):,} labels."
        )
    counts = dict(question.tally(list(learner.labels.values())))
    named = zip(kept.label_names, question.answers or counts, strict=False)
    listed = [f"- {quoted(shown)}: {counts.get(name, 0):,} labelled" for shown, name in named]
    return [" ".join(lines), *(["\n".join(listed)] if listed else [])]


def _figures(results: Results | None, metric: str) -> list[str]:
    if not results:
        return ["How often it is right was not measured."]
    if results.audited < LEAST_AUDITS:
        return [f"How often it is right is not known: that takes {LEAST_AUDITS} audits."]
    if not (estimate := results.estimate):
        return ["How often it is right is not known: the project had no unlabelled task to judge."]
    parts = [
        f"On the project's unlabelled tasks, its {metric} is {interval(Interval(*estimate[:3]))}, "
        f"by {results.audited:,} random audits. Ranges are 95% intervals. On texts from another "
        "source it may do worse."
    ]
    if (per_class := results.per_class) and per_class.macro_f1 is not None:
        rows = [
            f"| {quoted(name).replace('|', '&#124;')} | {interval(one.precision)} "
            f"| {interval(one.recall)} | {one.audits} |"
            for name, one in per_class.classes.items()
        ]
        parts += [
            f"Macro-F1 is {per_class.macro_f1:.0%}, over the classes that the audits hold.",
            "\n".join(["| Label | Precision | Recall | Audits |", "|---|---|---|---|", *rows]),
        ]
    return parts + list(map(quoted, results.cautions))


def interval(one: Interval | None) -> str:
    return f"{one.estimate:.1%} ({one.low:.1%} to {one.high:.1%})" if one else "Not measured"
