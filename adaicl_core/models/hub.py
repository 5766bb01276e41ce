"""How every model is loaded: its weights from safetensors, and none of its own code."""

from typing import Any

NO_CODE: dict[str, Any] = {"trust_remote_code": False}
NO_PICKLES: dict[str, Any] = NO_CODE | {"use_safetensors": True}


class UnusableModelError(ValueError):
    """The model was found, but would not give right answers. The message says why."""
