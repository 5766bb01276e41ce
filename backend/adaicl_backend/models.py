"""The process's two models, loaded once and in the background."""

import logging
import os
import sys
import time
from collections.abc import Callable

from adaicl_backend.errors import AdaICLError, Faults
from adaicl_core.models import Embedder, LanguageModel
from adaicl_core.models.protocols import Model

log = logging.getLogger(__name__)

_RETRY_SECONDS = 60  # a download may work later


def load(model: Model, role: str, variable: str) -> None:
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        model.load()
    except Exception as error:  # the libraries raise a dozen kinds
        cause = str(error).strip().partition("\n")[0]
        raise AdaICLError(
            f"The {role} '{model.name}' cannot be loaded ({cause}). "
            f"Set {variable} to a model on the Hugging Face Hub or to a folder, and restart."
        ) from error


class Models:
    def __init__(self, embedder: Embedder, language_model: LanguageModel) -> None:
        self.embedder, self.language_model = embedder, language_model
        self.embedder_ready = self.language_model_ready = False
        self.faults = Faults("Models")

    def load(self, on_loaded: Callable[[], None]) -> None:
        """Return once both are loaded. The embedder comes first: it gives the first queue."""
        while True:
            if not self.embedder_ready:
                self.embedder_ready = self._try(self.embedder, "embedder", "ADAICL_EMBEDDER")
                on_loaded()
            if not self.language_model_ready:
                model = self.language_model
                self.language_model_ready = self._try(model, "language model", "ADAICL_MODEL")
                on_loaded()
            if self.embedder_ready and self.language_model_ready:
                return
            time.sleep(_RETRY_SECONDS)

    def _try(self, model: Model, role: str, variable: str) -> bool:
        log.info("Loading the %s %s", role, model.name)
        try:
            load(model, role, variable)
        except AdaICLError as error:
            self.faults.report(role, error)
            return False
        self.faults.clear(role)
        log.info("The %s is loaded", role)
        return True
