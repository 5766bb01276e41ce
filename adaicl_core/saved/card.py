"""The README of a saved labeller: what it holds, what it needs and how good it is."""

import json
import re
from collections.abc import Sequence
from datetime import UTC, datetime

from adaicl_core.learning.student import Student, why_no_student
from adaicl_core.models import Role
from adaicl_core.saved.folder import Saved, SavedQuestion
from adaicl_core.sources.bulk import BulkReader

_USE = """```sh
adaicl predict THIS_FOLDER texts.csv --out labelled.csv
```"""


def card(saved: Saved, readers: Sequence[BulkReader], figures: Sequence[str] = ()) -> str:
    """`figures` are paragraphs of Markdown on how good the first question's answers are."""
    parts = [
        "# A saved AdaICL labeller",
        f"It was saved on {datetime.now(UTC):%Y-%m-%d}. This command labels a file with it:",
        _USE,
        texts_held(saved),
        _needs(saved),
    ]
    for kept, bulk in zip(saved.questions, readers, strict=True):
        parts += [f"## The question {quoted(kept.name)}", *_about(kept)]
        if kept is saved.questions[0]:
            parts += figures or ["How often it is right was not measured."]
        parts.append(_speeds(kept, bulk))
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


def _needs(saved: Saved) -> str:
    names, pools = saved.models, [one.learner.pool for one in saved.questions]
    by_role = {Role.LANGUAGE_MODEL: names.model, Role.ENCODER: names.encoder}
    used = {pool.question.first_reader for pool in pools if pool.uses_model}
    needed = [f"the embedder {quoted(names.embedder)}"]
    needed += [f"the {role} {quoted(name)}" for role, name in by_role.items() if role in used]
    served = " The language model must be served at `ADAICL_MODEL_URL`." * names.is_served
    return f"It needs {' and '.join(needed)}, which read its texts in {names.precision}.{served}"


def _about(kept: SavedQuestion) -> list[str]:
    learner, question = kept.learner, kept.learner.pool.question
    lines = [f"It has learnt from {len(learner.labels):,} labels."]
    if asked := question.wording.question:
        lines.append(f"It asks {quoted(asked)}.")
    if learner.read_tuned([]) and learner.tuned and (weights := learner.tuned.weights):
        lines.append(
            f"It also needs {quoted(weights.base_model)}, for which the folder has weights that "
            f"were tuned on {len(weights.trained_on):,} labels."
        )
    counts = dict(question.tally(list(learner.labels.values())))
    named = zip(kept.label_names, question.answers or counts, strict=False)
    listed = [f"- {quoted(shown)}: {counts.get(name, 0):,} labelled" for shown, name in named]
    return [" ".join(lines), *(["\n".join(listed)] if listed else [])]


def _speeds(kept: SavedQuestion, bulk: BulkReader) -> str:
    if reason := why_no_student(kept.learner):
        return f"`--fast` changes nothing: {reason}."
    handover = Student(kept.learner, bulk).handover
    return (
        f"`--fast` gives the ordinary answer for {handover.agreement:.1%} of the "
        f"saved texts, and leaves {handover.left:.0%} of them to the language model. Each text was "
        "judged by a faster model that had not learnt from it."
    )
