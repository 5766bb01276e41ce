"""Choose a preset for a user who has named no model: by the texts' language, and by the project."""

from collections.abc import Iterable

from adaicl_backend.settings import PRESETS, Preset, Settings
from adaicl_backend.storage.journal import Journal
from adaicl_core.text.language import are_foreign
from adaicl_core.types import Item

# What can take the place of each preset, the smallest first.
LARGER: dict[str, tuple[Preset, ...]] = {
    "english": ("large", "xl", "xxl"),
    "multilingual": ("multilingual-large",),
}
SERVING = "serving preset"  # a project's note: the preset that took over last
_MARKER = "large-preset"  # a file that earlier releases left in a data folder on a GPU
_NAMING = {"preset", "model", "embedder"}


def names_models(settings: Settings) -> bool:
    return bool(settings.model_fields_set & _NAMING)


def with_preset(settings: Settings, preset: Preset) -> Settings:
    """A copy, in which the preset's models do not count as named by the user."""
    named = settings.model_fields_set
    models = {role: name for role, name in PRESETS[preset].items() if role not in named}
    return Settings.model_construct(set(named), **dict(settings) | models | {"preset": preset})


def for_texts(settings: Settings, items: Iterable[Item] = ()) -> Settings:
    """With the models that a project of these texts starts with."""
    if names_models(settings):
        return settings
    if are_foreign(items):
        return with_preset(settings, "multilingual")
    return with_preset(settings, "large") if (settings.data_dir / _MARKER).exists() else settings


def larger_presets(settings: Settings) -> tuple[Preset, ...]:
    return () if names_models(settings) else LARGER.get(settings.preset, ())


def for_project(settings: Settings, journal: Journal) -> Settings:
    """With the models that serve a project now. `settings` are those for its texts."""
    serving = journal.note(SERVING)
    return with_preset(settings, serving) if serving in larger_presets(settings) else settings
