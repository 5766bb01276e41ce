"""Time and peak memory of `adaicl predict` on 100,000 and 1,000,000 rows of Parquet.

    python -m benchmarks.saving.stream [--small]

The rows are made up, and the models are tiny ones with random weights, so this measures our own
code. Each file is one row group, which is the worst case for memory.
"""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from adaicl_backend.predicting.notes import KEY, ProjectNotes
from adaicl_backend.runtime.models import configured
from adaicl_backend.settings import Settings
from adaicl_backend.tables.layout import Layout
from adaicl_core.models import DEFAULT_EMBEDDER, DEFAULT_MODEL
from adaicl_core.models.model_set import ModelSet
from adaicl_core.saved import write_folder
from adaicl_core.saved.small import small_files
from adaicl_core.simulation import Plan, Rows
from adaicl_core.simulation.run import begin
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.cache import MemoryCache
from adaicl_core.sources.reader import Reader
from benchmarks.saving.common import ADAICL, MESSAGES, made_up, measured, save_demo_labeller

_WIDTH = 16


def prepare(work: Path, sizes: list[int], is_small: bool) -> None:
    import transformers as hf

    hf.set_seed(0)
    t5 = {"d_model": _WIDTH, "d_kv": _WIDTH, "d_ff": _WIDTH, "num_heads": 1, "num_layers": 1}
    bert = {"hidden_size": _WIDTH, "intermediate_size": _WIDTH, "num_attention_heads": 1}
    for name, source, kind, sizing in (
        ("model", DEFAULT_MODEL, hf.AutoModelForSeq2SeqLM, t5 | {"num_decoder_layers": 1}),
        ("embedder", DEFAULT_EMBEDDER, hf.AutoModel, bert | {"num_hidden_layers": 1}),
    ):
        config = hf.AutoConfig.from_pretrained(source, **sizing)
        kind.from_config(config).save_pretrained(work / name)
        hf.AutoTokenizer.from_pretrained(source).save_pretrained(work / name)
    save = _save_small_model if is_small else save_demo_labeller
    save(work / "labeller", 90, str(work / "model"), str(work / "embedder"))
    for size in sizes:
        table = pa.table({"id": range(size), "text": made_up(range(size))})
        pq.write_table(table, work / f"{size}.parquet", row_group_size=size)


def _save_small_model(folder: Path, texts: int, model: str, embedder: str) -> None:
    """Of so many of the demo's messages, with no labels."""
    layout = Layout.for_labels(["text"], names := sorted(set(MESSAGES.values())))
    models = ModelSet(*configured(Settings(model=model, embedder=embedder)))
    bulk = BulkReader(Reader(layout.form.driver.question, models, MemoryCache()))
    pool = Rows(dict(enumerate((text,) for text in made_up(range(texts)))), {})
    study = begin(Plan(0, names=tuple(names)), pool, bulk.read_pool(pool.items.values()), bulk)
    notes = {KEY: ProjectNotes(layout=layout).model_dump()}
    write_folder(folder, small_files(study, ["text"], notes))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.saving.stream", description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--small", action="store_true", help="label with a small model")
    options = parser.parse_args()
    sizes = options.rows
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's
            apart.submit(prepare, work, sizes, options.small).result()
        for size in sizes:
            file, out = work / f"{size}.parquet", work / "out.parquet"
            found = measured([*ADAICL, "predict", work / "labeller", file, "--out", out])
            written = pq.read_table(out, columns=["id", "label"])
            found["in_order"] = written["id"].equals(pa.chunked_array([range(size)]))
            found["labelled"] = len(written) - written["label"].null_count
            print(json.dumps({"rows": size} | found), flush=True)


if __name__ == "__main__":
    main()
