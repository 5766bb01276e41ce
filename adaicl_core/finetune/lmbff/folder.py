"""Save a classifier as a standard transformers folder, and load it back."""

from collections.abc import Sequence
from pathlib import Path

from adaicl_core.finetune.backbone import Backbone
from adaicl_core.finetune.classifier import HeadClassifier, PromptClassifier, TextClassifier
from adaicl_core.finetune.demonstrations import Demonstrations, Embed
from adaicl_core.finetune.lmbff.card import card
from adaicl_core.finetune.manifest import FILE, TunedManifest
from adaicl_core.finetune.options import MethodName
from adaicl_core.text.fingerprint import fingerprint
from adaicl_core.types import Example


def save(
    folder: Path,
    classifier: TextClassifier,
    method: MethodName,
    seen: Sequence[Example],
    embedder: str,
    temperature: float = 1.0,
) -> None:
    """`seen` are the examples that it was trained or chosen on."""
    objective, base = classifier.objective, classifier.backbone.name
    manifest = TunedManifest(
        method=method,
        base_model=Path(base).name if Path(base).is_dir() else base,
        fields=len(seen[0].item),
        labels=list(objective.names),
        options=list(objective.options),
        scale=objective.scale,
        template=None,
        label_words={},
        label_tokens=[],
        trained_on=[],
        temperature=temperature,
    )
    if method not in ("zero-shot", "in-context"):
        earlier = TunedManifest.of(Path(base))
        marks = {fingerprint(item) for item, _ in seen}
        manifest.trained_on = sorted(marks.union(earlier.trained_on if earlier else ()))
    if isinstance(classifier, PromptClassifier):
        manifest.template = classifier.cloze.template
        manifest.label_words = dict(zip(objective.names, classifier.cloze.words, strict=True))
        manifest.label_tokens = list(map(list, classifier.word_tokens))
        if shown := classifier.demonstrations:
            manifest.demonstrations, manifest.draws = list(map(list, shown.classes)), shown.draws
            manifest.embedder = embedder if shown.by_similarity else None
    classifier.model.save_pretrained(folder)
    classifier.backbone.tokenizer.save_pretrained(folder)
    (folder / FILE).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    (folder / "README.md").write_text(card(manifest), encoding="utf-8")


def load(folder: Path, manifest: TunedManifest, embed: Embed | None = None) -> TextClassifier:
    """`embed` is the manifest's embedder, if it has one."""
    backbone = Backbone(str(folder))
    if not manifest.cloze:
        return HeadClassifier(backbone, manifest.objective)
    classes, embed = manifest.demonstrations, embed if manifest.embedder else None
    shown = Demonstrations(classes, embed, manifest.draws) if classes else None
    return PromptClassifier(backbone, manifest.objective, manifest.cloze, shown)
