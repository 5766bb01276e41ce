"""Language models and embedders, behind two small Protocols."""

from adaicl_core.models.protocols import Embedder, LanguageModel

DEFAULT_MODEL, DEFAULT_EMBEDDER = "google/flan-t5-base", "sentence-transformers/all-MiniLM-L6-v2"

__all__ = ["DEFAULT_EMBEDDER", "DEFAULT_MODEL", "Embedder", "LanguageModel"]
