"""The method: read texts with frozen models, blend in a few labels, pick the next text."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adaicl_core.classifier import AdaICLClassifier
    from adaicl_core.labeller import Labeller
    from adaicl_core.types import Prediction

__all__ = ["AdaICLClassifier", "Labeller", "Prediction"]

# onnxruntime would report its use to its makers. Other libraries may import it before we do.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    """On demand, so that the scorer in `models` needs only torch and transformers."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"AdaICLClassifier": "classifier", "Labeller": "labeller", "Prediction": "types"}[name]
    return getattr(import_module(f"adaicl_core.{module}"), name)
