"""Load the models that a saved labeller names, and refuse any that read otherwise than they did."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from adaicl_core.learning.predictor import Predictor
from adaicl_core.models.protocols import Precision
from adaicl_core.progress import Progress, silent
from adaicl_core.saved.folder import SavedQuestion
from adaicl_core.saved.manifest import FILE, SavedError
from adaicl_core.sources.bulk import BulkReader
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Floats, Use

_LEAST_COSINE = 0.9  # another precision stays above it, and another model falls far below
_COMPARED = Use.EMBEDDING, Use.VIEW


def precision_here(saved: Precision) -> Precision:
    """The saved one where it runs well, since it gives the very same answers."""
    from adaicl_core.models.device import best_device  # imports torch

    if best_device().kind == "cpu" and saved in ("int8", "float32"):
        with suppress(ValueError):
            return best_device(saved).precision
    return best_device().precision


@contextmanager
def needed(role: str, name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the libraries raise a dozen kinds
        cause = str(error).strip().partition("\n")[0]
        raise SavedError(
            f"it needs the {role} '{name}', which cannot be loaded ({cause}). Connect to the "
            f"Hugging Face Hub, or put a folder that holds it in place of that name in {FILE}"
        ) from error


def opened(kept: SavedQuestion, reader: Reader, progress: Progress = silent) -> Predictor:
    """With the models that its predictions need loaded."""
    pool = kept.learner.pool
    if kept.tuned:
        reader = reader.with_source(kept.tuned)
        with needed("model", kept.tuned.weights.base_model):
            kept.tuned.load()
    if unknown := pool.sources - reader.sources.keys():
        raise SavedError(f"it has a source, '{min(unknown)}', that this AdaICL does not know")
    then = pool.readings[pool.items[0]]
    for name, source in reader.sources.items():
        if source.model and name in pool.sources:
            with needed(source.role, source.model.name):
                source.model.load()
            (now,) = reader.read([then.item], [name])
            views = (one for one in then.only(now.sources).arrays if one.use in _COMPARED)
            if not all(_are_alike(then.arrays[one], now.arrays.get(one)) for one in views):
                raise SavedError(
                    f"the {source.role} '{source.model.name}' is not the one that it was saved with"
                )
    return kept.predictor(BulkReader(reader, progress))


def _are_alike(one: Floats, other: Floats | None) -> bool:
    if other is None or one.shape != other.shape:
        return False
    return bool(np.vdot(one, other) >= _LEAST_COSINE * np.linalg.norm(one) * np.linalg.norm(other))
