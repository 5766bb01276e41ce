"""Load the models that a saved labeller names, and refuse any that read otherwise than they did."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from adaicl_core.learning.learner import Learner
from adaicl_core.models import Role
from adaicl_core.models.protocols import Precision
from adaicl_core.saved.manifest import FILE, SavedError
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Floats, Reading

_LEAST_COSINE = 0.9  # another precision stays above it, and another model falls far below
_PROBE = "?"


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


def load_models(reader: Reader, learner: Learner, loaded: set[Role]) -> None:
    """Load those that the learner's suggestions need, and add them to `loaded`."""
    pool = learner.pool
    later = pool.question.first_reader if pool.uses_model else None
    for role in filter(None, (Role.EMBEDDER, later)):
        if role not in loaded:
            with needed(role, reader.models[role].name):
                reader.models[role].load()
            loaded.add(role)
    then = pool.readings[pool.items[0]]
    (now,) = reader.read(pool.items[:1]) if later else reader.embed(pool.items[:1])
    views = {Role.EMBEDDER: _embedding} | ({later: _states} if later else {})
    for role, view in views.items():
        if not _are_alike(view(then), view(now)):
            name = reader.models[role].name
            raise SavedError(f"the {role} '{name}' is not the one that it was saved with")
    if learner.tuned:
        learner.tuned.copy().read([(_PROBE,) * len(pool.question.wording.fields)])


def _embedding(reading: Reading) -> Floats:
    return reading.embedding


def _states(reading: Reading) -> Floats:
    return reading.scores.hidden.ravel() if reading.scores else np.empty(0)


def _are_alike(one: Floats, other: Floats) -> bool:
    least = _LEAST_COSINE * np.linalg.norm(one) * np.linalg.norm(other)
    return one.shape == other.shape and bool(one @ other >= least)
