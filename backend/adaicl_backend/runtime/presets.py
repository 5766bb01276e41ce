"""Choose a preset for a user who has named no model: by the GPU, and by the texts' language."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

from adaicl_backend.settings import Settings
from adaicl_backend.storage.store import Store
from adaicl_core.text.language import are_foreign
from adaicl_core.types import Item

if TYPE_CHECKING:
    from adaicl_core.models.device import Device

log = logging.getLogger(__name__)

_LEAST_FREE_BYTES = 6 * 10**9  # the weights take 2 GB, and batches and tuning the rest
_MARKER = "large-preset"  # an empty file in the data folder
_NAMING = {"preset", "model", "embedder"}


def for_other_languages(settings: Settings) -> Settings | None:
    """The settings for texts that are not in English, if they differ. Ask before `configured`."""
    if settings.model_fields_set & _NAMING:
        return None
    other = settings.model_copy()
    other.use_preset("multilingual")
    return other


def for_texts(settings: Settings, items: Iterable[Item]) -> Settings:
    other = for_other_languages(settings)
    return other if other and are_foreign(items) else settings


def settle_preset(settings: Settings, device: "Device") -> None:
    """Switch `settings` to the large preset where it is the default. A named model rules it out."""
    if settings.model_fields_set & _NAMING:
        return
    marker = settings.data_dir / _MARKER
    if not marker.exists():
        has_room = device.kind == "cuda" and device.free_bytes() >= _LEAST_FREE_BYTES
        if not (has_room and Store(settings.data_dir).is_empty()):
            return
        marker.touch()
        log.warning(
            "This GPU has room for the large models, so they are used from now on. "
            "Set ADAICL_PRESET=english for the smaller ones."
        )
    settings.use_preset("large")
