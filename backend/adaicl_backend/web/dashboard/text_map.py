"""The texts as points of a plane, with alike ones close together."""

from collections import Counter
from functools import cache

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_backend.project.session import Session
from adaicl_core.types import Answer

_MOST_POINTS, _MOST_COLOURS, _HOVER_CHARACTERS = 1000, 7, 80
_NO_CLASS, _OTHER_CLASSES = "(no class)", "(other classes)"


def text_map(session: Session, queued: list[int]) -> list[Json]:
    """Less the audits and the texts that await a second answer, whose colour would sway it."""
    snapshot, found = session.snapshot, session.study.review
    if not (found and (pool := snapshot.study.pool)):
        return []
    labels, texts = snapshot.study.replies.item_labels, snapshot.texts
    audits, queue = set(session.audits.pending().values()), set(map(texts.item_of.get, queued))

    @cache
    def group(answer: Answer | None) -> str:
        tally = [] if answer is None else pool.question.tally([answer])
        return next((name for name, count in tally if count), _NO_CLASS)

    flat = pool.joined.flat
    percents = 2 + 96 * (flat - flat.min(axis=0)) / np.ptp(flat, axis=0).clip(1e-9)
    places = dict(zip(pool.items, percents.astype(float).round(1).tolist(), strict=True))
    hidden = audits | snapshot.study.replies.secret
    shown = [i for i in places if i in found.held_out and i in texts.tasks_of and i not in hidden]
    shown.sort(key=lambda item: item not in labels and item not in queue)
    groups = {i: group(labels.get(i, found.held_out[i].label)) for i in shown[:_MOST_POINTS]}
    coloured = dict(Counter(groups.values()).most_common(_MOST_COLOURS))
    return [
        {
            "task": texts.tasks_of[item][0],
            "place": places[item],
            "text": " ".join(item)[:_HOVER_CHARACTERS],
            "answer": name,
            "group": name if name in coloured else _OTHER_CLASSES,
            "confidence": 1 if item in labels else round(found.guess(item).confidence, 2),
            "mark": "labelled" if item in labels else "queued" if item in queue else "",
        }
        for item, name in reversed(groups.items())  # the marked ones are drawn last, on top
    ]
