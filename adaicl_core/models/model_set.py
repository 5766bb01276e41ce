"""Hand out models by their role, and put off loading each, which cached readings may spare."""

import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

from adaicl_core.models.protocols import Embedder, Encoder, LanguageModel, Model, Role

_loading = threading.RLock()  # transformers cannot be imported by two threads at once
_KNOWN_AT_ONCE = ("name", "identity", "revision", "is_on_gpu")

Kind = TypeVar("Kind", bound=Model)


class ModelSet:
    """One model for each role, which all sources and questions share."""

    def __init__(
        self,
        embedder: Embedder,
        language_model: LanguageModel,
        encoder: Encoder | None = None,
        load: Callable[[Model, str], None] = lambda model, _: model.load(),
    ) -> None:
        self._given: dict[str, Model | None] = {
            Role.EMBEDDER: embedder,
            Role.LANGUAGE_MODEL: language_model,
            Role.ENCODER: encoder,
        }
        self._load = load
        self.in_use: dict[str, Model] = {}

    def use(self, role: str, make: Callable[[], Model] | None = None) -> Any:
        """The role's model. `make` is for a role that the settings do not name."""
        if role not in self.in_use:
            model = make() if make else self._given[role]
            assert model, f"there is no {role}"
            self.in_use[role] = self._hand_out(model, role)
        return self.in_use[role]

    def _hand_out(self, model: Model, role: str) -> Model:
        return on_demand(model, partial(self._load, model, role))


class _OnDemand:
    """Stands in for a model, and loads it when it is first used."""

    def __init__(self, model: Model, load: Callable[[], None]) -> None:
        self._model, self._load_once = model, cache(load)

    def load(self) -> None:
        with _loading:
            self._load_once()

    def __getattr__(self, name: str) -> Any:
        if name not in _KNOWN_AT_ONCE:
            self.load()
        return getattr(self._model, name)


def on_demand(model: Kind, load: Callable[[], None]) -> Kind:
    """`model`, which `load` makes ready when it is first used."""
    return cast(Kind, _OnDemand(model, load))
