"""The type of a JSON object."""

from dataclasses import is_dataclass
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]


def as_json(value: Any) -> Any:
    """With dataclasses and named tuples as objects."""
    if is_dataclass(value) or hasattr(value, "_asdict"):
        value = value._asdict() if hasattr(value, "_asdict") else vars(value)
    if isinstance(value, dict):
        return {key: as_json(one) for key, one in value.items()}
    return list(map(as_json, value)) if isinstance(value, list | tuple) else value
