"""The search on five drug reviews (Cohen et al. 2006), and ASReview's beside it.

The folder is datasets/Cohen_2006/output/local of github.com/asreview/systematic-review-datasets.
Both tools read a paper's title and abstract, and start from the same hit and the same miss.
"""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

from pandas import read_csv

from adaicl_backend.json_type import Json
from adaicl_backend.tables.labelled import Dataset, load_dataset
from adaicl_core.simulation import Plan
from adaicl_core.simulation.run import begin, labelling
from benchmarks.evidence.bench import Bench, print_table
from benchmarks.evidence.finding import asreview_search, one_of_each, read_for_95

# Each review's topic, and what it includes. They were written before any model was run.
_CRITERIA = {
    "Antihistamines": (
        "newer antihistamines for allergic rhinitis or urticaria in adults",
        "tests the efficacy or safety of cetirizine, loratadine, desloratadine or fexofenadine in "
        "patients",
    ),
    "Estrogens": (
        "estrogens for menopausal symptoms and for preventing low bone density and fractures",
        "a trial of an estrogen's effect on hot flashes, other symptoms or bone in menopausal "
        "women",
    ),
    "OralHypoglycemics": (
        "oral hypoglycemic drugs for adults with type 2 diabetes",
        "compares the efficacy or safety of sulfonylureas, repaglinide or nateglinide in patients",
    ),
    "UrinaryIncontinence": (
        "drugs for urge incontinence and overactive bladder in adults",
        "a trial of the efficacy or safety of oxybutynin, tolterodine or flavoxate in patients",
    ),
    "NSAIDS": (
        "COX-2 inhibitors and other NSAIDs for arthritis and back pain",
        "compares the efficacy or safety of celecoxib, rofecoxib or another NSAID in patients",
    ),
}
_CONFIG = """<View>
  <Text name="text" value="$text"/>
  <Header value="Does this paper belong in a review of {}?"/>
  <Choices name="label" toName="text" choice="single">
    <Choice value="excluded" hint="another drug, condition or outcome, or not a clinical study"/>
    <Choice value="included" hint="{}"/>
  </Choices>
</View>"""
SETS, SEEDS = tuple(_CRITERIA), 5
_INCLUDED = 1


def run(bench: Bench, sets: Sequence[str], seeds: int) -> None:
    for column in ("label_included", "label_abstract_screening"):
        rows: list[list[str | float]] = []
        figures = []
        for name in sets:
            review, own = _review(bench, name, column), []
            for tool, search in (("ours", partial(_ours, bench)), ("asreview", _theirs)):
                runs = (
                    bench.once(f"{tool}-{name}-{column}-{seed}", partial(search, review, seed))
                    for seed in range(seeds)
                )
                own.append(100 * fmean(one["read_for_95"] for one in runs))
            figures.append([*own, own[0] / own[1]])
        means = [fmean(each) for each in zip(*figures, strict=True)]
        for name, (ours, theirs, ratio) in zip([*sets, "Mean"], [*figures, means], strict=True):
            rows.append([name, ours, theirs, f"{ratio:.2f}"])
        print_table([f"Read to find 95% by {column}", "Ours", "ASReview", "Ratio"], rows)


def _review(bench: Bench, name: str, column: str) -> Dataset:
    papers = read_csv(bench.folder / f"{name}.csv", keep_default_na=False)
    papers["text"] = (papers["title"] + "\n" + papers["abstract"]).str.strip()
    papers["label"] = papers[column].map({0: "excluded", 1: "included"})
    pool, config = bench.out / "review.jsonl", bench.out / "review.xml"
    papers[["text", "label"]].to_json(pool, orient="records", lines=True)
    config.write_text(_CONFIG.format(*_CRITERIA[name]))
    return load_dataset(pool, config=config)


def _ours(bench: Bench, review: Dataset, seed: int) -> Json:
    rows, bulk = review.pool, bench.simulator.reader(review.question)
    study = begin(Plan(0, find=_INCLUDED), rows, bulk.read_pool(rows.items.values()), bulk)
    for place in one_of_each(rows, _INCLUDED, seed):
        study = study.answered(*list(rows.labels.items())[place])
    *_, last = labelling(study, rows, seed)
    hits = [reply.label == _INCLUDED for reply in last.replies.every]
    return {"read_for_95": read_for_95(hits) / len(rows.items)}


def _theirs(review: Dataset, seed: int) -> Json:
    return asreview_search(review.pool, _INCLUDED, seed)
