"""The simulator's tables for finding, counting and accepting."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from rich.table import Table
from rich.text import Text

from adaicl_backend.json_type import Json

_LEAST_WIDTH = 60  # so that a title is not wrapped


def goal_tables(report: Json) -> Iterator[Table]:
    if found := report["find"]:
        columns = "Read to find 95%", "Read when told to stop", "Recall then"
        rows = ([f"{share:.1%}" for share in one.values()] for one in found)
        yield _by_seed("The search, in shares of the pool", columns, list(rows))
    if estimates := [one for one in report["estimates"] if one.get("shares")]:
        yield _shares("Each class's share, as means of the seeds", [e["shares"] for e in estimates])
        for group in dict.fromkeys(name for one in estimates for name in one["shares_by"]):
            seeds = [one["shares_by"][group] for one in estimates if group in one["shares_by"]]
            yield _shares(f"The same for {group}", seeds)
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
