"""`adaicl simulate` as a user runs it, with real small models."""

import json
import shutil
from importlib.resources import files
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from tests.e2e.driver import adaicl

POOL = str(files("adaicl_backend.demo_data") / "messages.jsonl")
CONFIG = str(files("adaicl_backend.label_config") / "customer_messages.xml")


@pytest.fixture(scope="module")
def simulate(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")

    def simulate(*arguments, **variables):
        environment = {"ADAICL_DATA_DIR": str(store), "ADAICL_MODEL": "google/flan-t5-small"}
        return adaicl(environment | variables, "simulate", *arguments)

    return simulate


def test_labels_raise_the_score_and_a_second_run_needs_no_model(simulate, tmp_path):
    arguments = (POOL, "--config", CONFIG, "--budget", 25, "--seeds", 2, "--json")
    first = simulate(*arguments)
    report = json.loads(first.stdout)
    curve = {point["labels"]: point["mean"] for point in report["curve"]}
    assert (report["metric"], list(curve)) == ("accuracy", [0, 10, 20, 25])
    assert curve[0] < curve[25] == report["score"]
    assert report["calibration_error"] < 0.15
    assert [len(set(picked)) for picked in report["picked"]] == [25, 25]

    for revisions in Path(HF_HUB_CACHE).glob("*/refs"):  # which the readings are stored under
        shutil.copytree(revisions, tmp_path / revisions.parent.name / "refs")
    no_models = {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    assert simulate(*arguments, **no_models).stdout == first.stdout


def test_labels_improve_the_demos_remaining_suggestions(simulate, tmp_path):
    """The same rows are judged before and after, so taking the hard ones out earns nothing."""
    arguments = (POOL, "--config", CONFIG, "--seeds", 1, "--json")
    after = json.loads(simulate(*arguments, "--budget", 76).stdout)
    rows = Path(POOL).read_text(encoding="utf-8").splitlines()
    (rest := tmp_path / "rest.jsonl").write_text(
        "\n".join(row for number, row in enumerate(rows) if number not in after["picked"][0]),
        encoding="utf-8",
    )
    curve = json.loads(simulate(*arguments, "--budget", 76, "--test", rest).stdout)["curve"]
    assert curve[-1]["macro_f1"] > curve[0]["macro_f1"] + 3


def test_strategies_share_a_table_and_plots(simulate, tmp_path):
    curves, reliability = tmp_path / "curves.svg", tmp_path / "reliability.png"
    done = simulate(
        *(POOL, "--config", CONFIG, "--budget", 10, "--strategy", "adaicl,random"),
        *("--plot", curves, "--reliability-plot", reliability),
    )
    assert done.stdout.count("±") == 1 + 2 * 2 * 2
    assert all(word in done.stdout for word in ("Macro-F1", "Precision", "Recall", "billing"))
    assert all(name in curves.read_text() for name in ("adaicl", "random"))
    assert reliability.read_bytes().startswith(b"\x89PNG")


def test_the_papers_predictor_runs_with_inferred_labels(simulate):
    done = simulate(
        *(POOL, "--test", POOL, "--pool-size", 20, "--test-size", 10, "--predictor", "icl"),
        *("--strategy", "adaicl-plus", "--start", 2, "--budget", 4, "--seeds", 1, "--json"),
    )
    (picked,) = json.loads(done.stdout)["picked"]
    assert len(picked) == 4
    assert max(picked) < 20
    assert "No config: reading text" in done.stderr


def test_a_formula_adds_coefficients_beside_their_truth(simulate, tmp_path):
    rows = list(map(json.loads, Path(POOL).read_text(encoding="utf-8").splitlines()[:100]))
    for number, row in enumerate(rows):  # one shop has all the deliveries, and nothing else
        row |= {"year": str(2010 + number % 9), "shop name": "ab"[row["label"] == "delivery"]}
    (pool := tmp_path / "pool.jsonl").write_text("\n".join(map(json.dumps, rows)))
    arguments = pool, "--formula", "Delivery ~ year + shop name", "--seeds", 1
    done = simulate(*arguments, "--json")
    (estimate,) = json.loads(done.stdout)["estimates"]
    truth = {term: one["truth"] for term, one in estimate["coefficients"].items()}
    assert truth == pytest.approx({"Intercept": 0, "year": 0, "shop name[T.b]": 1}, abs=1e-9)
    shop = estimate["coefficients"]["shop name[T.b]"]
    assert (list(shop), estimate["audited"]) == (["value", "low", "high", "truth"], 30)
    assert 0 < shop["low"] < shop["value"] <= shop["high"]
    assert "reading text, with" in done.stderr
    assert "not finite" in simulate(*arguments, "--logistic").stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["absent.csv"], "absent.csv cannot be read"),
        ([POOL, "--label-column", "topic"], "no column 'topic'"),
        ([POOL, "--config", CONFIG.replace("customer_messages", "sentiment")], "not in the config"),
        ([POOL, "--budget", 241], "budget of 241 is larger than the pool"),
        ([POOL, "--strategy", "best"], "no strategy 'best'"),
        ([POOL, "--config", CONFIG, "--metric", "rouge-l"], "rouge-l is for a TextArea"),
        ([POOL, "--hops", 3], "--hops"),
        ([POOL, "--formula", "delivery ~ year"], "no column 'year'"),
        ([POOL, "--plot", "absent/curves.png"], "no folder absent"),
    ],
)
def test_a_mistake_gets_one_line(simulate, arguments, named):
    done = simulate(*arguments)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert named in line
