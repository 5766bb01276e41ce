"""The estimate, the stop advice and the doubtful labels, against the truth."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from adaicl_backend.json_type import Json
from adaicl_core.learning.pool import Pool
from adaicl_core.review import advise, review
from adaicl_core.selection import SelectionOptions
from adaicl_core.simulation import Plan, Rows, simulate
from adaicl_core.types import Item
from benchmarks.evidence import learner as learner_part
from benchmarks.evidence.bench import Bench, pool_of, print_table, taught

SETS, SEEDS = learner_part.SETS, 20
_LOOKS = {1500: (80, 130, 180, 230, 280), 500: (80, 130)}  # by the pool's size
_SHOWN = ((1500, 130), (1500, 280), (500, 130))
_AUDIT_SHARE, _TARGETS, _LEEWAY = 0.2, (0.7, 0.75, 0.8, 0.85, 0.9, 0.95), 0.02
_LABELS, _FLIPPED = 100, 10


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    def runs(name: str, size: int) -> list[Json]:
        measures = (partial(_measure, bench, name, size, seed) for seed in range(seeds))
        return [bench.once(f"stopping-{name}-{size}-{n}", one) for n, one in enumerate(measures)]

    found = {size: {name: runs(name, size) for name in sets} for size in _LOOKS}
    rows: list[list[str | float]] = []
    for size, labels in _SHOWN:
        looks = [one["looks"][: _LOOKS[size].index(labels) + 1] for one in _all(found[size])]
        last = [own[-1] for own in looks]
        shares = (
            [_holds(look) for look in last],
            [look["high"] - look["low"] for look in last],
            [look["accuracy"] - look["truth"] for look in last],
            [_is_misled(look) for look in last],
            [any(map(_is_misled, own)) for own in looks],
            [0.9 in look["stops"] for look in last if look["truth"] >= 0.9],
        )
        rows.append([f"{size:,}", str(labels), *(100 * float(np.mean(one)) for one in shares)])
    header = ["Pool", "Labels", "Holds the truth, %", "Width", "Bias", "Stopped wrongly, %"]
    print_table([*header, "At any look, %", "Stopped rightly at 90, %"], rows)

    rows = []
    by_set = {name: {size: found[size][name] for size in _LOOKS} for name in sets}
    for name, own in (by_set | {"Mean": {size: _all(found[size]) for size in _LOOKS}}).items():
        shown = [one["looks"][_LOOKS[size].index(n)] for size, n in _SHOWN for one in own[size]]
        flips = ([one[key] for one in own[1500]] for key in ("flips", "flips_in_random_order"))
        rows.append([name, *(100 * float(np.mean(x)) for x in (list(map(_holds, shown)), *flips))])
    print_table(["Set", "Holds the truth, %", "Flipped, %", "In random order, %"], rows)


def _measure(bench: Bench, name: str, size: int, seed: int) -> Json:
    dataset = bench.dataset(name, pool=size, test=1)
    rows, bulk = dataset.pool.drawn(seed), bench.simulator.reader(dataset.question)
    options = SelectionOptions(seed=seed)
    plan = Plan(_LOOKS[size][-1], options=options, audit_share=_AUDIT_SHARE, whole_curve=False)
    report = simulate(plan, [rows], None, bulk).report()
    (picked,), (audited,), (weights,) = (report[k] for k in ("picked", "audited", "audit_weights"))
    pool = pool_of(bulk, rows.items.values())
    audits = {rows.items[row]: weight for row, weight in zip(audited, weights, strict=True)}
    rng = np.random.default_rng(seed)
    at_random = rng.permutation(list({item: row for row, item in rows.items.items()}.values()))
    return {
        "looks": [_look(pool, rows, picked[:labels], audits) for labels in _LOOKS[size]],
        "flips": _flips_found(pool, rows.only(picked[:_LABELS]), rng),
        "flips_in_random_order": _flips_found(pool, rows.only(list(at_random[:_LABELS])), rng),
    }


def _look(pool: Pool, rows: Rows, picked: list[int], audits: dict[Item, float]) -> Json:
    learner = taught(pool, rows.only(picked))
    rest = rows.only(sorted(rows.items.keys() - set(picked)))
    found = review(learner, audits, Counter(rest.items.values()))
    assert found.estimate
    guesses = dict(zip(pool.items, learner.guess(pool.readings), strict=True))
    answers = [guesses[item].answer for item in rest.items.values()]
    return found.estimate._asdict() | {
        "truth": pool.question.score(answers, list(rest.labels.values())),
        "stops": [target for target in _TARGETS if advise(found, target).action == "stop"],
    }


def _flips_found(pool: Pool, rows: Rows, rng: np.random.Generator) -> float:
    classes, labels = len(pool.question.options), dict(rows.labels)
    flipped = rng.permutation(list(labels))[:_FLIPPED]
    for row in flipped:
        labels[row] = int(labels[row] + rng.integers(1, classes)) % classes
    doubts = review(taught(pool, Rows(rows.items, labels)), []).doubts[:_FLIPPED]
    return len({doubt.item for doubt in doubts} & {rows.items[row] for row in flipped}) / _FLIPPED


def _all(by_set: dict[str, list[Json]]) -> list[Json]:
    return [one for own in by_set.values() for one in own]


def _holds(look: Json) -> bool:
    return bool(look["low"] <= look["truth"] <= look["high"])


def _is_misled(look: Json) -> bool:
    return any(look["truth"] < target - _LEEWAY for target in look["stops"])
