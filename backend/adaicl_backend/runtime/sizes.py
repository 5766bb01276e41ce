"""What each larger preset needs of a machine, and which of them this one has room for."""

import logging
import shutil
from typing import NamedTuple

import psutil

from adaicl_backend.errors import AdaICLError
from adaicl_backend.runtime.models import device_for, quiet_downloads
from adaicl_backend.runtime.presets import larger_presets, with_preset
from adaicl_backend.settings import PRESETS, Preset, Settings
from adaicl_core.models.hub import Pretrained, cache_folder

log = logging.getLogger(__name__)


class Size(NamedTuple):
    """Of a larger model."""

    parameters: float
    slowness: float  # how many times as long as the one that it displaces it takes on a processor


# Of each preset's embedder and language model.
_MPNET = Size(109e6, 6)
SIZES: dict[str, tuple[Size, Size]] = {
    "large": (_MPNET, Size(783e6, 3.5)),
    "xl": (_MPNET, Size(2850e6, 13)),
    "xxl": (_MPNET, Size(11_267e6, 52)),
    "multilingual-large": (Size(278e6, 3.5), Size(1230e6, 4.5)),
}
_BYTES_ON_DISK = 4  # of a parameter
_SPARE_BYTES, _SPARE_CARD_BYTES = 0.5e9, 4e9  # a card also holds large batches, and tuning
_CARD_MARGIN = 1.25  # a model that takes over four fifths of a card is spread beyond it
_FLOAT16_MARGIN = 1.2  # T5 then keeps a fifth of its weights in float32


class Room(NamedTuple):
    """What a machine has free, in bytes."""

    precision: str
    memory: float
    disk: float
    card: float | None = None  # of an NVIDIA card


def room_here(settings: Settings) -> Room:
    device = device_for(settings)
    folder = next(one for one in (cache_folder(), *cache_folder().parents) if one.exists())
    return Room(
        device.precision,
        psutil.virtual_memory().available,
        shutil.disk_usage(folder).free,
        device.free_bytes() if device.kind == "cuda" else None,
    )


def bytes_to_download(preset: Preset) -> int:
    pairs = zip(_files(preset), SIZES[preset], strict=True)
    missing = (size.parameters for files, size in pairs if not files.is_downloaded())
    return round(_BYTES_ON_DISK * sum(missing))


def download(preset: Preset) -> None:
    quiet_downloads()
    for files in (one for one in _files(preset) if not one.is_downloaded()):
        try:
            files.download()
        except Exception as error:  # the libraries raise a dozen kinds
            cause = str(error).strip().partition("\n")[0]
            raise AdaICLError(f"'{files.name}' cannot be downloaded ({cause}).") from error


def lack_of_room(preset: Preset, room: Room) -> str | None:
    """What to tell the user, if the preset does not fit."""
    # In int8, the weights are loaded in float32 first.
    each = {"bfloat16": 2, "float16": 2 * _FLOAT16_MARGIN}.get(room.precision, 4)
    weights = each * sum(size.parameters for size in SIZES[preset])
    missing = bytes_to_download(preset)
    needs = [
        ("on the GPU", _CARD_MARGIN * weights + _SPARE_CARD_BYTES, room.card),
        ("of memory", weights + _SPARE_BYTES, room.memory),  # a card's weights pass through it
        (f"of disk in {cache_folder()}", missing and missing + _SPARE_BYTES, room.disk),
    ]
    for where, needed, free in needs:
        if free is not None and needed > free:
            return f"They need {gigabytes(needed)} {where}, and {gigabytes(free)} is free."
    return None


def largest_for_card(settings: Settings, room: Room) -> Preset | None:
    """The default on an NVIDIA card. `settings` are those for the texts."""
    presets = reversed(larger_presets(settings)) if room.card is not None else ()
    return next((one for one in presets if not lack_of_room(one, room)), None)


def for_card(settings: Settings) -> Settings:
    """For a command that has no project, and so no smaller models to serve meanwhile."""
    if not (preset := largest_for_card(settings, room_here(settings))):
        return settings
    log.warning("This GPU has room for the %s preset. ADAICL_PRESET chooses another.", preset)
    return with_preset(settings, preset)


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def _files(preset: Preset) -> list[Pretrained]:
    return [Pretrained(PRESETS[preset][role]) for role in ("embedder", "model")]
