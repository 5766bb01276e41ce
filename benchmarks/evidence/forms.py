"""Pairs, lists and the further kinds of span, on public sets that are rearranged for them."""

import html
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_backend.labeling import Form, parse_config
from adaicl_core.learning.learner import Learner
from adaicl_core.questions import Pairwise
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.simulation import Plan, Rows, simulate
from adaicl_core.types import Answer, Item, Span
from benchmarks.evidence.bench import Bench, point_at, pool_of, print_table
from benchmarks.saving.common import rows_in

SEEDS = 3
_TASKS, _LABELS = 200, (0, 10, 20, 50)  # in the pool, and as many to test
_STARS = ("very negative", "negative", "neutral", "positive", "very positive")
_TONES = ("Dovish", "Neutral", "Hawkish")
_ENTITIES = ("corporation", "creative work", "group", "location", "person", "product")
_ANY_NAME = len(_ENTITIES)  # a further label, which lies on every person and group too

Made: TypeAlias = Iterator[tuple[Json, Callable[[Item], Answer]]]  # a task's data, and its answer


class Case(NamedTuple):
    """A labeling config, and how a set's rows become its tasks."""

    source: str
    tags: str
    make: Callable[[list[Json]], Made]


def _pairs(scale: Sequence[str], rows: list[Json]) -> Made:
    """Neighbouring rows that differ. The one that is higher on the scale wins."""
    for one, other in zip(rows, rows[1:], strict=False):  # noqa: RUF007
        if gap := scale.index(other["label"]) - scale.index(one["label"]):
            yield {"a": one["text"], "b": other["text"]}, partial(_given, int(gap > 0))


def _lists(rows: list[Json]) -> Made:
    """Three rows with different stars, to be put in order."""
    for at in range(len(rows)):
        own = list({row["label"]: row for row in rows[at : at + 5]}.values())[:3]
        order = sorted(range(len(own)), key=lambda n: -_STARS.index(own[n]["label"]))
        items = [{"id": n, "body": row["text"]} for n, row in enumerate(own)]
        if len(own) == 3 and at % 2:
            yield {"items": items}, partial(_given, (tuple(order),))


def _own_choices(rows: list[Json]) -> Made:
    """The right intent among three others."""
    rng, every = np.random.default_rng(0), sorted({row["label"] for row in rows})
    for row in rows:
        others = rng.choice([one for one in every if one != row["label"]], 3, replace=False)
        names = rng.permutation([row["label"], *others]).tolist()
        data = {"text": row["text"], "options": [{"value": name} for name in names]}
        yield data, partial(_given, (names.index(row["label"]),))


def _posts(lay_out: Callable[[list[str]], Any], rows: list[Json], overlaps: bool = False) -> Made:
    """Two posts a task, with their entities."""

    def spans(own: list[Json], item: Item) -> tuple[Span, ...]:
        found = []
        for row in own:
            start = item[0].index(row["text"])
            for one in row["label"]:
                labels = [_ENTITIES.index(one["label"])]
                labels += [_ANY_NAME] * (overlaps and one["label"] in ("person", "group"))
                found += [Span(start + one["start"], start + one["end"], at) for at in labels]
        return tuple(sorted(found))

    for at in range(0, len(rows) - 1, 2):
        own = rows[at : at + 2]
        yield {"text": lay_out([row["text"] for row in own])}, partial(spans, own)


def _given(answer: Answer, _: Item) -> Answer:
    return answer


def _pair_tags(question: str) -> str:
    texts = '<Text name="a" value="$a"/><Text name="b" value="$b"/>'
    return f'{texts}<Header value="{question}"/><Pairwise name="label" toName="a,b"/>'


def _span_tags(shown: str, control: str, names: Sequence[str] = _ENTITIES) -> str:
    labels = "".join(f'<Label value="{name}"/>' for name in names)
    return (
        f'<{shown} name="t" value="$text"/><{control} name="label" toName="t">{labels}</{control}>'
    )


_CASES = {
    "pairs-of-reviews": Case(
        "sst5", _pair_tags("Which is more positive?"), partial(_pairs, _STARS)
    ),
    "pairs-of-statements": Case(
        "fomc_tone", _pair_tags("Which is more hawkish?"), partial(_pairs, _TONES)
    ),
    "ranked-reviews": Case(
        "sst5",
        '<List name="items" value="$items"/><Header value="Which review is the most positive?"/>'
        '<Ranker name="label" toName="items"/>',
        _lists,
    ),
    "own-intents": Case(
        "banking77",
        '<Text name="text" value="$text"/><Header value="What does the customer want?"/>'
        '<Choices name="label" toName="text" value="$options"/>',
        _own_choices,
    ),
    "spans-in-dialogue": Case(
        "wnut17",
        _span_tags("Paragraphs", "ParagraphLabels"),
        partial(_posts, lambda own: [{"author": "User", "text": text} for text in own]),
    ),
    "spans-in-html": Case(
        "wnut17",
        _span_tags("HyperText", "HyperTextLabels"),
        partial(_posts, lambda own: "".join(f"<p>{html.escape(text)}</p>" for text in own)),
    ),
    "spans-with-two-labels": Case(
        "wnut17",
        _span_tags("Text", "Labels", (*_ENTITIES, "people")),
        partial(_posts, "\n".join, overlaps=True),
    ),
}
SETS = tuple(_CASES)


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    rows: list[list[str | float]] = []
    for name in sets:
        found = bench.once(f"forms-{name}-{seeds}-seeds", partial(_measure, bench, name, seeds))
        scores = (point_at(found, labels)["mean"] for labels in _LABELS)
        rows.append([name, found["metric"], *scores, found.get("swapped", "")])
    print_table(["", "Metric", *map(str, _LABELS), "Reversed by a swap, %"], rows)


def _measure(bench: Bench, name: str, seeds: int) -> Json:
    case = _CASES[name]
    form = parse_config(f"<View>{case.tags}</View>")
    files = (bench.folder / case.source / f"{part}.jsonl" for part in ("pool", "test"))
    pool, test = (_rows(form, case.make(rows_in(path))) for path in files)
    task = form.driver.question
    bulk = bench.simulator.reader(task)
    report = simulate(Plan(max(_LABELS)), list(map(pool.drawn, range(seeds))), test, bulk).report()
    if not isinstance(task, Pairwise):
        return report
    read = pool_of(bulk, pool.items.values())
    learner = Learner(read, STRATEGIES[DEFAULT_STRATEGY])
    for item, label in pool.examples()[: max(_LABELS)]:
        learner.teach(item, read.readings[item], label)
    swapped = replace(test, items={row: item[::-1] for row, item in test.items.items()})
    one, other = (learner.guess(bulk.read(rows.items.values())) for rows in (test, swapped))
    reversed_ = [a.label != b.label for a, b in zip(one, other, strict=True)]
    return report | {"swapped": 100 * float(np.mean(reversed_))}


def _rows(form: Form, made: Made) -> Rows:
    rows = Rows({}, {})
    for number, (data, answer) in enumerate(islice(made, _TASKS)):
        if item := form.read_item(data)[0]:
            rows.items[number], rows.labels[number] = item, answer(item)
    return rows
