"""Which sources read for a question. A new source is named here, and nowhere else."""

from pathlib import Path

from adaicl_core.finetune.manifest import TunedManifest
from adaicl_core.models import Role
from adaicl_core.models.model_set import ModelSet
from adaicl_core.questions import Spans
from adaicl_core.sources.embedder import EmbedderSource, PassageSource
from adaicl_core.sources.encoder import EncoderSource
from adaicl_core.sources.language_model import LanguageModelSource
from adaicl_core.sources.prompter import Prompter
from adaicl_core.sources.source import Source
from adaicl_core.sources.tuned_folder import TunedFolderSource


def sources_for(prompter: Prompter, models: ModelSet) -> list[Source]:
    question, embedder = prompter.question, models.use(Role.EMBEDDER)
    sources: list[Source] = [EmbedderSource(question, embedder)]
    if isinstance(question, Spans):
        sources.append(EncoderSource(question, models.use(Role.ENCODER)))
    elif question.has_first_prompt:
        model = models.use(Role.LANGUAGE_MODEL)
        manifest = TunedManifest.of(Path(model.name))
        if manifest and manifest.suits(question):
            sources.append(TunedFolderSource(question, model, manifest))
        else:
            sources.append(LanguageModelSource(prompter))
        if question.reads_passages:
            sources.append(PassageSource(question, embedder))
    return sources
