"""Read a labeling config: what to ask the model, and how tasks and answers are written."""

from adaicl_backend.labeling.config import parse_config
from adaicl_backend.labeling.controls import MisfitError
from adaicl_backend.labeling.form import Form, Labeling
from adaicl_backend.labeling.guidance import Guidance
from adaicl_backend.labeling.tags import UnsupportedConfigError

__all__ = ["Form", "Guidance", "Labeling", "MisfitError", "UnsupportedConfigError", "parse_config"]
