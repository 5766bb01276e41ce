"""What every project in the process shares."""

import copy
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from filelock import BaseFileLock

from adaicl_backend.runtime import presets, sizes
from adaicl_backend.runtime.models import Models
from adaicl_backend.runtime.right_of_way import RightOfWay
from adaicl_backend.runtime.scheduler import Scheduler
from adaicl_backend.settings import Preset, Settings
from adaicl_backend.storage.journal import Journal
from adaicl_backend.storage.store import Store
from adaicl_backend.studio.client import Studio
from adaicl_core.types import Item


@dataclass(eq=False)
class Services:
    """The settings, Label Studio, the store and the models.

    Each preset in use has one, and they share all but the settings and the models.
    """

    settings: Settings
    studio: Studio
    store: Store
    models: Models
    claim: BaseFileLock | None = None  # on the store, in a server
    right_of_way: RightOfWay = field(default_factory=RightOfWay)
    make_models: Callable[[Settings], Models] | None = None  # None if there is but one preset

    def __post_init__(self) -> None:
        self.scheduler = Scheduler(self.right_of_way)
        self._by_preset, self._lock = {self.settings.preset: self}, threading.Lock()
        self._first_models = self.models

    @property
    def larger_presets(self) -> tuple[Preset, ...]:
        return presets.larger_presets(self.settings) if self.make_models else ()

    def with_preset(self, preset: Preset) -> "Services":
        """Its models load once a project uses them."""
        with self._lock:
            if preset not in self._by_preset:
                assert self.make_models
                other = copy.copy(self)
                other.settings = presets.with_preset(self.settings, preset)
                other.models = self.make_models(other.settings)
                other.models.is_optional = preset in self.larger_presets
                self._first_models.also_load(other.models)
                self._by_preset[preset] = other
            return self._by_preset[preset]

    def for_texts(self, items: Iterable[Item]) -> "Services":
        """With the models that a project of these texts starts with."""
        if not self.make_models:
            return self
        return self.with_preset(presets.for_texts(self.settings, items).preset)

    def for_project(self, journal: Journal) -> "Services":
        """With the larger models that served the project last, if they can serve here at once."""
        preset = presets.for_project(self.settings, journal).preset
        if preset not in self.larger_presets:
            return self
        is_here = not (sizes.bytes_to_download(preset) or self.lack_of_room(preset))
        return self.with_preset(preset) if is_here else self

    def lack_of_room(self, preset: Preset) -> str | None:
        if preset in self._by_preset:  # it has taken its room
            return None
        return sizes.lack_of_room(preset, sizes.room_here(self.settings))

    def larger_for_card(self) -> Preset | None:
        """The default on an NVIDIA card. Projects share one, since each would take most of it."""
        room = sizes.room_here(self.settings)
        if room.card is None:
            return None
        held = (one for one in reversed(self.larger_presets) if one in self._by_preset)
        return next(held, None) or sizes.largest_for_card(self.settings, room)

    def model_failures(self) -> list[str]:
        """Of the models that no others stand in for."""
        every = (one.models for one in self._by_preset.copy().values())
        return [message for one in every if not one.is_optional for message in one.failures()]
