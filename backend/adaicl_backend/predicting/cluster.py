"""Label chunks of rows on a Ray cluster.

The command sends the texts and the labeller through Ray's object store, so the nodes need no shared
disk. They need AdaICL, and access to the models.
"""

import json
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from adaicl_backend.errors import AdaICLError
from adaicl_backend.predicting.drift import surveyed
from adaicl_backend.predicting.opening import files_in, open_labeller
from adaicl_backend.predicting.row_labeller import Chunk, Options, RowLabeller, RowOutcome
from adaicl_backend.settings import load_settings
from adaicl_core.drift import Survey
from adaicl_core.models.protocols import Precision
from adaicl_core.types import Item

try:
    import ray
    import ray.data
except ImportError:
    raise AdaICLError(
        "--ray needs Ray Data. In AdaICL's folder, run: pip install '.[ray]'"
    ) from None

_MOST_CORES = 4  # of a worker with no GPU; more models on fewer cores each are faster
_MOST_TRIES = 4  # in a row, that finish no chunk


class _Share(NamedTuple):
    """How a cluster is divided among workers."""

    workers: int
    cores: int
    gpus: int


class _Worker:
    """Holds one copy of the models."""

    def __init__(self, files: Any, options: Options, precision: Precision) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._files, self._options, self._precision = files, options, precision
        self._labeller: RowLabeller | None = None

    def __call__(self, batch: pa.Table) -> pa.Table:
        return pa.table({"reply": list(map(self._reply, batch["items"].to_pylist()))})

    def _reply(self, request: str) -> str:
        """A refusal travels as data, so that the user gets it without Ray's traceback."""
        try:
            self._labeller = self._labeller or self._loaded()
            texts, answers, survey = json.loads(request)
            items = [tuple(item) if item else None for item in texts]
            if survey is None:
                return json.dumps(surveyed(self._labeller, list(filter(None, items))))
            return json.dumps(self._labeller.label(Chunk(items, answers, Survey(*survey))))
        except AdaICLError as error:
            return json.dumps(str(error).replace(self._folder.name, "the labeller"))

    def _loaded(self) -> RowLabeller:
        folder = Path(self._folder.name)
        for name, content in ray.get(self._files).items():
            (folder / name).write_bytes(content)
        settings = load_settings().model_copy(update={"precision": self._precision})
        labeller = open_labeller(folder, settings, self._options)
        labeller.load()
        return labeller


class Cluster:
    """A connection to Ray, with the labeller that its workers will load."""

    def __init__(
        self,
        address: str,
        folder: Path,
        options: Options,
        precision: Precision,
        tell: Callable[[str], None],
    ) -> None:
        if "://" in address:
            raise AdaICLError(
                "Ray Data does not work through Ray Client. Run the command on a node of the "
                "cluster, with --ray auto or --ray HOST:PORT."
            )
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise AdaICLError(f"The Ray cluster at {address} cannot be used: {error}") from None
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars, context.execution_options.preserve_order = False, True
        self._files = ray.put({path.name: path.read_bytes() for path in files_in(folder)})
        self._options, self._precision, self._tell = options, precision, tell

    def survey(self, items: Sequence[Item]) -> Survey:
        """A worker makes it, since this machine may have no room for the models."""
        options = Options()  # with no --fast, for which a worker would train a student
        (reply,) = self._replies([(items, {}, None)], options, "Comparing with the project")
        return Survey(*reply)

    def label(self, chunks: Iterable[Chunk]) -> Iterator[list[RowOutcome]]:
        for reply in self._replies(chunks, self._options, "Labelling"):
            yield list(map(RowOutcome._make, reply))

    def _replies(self, requests: Iterable[object], options: Options, work: str) -> Iterator[Any]:
        """In order. If a worker is lost, the rest is divided anew among the nodes that are left."""
        blocks = [ray.put(pa.table({"items": [json.dumps(one, default=str)]})) for one in requests]
        done = tries = 0
        while done < len(blocks):
            try:
                for reply in self._run(blocks[done:], options, work):
                    done, tries = done + 1, 0
                    yield reply
            except (ray.exceptions.RayError, ray.data.exceptions.SystemException) as error:
                cause = str(error).strip().rpartition("\n")[2]
                if (tries := tries + 1) == _MOST_TRIES:
                    raise AdaICLError(f"Ray's workers keep failing: {cause}") from None
                self._tell("A worker was lost. Its rows go to the others.")

    def _run(self, blocks: list[Any], options: Options, work: str) -> Iterator[Any]:
        share = divide([node["Resources"] for node in ray.nodes() if node["Alive"]])
        most = min(share.workers, len(blocks))
        self._tell(f"{work} on up to {most} worker(s) of the cluster.")
        labelled = ray.data.from_arrow_refs(blocks).map_batches(
            _Worker,
            fn_constructor_args=(self._files, options, self._precision),
            batch_size=None,
            batch_format="pyarrow",
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=most, max_size=most),
            num_cpus=share.cores,
            num_gpus=share.gpus,
            # Ray would wait for room to start a lost worker again, which a smaller cluster lacks.
            max_restarts=0,
            max_task_retries=0,
        )
        for row in labelled.iter_rows():
            if isinstance(reply := json.loads(row["reply"]), str):
                raise AdaICLError(f"On a node of the cluster, {reply}")
            yield reply


def divide(nodes: Sequence[Mapping[str, float]]) -> _Share:
    """One worker for each GPU. With none, one for every few cores."""
    if gpus := sum(int(node.get("GPU", 0)) for node in nodes):
        return _Share(gpus, 0, 1)
    if not (cores := [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]):
        raise AdaICLError("The Ray cluster has no node with a core or a GPU to work on.")
    each = min(_MOST_CORES, *cores)
    return _Share(sum(count // each for count in cores), each, 0)
