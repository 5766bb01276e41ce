"""Put off loading a model, which cached readings may make needless."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from adaicl_core.models.protocols import Model

_loading = threading.RLock()  # transformers cannot be imported by two threads at once
Kind = TypeVar("Kind", bound=Model)


class _OnDemand:
    """Stands in for a model, and loads it when it is first used."""

    def __init__(self, model: Model, load: Callable[[], None]) -> None:
        self.name, self.identity = model.name, model.identity
        self.manifest = getattr(model, "manifest", None)
        self.is_on_gpu = getattr(model, "is_on_gpu", False)
        self._model, self._load_once = model, cache(load)

    def load(self) -> None:
        with _loading:
            self._load_once()

    def __getattr__(self, name: str) -> Any:
        self.load()
        return getattr(self._model, name)


def on_demand(model: Kind, load: Callable[[], None]) -> Kind:
    """`model`, which `load` makes ready when it is first used."""
    return cast(Kind, _OnDemand(model, load))
