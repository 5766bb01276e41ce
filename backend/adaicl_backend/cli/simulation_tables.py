"""The simulator's reports, as tables on the terminal."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from rich.console import Console
from rich.table import Table
from rich.text import Text

from adaicl_backend.json_type import Json
from adaicl_backend.strings import printable
from adaicl_core.analysis.regression import Coefficient
from adaicl_core.analysis.wording import written

_LEAST_WIDTH = 60  # so that a title is not wrapped


def print_table(reports: list[Json], has_test: bool) -> None:
    _print_opinions(reports[0]["opinions"], "test rows" if has_test else "pool")
    if reports[0]["find"]:
        Console().print(*_goal_tables(reports[0]))
        return
    scored = "the test rows" if has_test else "the unlabelled rest of the pool"
    first, seeds = reports[0], len(reports[0]["picked"])
    figures = {first["metric"].capitalize(): ("mean", "std")}
    if first["classes"]:
        figures["Macro-F1"] = ("macro_f1", "macro_f1_std")
    print(f"{' and '.join(figures)} on {scored}: mean ± spread of {seeds} seed(s)")
    table = Table("Labels", *(f"{r['strategy']}\n{name}" for r in reports for name in figures))
    for points in zip(*(report["curve"] for report in reports), strict=True):
        pairs = ((point[mean], point[std]) for point in points for mean, std in figures.values())
        cells = ("" if mean is None else f"{mean:.1f} ± {std:.1f}" for mean, std in pairs)
        table.add_row(str(points[0]["labels"]), *cells)
    if first["calibration_error"] is not None:
        table.add_section()
        errors = (cell for r in reports for cell in (f"{r['calibration_error']:.3f}", ""))
        table.add_row("Calibration error", *errors)
    console = Console(width=max(80, 22 + 19 * len(reports) * len(figures)))
    console.print(table)
    for report in reports:
        if report["classes"]:
            print(
                f"Each class with {report['strategy']}, at {report['curve'][-1]['labels']} labels"
            )
            console.print(_class_table(report["classes"]))
        if tuned := report["tuning"]:
            print(
                f"{report['strategy']}: the tuned model helps on held-out labels, and is used, in "
                f"{sum(bool(one['weight']) for one in tuned)} of {len(tuned)} seed(s)."
            )
        _print_small(report)
        if found := report["estimates"]:
            held = sum(one["low"] <= one["truth"] <= one["high"] for one in found)
            width = 100 * fmean(one["high"] - one["low"] for one in found)
            print(
                f"{report['strategy']}: the audits' interval holds the rest's true score in "
                f"{held} of {len(found)} seed(s), and is {width:.1f} points wide."
            )
        for table in _goal_tables(report):
            console.print(table)


def _print_small(report: Json) -> None:
    if small := report.get("small"):
        print(
            f"{report['strategy']}: the small model's {report['metric']} is "
            f"{small['score']:.1f}, and its macro-F1 {small['macro_f1']:.1f}."
        )


def _print_opinions(opinions: list[Json], scored: str) -> None:
    for one in opinions:
        print(
            f"The column '{one['source']}' answers {one['answered']:,} rows; {one['unreadable']:,} "
            f"could not be read, and {one['empty']:,} are empty. Alone, its macro-F1 on the "
            f"{scored} is {one['macro_f1']:.1f}."
        )


def _class_table(classes: dict[str, Json]) -> Table:
    table = Table("Class", "Precision", "Recall", "F1", "Rows")
    for name, found in classes.items():
        shares = (f"{found[key]:.1f}" for key in ("precision", "recall", "f1"))
        table.add_row(Text(name), *shares, f"{found['support']:.0f}")  # a name is not markup
    return table


def _goal_tables(report: Json) -> Iterator[Table]:
    """For finding, counting and accepting."""
    if found := report["find"]:
        columns = "Read to find 95%", "Read when told to stop", "Recall then"
        rows = ([f"{share:.1%}" for share in one.values()] for one in found)
        yield _by_seed("The search, in shares of the pool", columns, list(rows))
    if estimates := [one for one in report["estimates"] if one.get("shares")]:
        yield _shares("Each class's share, as means of the seeds", [e["shares"] for e in estimates])
        for group in dict.fromkeys(name for one in estimates for name in one["shares_by"]):
            seeds = [one["shares_by"][group] for one in estimates if group in one["shares_by"]]
            yield _shares(f"The same for {group}", seeds)
    if fits := [one["coefficients"] for one in report["estimates"] if "coefficients" in one]:
        yield _coefficients(fits)
    if accepted := report["accepted"]:
        columns = "Share of the rest", "True error", "More audits needed"
        yield _by_seed("Accepted suggestions", columns, list(map(_accepted, accepted)))


def _accepted(one: Json) -> list[str]:
    if one["share"]:
        return [f"{one['share']:.1%}", f"{one['error']:.1%}", ""]
    return ["None", "", f"About {one['more_audits']}" if one["more_audits"] else "Label more first"]


def _by_seed(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    table = Table("Run", *columns, title=title, min_width=_LEAST_WIDTH)
    for number, row in enumerate(rows, 1):
        table.add_row(str(number), *row)
    return table


def _shares(title: str, seeds: Sequence[Json]) -> Table:
    columns = "Class", "Estimate", "95% interval", "Truth", "Held in"
    table = Table(*columns, title=Text(title), min_width=_LEAST_WIDTH)  # a name is not markup
    for name in seeds[0]:
        own = [seed[name] for seed in seeds]
        share, low, high, truth = (f"{fmean(one[key] for one in own):.1%}" for key in own[0])
        held = sum(one["low"] <= one["truth"] <= one["high"] for one in own)
        table.add_row(Text(name), share, f"{low} to {high}", truth, f"{held} of {len(own)}")
    return table


def _coefficients(seeds: Sequence[Json]) -> Table:
    columns = "Term", "Estimate", "95% interval", "Truth", "Held in"
    table = Table(*columns, title="The coefficients, as means of the seeds")
    table.columns[0].overflow = "fold"
    for term in dict.fromkeys(term for seed in seeds for term in seed):
        own = [list(seed[term].values()) for seed in seeds if term in seed]
        *mean, truth = (None if None in one else fmean(one) for one in zip(*own, strict=True))
        value, low, high, true = written(Coefficient(*mean), truth)
        held = [Coefficient(*one).holds(exact) for *one, exact in own if exact is not None]
        cells = value, f"{low} to {high}", true, f"{sum(held)} of {len(held)}"
        table.add_row(Text(printable(term)), *cells)
    return table
