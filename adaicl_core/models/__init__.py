"""Language models, embedders and encoders, behind small Protocols."""

from adaicl_core.models.protocols import Embedder, Encoder, LanguageModel, Model, Role

DEFAULT_MODEL, DEFAULT_EMBEDDER = "google/flan-t5-base", "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "FacebookAI/xlm-roberta-base"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_ENCODER = "FacebookAI/roberta-base"

__all__ = [
    "DEFAULT_EMBEDDER",
    "DEFAULT_ENCODER",
    "DEFAULT_MODEL",
    "MULTILINGUAL_EMBEDDER",
    "MULTILINGUAL_MODEL",
    "Embedder",
    "Encoder",
    "LanguageModel",
    "Model",
    "Role",
]
