"""Save a classifier as a standard transformers folder, and load it back."""

from collections.abc import Sequence
from pathlib import Path

from adaicl_core.tuning.backbone import Backbone
from adaicl_core.tuning.card import card
from adaicl_core.tuning.classifier import Classifier, HeadClassifier, PromptClassifier
from adaicl_core.tuning.demonstrations import Demonstrations, Embed
from adaicl_core.tuning.manifest import FILE, Manifest, fingerprint
from adaicl_core.tuning.options import MethodName
from adaicl_core.types import Example


def save(
    folder: Path,
    classifier: Classifier,
    method: MethodName,
    seen: Sequence[Example],
    embedder: str,
) -> None:
    """`seen` are the examples that it was trained or chosen on."""
    goal, base = classifier.goal, classifier.backbone.name
    manifest = Manifest(
        method=method,
        base_model=Path(base).name if Path(base).is_dir() else base,
        fields=len(seen[0].item),
        labels=list(goal.names),
        options=list(goal.options),
        scale=goal.scale,
        template=None,
        label_words={},
        label_tokens=[],
        trained_on=[],
    )
    if method not in ("zero-shot", "in-context"):
        earlier = Manifest.of(Path(base))
        marks = {fingerprint(item) for item, _ in seen}
        manifest.trained_on = sorted(marks.union(earlier.trained_on if earlier else ()))
    if isinstance(classifier, PromptClassifier):
        manifest.template = classifier.cloze.template
        manifest.label_words = dict(zip(goal.names, classifier.cloze.words, strict=True))
        manifest.label_tokens = list(map(list, classifier.word_tokens))
        if shown := classifier.demonstrations:
            manifest.demonstrations, manifest.draws = list(map(list, shown.classes)), shown.draws
            manifest.embedder = embedder if shown.by_similarity else None
    classifier.model.save_pretrained(folder)
    classifier.backbone.tokenizer.save_pretrained(folder)
    (folder / FILE).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    (folder / "README.md").write_text(card(manifest), encoding="utf-8")


def load(folder: Path, manifest: Manifest, embed: Embed | None = None) -> Classifier:
    """`embed` is the manifest's embedder, if it has one."""
    backbone = Backbone(str(folder))
    if not manifest.cloze:
        return HeadClassifier(backbone, manifest.goal)
    classes, embed = manifest.demonstrations, embed if manifest.embedder else None
    shown = Demonstrations(classes, embed, manifest.draws) if classes else None
    return PromptClassifier(backbone, manifest.goal, manifest.cloze, shown)
