"""Read a labeling config: what to ask the model, and how tasks and answers are written."""

from adaicl_backend.labeling.config import Labeling, parse_config
from adaicl_backend.labeling.tags import UnsupportedConfigError

__all__ = ["Labeling", "UnsupportedConfigError", "parse_config"]
