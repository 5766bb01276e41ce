"""A project as RIS: each paper's record, with what people decided about it."""

from collections.abc import Iterable, Iterator, Mapping

from adaicl_backend.bibliography.conversion import column_tags
from adaicl_backend.bibliography.decisions import PaperScreening, ScreenerDecision, choices_of
from adaicl_backend.bibliography.writing import ris_record, tags_in_use
from adaicl_backend.errors import AdaICLError
from adaicl_backend.project.learning.snapshot import Snapshot
from adaicl_backend.results.labels import Labelled, Labels
from adaicl_backend.screening.decisions import Ruling, Stage, rulings
from adaicl_backend.tables.reference_rows import paper_in

RIS, RIS_TYPE = "ris", "application/x-research-info-systems"


def has_papers(now: Snapshot) -> bool:
    """Whether the tasks have titles, as those from any table of references do."""
    fields = (tuple(data) for data in now.texts.data.values() if isinstance(data, dict))
    return any("TI" in column_tags(names).values() for names in fields)


def check_has_papers(now: Snapshot) -> None:
    if not has_papers(now):
        raise AdaICLError(
            "RIS is for references, and this project's tasks have no field 'title'. Export them "
            "as a table, such as .csv or .xlsx."
        )


def ris_lines(labels: Labels, tasks: Iterable[Labelled]) -> Iterator[bytes]:
    """A suggestion is only a keyword, so that no other tool takes it for a person's decision."""
    driver, found = labels.form.driver, rulings(labels.snapshots[0], labels.form.config)
    choices = choices_of(driver.class_names)
    in_use = tags_in_use(map(paper_in, labels.data))
    for task in tasks:
        ruling, verdict = found.get(task.id, Ruling()), task.verdicts[0]
        keywords = {"label": ruling.label, "reason": ruling.reason}
        if not ruling.label:
            keywords["status"] = ruling.stage
        if verdict.source in ("model", "accepted") and verdict.answer is not None:
            keywords["suggestion"] = driver.control.say(verdict.answer, task.item or ())
        is_final = ruling.stage is not Stage.WAITING
        paper, screening = paper_in(task.data), _screening(ruling, choices)
        yield ris_record(paper, screening, keywords, is_final, in_use).encode(errors="replace")


def _screening(ruling: Ruling, choices: Mapping[str, str]) -> PaperScreening:
    decisions = tuple(
        ScreenerDecision(choices[vote.label], vote.screener, (vote.reason,) * bool(vote.reason))
        for vote in ruling.votes
        if vote.label in choices
    )
    if len(decisions) < len(ruling.votes) and ruling.label not in choices:
        return PaperScreening()  # those that are left would look like an agreement
    return PaperScreening(decisions, choices.get(ruling.label))
