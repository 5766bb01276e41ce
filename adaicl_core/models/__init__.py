"""Language models and embedders, behind two small Protocols."""

from adaicl_core.models.protocols import Embedder, LanguageModel

__all__ = ["Embedder", "LanguageModel"]
