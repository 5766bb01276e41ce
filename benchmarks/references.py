"""Write references back as RIS, merge sets whose duplicates are known, and time a large merge.

    python -m benchmarks.references --exports FILE... --sets FOLDER...

An export is any file of references. A set is a folder as bib-dedupe has them: its
records_pre_merged.csv has a column ID, and each line of merged_record_ids.csv names one paper's
records. It prints one JSON object a line.
"""

import argparse
import csv
import json
import random
import re
import time
from collections import Counter, defaultdict
from pathlib import Path

from adaicl_backend.bibliography.decisions import EXCLUDE, PaperScreening, ScreenerDecision
from adaicl_backend.bibliography.merging import merge
from adaicl_backend.bibliography.paper import Paper
from adaicl_backend.bibliography.reference import Reference
from adaicl_backend.bibliography.tagged import read_tagged
from adaicl_backend.bibliography.writing import ris_record
from adaicl_backend.json_type import Json
from adaicl_backend.limits import START_ROWS
from adaicl_backend.tables.references import read_references
from adaicl_backend.tables.text import read_text

_DETAILS = ("title", "abstract", "authors", "year", "journal", "volume", "pages", "doi", "pmid")
_DECIDED = PaperScreening((ScreenerDecision(EXCLUDE, "A", ("Off topic",)),))


def round_trip(path: Path) -> Json:
    """Each record goes through a task's data, is written with a decision, and is read again."""
    references, equal, texts = read_references(path).references, 0, []
    for one in references:
        paper = Paper.of_task(json.loads(json.dumps(Paper((one,)).task_data())))
        assert paper
        # A new decision would take the place of the note that holds an earlier one.
        screening = PaperScreening() if one.screening.decisions else _DECIDED
        texts.append(ris_record(paper, screening, {}))
        [(*_, fields)] = read_tagged(texts[-1].split("\r\n"))
        back = Reference("ris", fields)
        has_details = all(getattr(one, name) == getattr(back, name) for name in _DETAILS)
        has_decision = back.screening == (screening if screening.decisions else one.screening)
        equal += has_details and has_decision and _has_fields(back, one)
    figures = {"export": path.name, "format": references[0].format, "records": len(references)}
    figures["equal"] = equal
    if references[0].format == "ris":  # a check that does not lean on our reader
        figures["lines_lost"] = (
            _tagged_lines(read_text(path)) - _tagged_lines("".join(texts))
        ).total()
    return figures


def _has_fields(back: Reference, original: Reference) -> bool:
    """RIS is the same, in the same order. Of other formats, each word is still there."""
    if original.format == "ris":
        return back.fields[: len(original.fields)] == original.fields
    written = set(re.findall(r"\w+", " ".join(value for _, value in back.fields)))
    words = set(re.findall(r"\w+", " ".join(value for _, value in original.fields)))
    return words - {"and"} <= written  # which stands between authors


def _tagged_lines(text: str) -> Counter[str]:
    lines = re.findall(r"(?m)^[A-Z][A-Z0-9]  -.*", text)
    return Counter(" ".join(line.split()) for line in lines)


def duplicates(folder: Path) -> Json:
    references = read_references(folder / "records_pre_merged.csv").references
    with (folder / "merged_record_ids.csv").open() as file:
        group = {one: ids for ids, *_ in csv.reader(file) for one in ids.split(";")}
    papers, doubtful = merge(references)
    ids = [[dict(one.fields)["ID"] for one in paper.references] for paper in papers]
    truths = [{group.get(one, one) for one in own} for own in ids]
    pieces = defaultdict[str, int](int)
    for truth in (one for own in truths for one in own):
        pieces[truth] += 1
    known, missed = len(references) - len(pieces), sum(pieces.values()) - len(pieces)
    return {
        "set": folder.name,
        "records": len(references),
        "duplicates": known,
        "merged": known - missed,
        "share_merged": round(1 - missed / known, 4),
        "wrong_merges": sum(len(own) - 1 for own in truths),
        "doubtful_pairs": len(doubtful),
        "doubtful_that_are_duplicates": sum(bool(truths[a] & truths[b]) for a, b, _ in doubtful),
    }


def speed(references: list[Reference]) -> Json:
    """Real records, with their titles' words shuffled to make enough papers. A third are copies."""
    rng, made = random.Random(0), list[Reference]()
    while len(made) < START_ROWS:
        real = rng.choice(references)
        words, page = real.title.split(), str(rng.randrange(1, 2000))
        own = ("TI", " ".join(rng.sample(words, len(words)))), ("SP", page)
        kept = (one for one in real.ris if one[0] in ("TY", "AU", "AB", "PY", "T2", "VL"))
        fields = (*own, *kept)
        made += [Reference("ris", fields) for _ in range(rng.randint(1, 2))]
    start = time.process_time()
    papers, _ = merge(made[:START_ROWS])
    return {
        "records": START_ROWS,
        "papers": len(papers),
        "seconds": round(time.process_time() - start, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--exports", type=Path, nargs="*", default=[])
    parser.add_argument("--sets", type=Path, nargs="*", default=[])
    parser.add_argument("--speed", action="store_true", help="Merge records made from the exports.")
    options = parser.parse_args()
    for figures in (*map(round_trip, options.exports), *map(duplicates, options.sets)):
        print(json.dumps(figures))
    if options.speed:
        read = [one for path in options.exports for one in read_references(path).references]
        print(json.dumps(speed(read)))


if __name__ == "__main__":
    main()
