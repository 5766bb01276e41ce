"""The process's models, each loaded once and in the background."""

import gc
import logging
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from adaicl_backend.errors import AdaICLError, Faults, ModelAwayError
from adaicl_backend.runtime.allocator import tune_allocator
from adaicl_backend.runtime.presets import for_texts
from adaicl_backend.settings import Settings
from adaicl_core.finetune import TuningError
from adaicl_core.finetune.demonstrations import Embed
from adaicl_core.models import Embedder, Encoder, LanguageModel, Model, Role
from adaicl_core.models.hub import UnusableModelError
from adaicl_core.models.model_set import ModelSet, on_demand
from adaicl_core.sources.reader import Reader
from adaicl_core.types import Floats, Item

if TYPE_CHECKING:
    from adaicl_backend.remote.batches import Allowance
    from adaicl_backend.remote.model import RemoteModel
    from adaicl_core.models.device import Device

log = logging.getLogger(__name__)

_RETRY_SECONDS, _SERVER_RETRY_SECONDS = 60, 10  # a download may work later
_VARIABLES: dict[str, str] = {
    Role.EMBEDDER: "ADAICL_EMBEDDER",
    Role.LANGUAGE_MODEL: "ADAICL_MODEL",
    Role.ENCODER: "ADAICL_ENCODER",
}


def _variable(role: str) -> str:
    return _VARIABLES.get(role, "its name")


def device_for(settings: Settings) -> "Device":
    # Importing torch takes seconds, and a bad file or flag should be refused at once.
    from adaicl_core.models.device import best_device

    try:
        return best_device(settings.precision)
    except ValueError as error:
        raise AdaICLError(f"ADAICL_PRECISION: {error}.") from None


def configured(settings: Settings) -> tuple[Embedder, LanguageModel, Encoder]:
    """Not loaded yet."""
    from adaicl_core.finetune import tuned_model
    from adaicl_core.models.sentence_embedder import SentenceEmbedder
    from adaicl_core.models.word_encoder import WordEncoder

    tune_allocator()
    device = device_for(settings)
    with loading(f"The language model '{settings.model}'", _VARIABLES[Role.LANGUAGE_MODEL]):
        language_model: LanguageModel = tuned_model.language_model(settings.model, device)
    if settings.model_url:
        from adaicl_backend.remote.model import RemoteModel

        language_model = RemoteModel(settings)
    return (
        SentenceEmbedder(settings.embedder, device),
        language_model,
        WordEncoder(settings.encoder, device),
    )


def quiet_downloads() -> None:
    """Unless someone is watching."""
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


@contextmanager
def loading(what: str, setting: str = "") -> Iterator[None]:
    """Turn a failure to load into a message that names the fix."""
    quiet_downloads()
    try:
        yield
    except AdaICLError:
        raise
    except Exception as error:  # the libraries raise a dozen kinds
        cause = str(error).strip().partition("\n")[0]
        fix = f" Set {setting} to a model on the Hugging Face Hub or to a folder." * bool(setting)
        is_explained = isinstance(error, TuningError | UnusableModelError)
        said = f": {cause}." if is_explained else f" ({cause}).{fix}"
        raise AdaICLError(f"{what} cannot be loaded{said}") from error


def load(model: Model, role: str, is_optional: bool = False) -> None:
    with loading(f"The {role} '{model.name}'", "" if is_optional else _variable(role)):
        model.load()
    # Else each full collection walks the libraries' million objects, for a third of a second.
    gc.freeze()


def check_models(settings: Settings) -> None:
    """Load the two that every project needs, and let them go."""
    embedder, language_model, _ = configured(for_texts(settings))
    load(embedder, Role.EMBEDDER)
    load(language_model, Role.LANGUAGE_MODEL)


def embedding_with(name: str, most_kept: int = sys.maxsize) -> Embed:
    """For demonstrations. The embedder loads at the first call, and reads each item once."""
    from adaicl_core.models.device import best_device
    from adaicl_core.models.sentence_embedder import SentenceEmbedder

    model = SentenceEmbedder(name, best_device("float32"))
    embedder = on_demand(model, partial(load, model, Role.EMBEDDER))
    known: dict[Item, Floats] = {}

    def embed(items: Sequence[Item]) -> Floats:
        if len(known) > most_kept:
            known.clear()
        if new := [item for item in items if item not in known]:
            known.update(zip(new, embedder.embed(list(map("\n".join, new))), strict=True))
        return np.stack([known[item] for item in items])

    return embed


def cannot_read(reader: Reader, role: str, settings: Settings) -> str:
    """What to tell a user about a model that `reader.can_read` has turned down."""
    model = f"The {role} '{reader.models.use(role).name}'"
    if role == Role.LANGUAGE_MODEL and reader.lacks_writer():
        return f"{model} cannot write, so text is not pre-filled. Set ADAICL_MODEL to one that can."
    effect = "order and suggestions are poor" if role == Role.EMBEDDER else "it is left out"
    fix = f"Set {_VARIABLES.get(role, 'its name')} to a model that knows the language."
    if not settings.preset.startswith("multilingual"):
        fix = "Set ADAICL_PRESET=multilingual and restart."
    return f"{model} cannot read these texts' language, so {effect}. {fix}"


def cap_notice(settings: Settings) -> str:
    return (
        f"Up to {settings.max_requests:,} requests will go to the model server at "
        f"{settings.model_url}: one for each task read, and one for each prompt with examples. "
        "ADAICL_MAX_REQUESTS sets the cap."
    )


class Models(ModelSet):
    """A server's models, which load in the background, and which of them are ready."""

    def __init__(self, embedder: Embedder, language_model: LanguageModel, encoder: Encoder) -> None:
        super().__init__(embedder, language_model, encoder, load)
        self.ready: set[str] = set()
        self.faults = defaultdict[str, Faults](lambda: Faults("Models"))
        self.is_optional = False  # others serve in their place, so a failure is not retried unasked
        self._asked, self._sets = threading.Event(), [self]
        self.allowance: Allowance | None = getattr(language_model, "allowance", None)
        if self.allowance:
            cast("RemoteModel", language_model).on_away = self._go_without_server

    def load(self, on_loaded: Callable[[], None]) -> None:
        """Never returns."""
        self.use(Role.EMBEDDER)  # first, since it gives the first queue
        self.use(Role.LANGUAGE_MODEL)
        while True:
            self._asked.clear()
            for models in self._sets.copy():
                for role, model in models.in_use.copy().items():
                    if role not in models.ready and not (models.is_optional and models.failures()):
                        models._try(model, role)
                        on_loaded()
            self._asked.wait(_SERVER_RETRY_SECONDS if self.allowance else _RETRY_SECONDS)

    def also_load(self, other: "Models") -> None:
        """Those of its models that come into use."""
        other._asked = self._asked
        self._sets.append(other)

    def failures(self) -> list[str]:
        return [message for one in self.faults.copy().values() for message in one.messages()]

    def try_again(self) -> None:
        self.faults.clear()
        self._asked.set()

    def use(self, role: str, make: Callable[[], Model] | None = None) -> Any:
        is_new, model = role not in self.in_use, super().use(role, make)
        if is_new:
            self._asked.set()
        return model

    def _hand_out(self, model: Model, role: str) -> Model:
        return model

    def _go_without_server(self, error: ModelAwayError) -> None:
        """Until `load` finds it back."""
        self.faults[Role.LANGUAGE_MODEL].report(Role.LANGUAGE_MODEL, error)
        self.ready.discard(Role.LANGUAGE_MODEL)

    def _try(self, model: Model, role: str) -> None:
        if not self.faults[role].messages():
            log.info("Loading the %s %s", role, model.name)
        try:
            load(model, role, self.is_optional)
        except AdaICLError as error:
            self.faults[role].report(role, error)
        else:
            self.faults[role].clear(role)
            self.ready.add(role)
            log.info("The %s is loaded", role)


class OnDemandModels(Models):
    """A command's models. Each loads only if a reading is missing."""

    def _hand_out(self, model: Model, role: str) -> Model:
        self.ready.add(role)
        return ModelSet._hand_out(self, model, role)
