"""Prompt-based fine-tuning with a template and label words that are searched for.

Words come first, for the starting template: T5 writes better around "great" than around a label's
name. Both are pruned by zero-shot accuracy; the rest are fine-tuned and judged on dev. The starting
prompt is one of them.
"""

from collections.abc import Sequence
from dataclasses import replace

from adaicl_core.finetune.classifier import PromptClassifier, TextClassifier
from adaicl_core.finetune.cloze import Cloze
from adaicl_core.finetune.lmbff.context import TuningContext
from adaicl_core.finetune.lmbff.label_words import propose_words
from adaicl_core.finetune.lmbff.methods.prompt import prompt
from adaicl_core.finetune.lmbff.templates import TemplateWriter
from adaicl_core.finetune.objective import TuningError
from adaicl_core.finetune.splits import Split, for_search
from adaicl_core.finetune.training import Merit, merit


def auto(context: TuningContext, split: Split) -> TextClassifier:
    small = for_search(context.objective, split, context.shots, context.seed)
    search = context.search
    contest = _Contest(context, small)
    words = []
    if search.word_sets:
        words = propose_words(context.prompted(), small.train, search.top_k, search.word_sets)
    contest.enter([context.cloze, *(replace(context.cloze, words=one) for one in words)])
    if search.templates:
        leader = contest.best.cloze
        found = _templates(replace(context, cloze=leader), small)
        contest.enter([replace(leader, template=one) for one in found])
    return contest.best if split.dev else prompt(replace(context, cloze=contest.best.cloze), split)


def _templates(context: TuningContext, split: Split) -> list[str]:
    search, cloze = context.search, context.cloze
    solved = [(item, cloze.words[context.objective.class_of(label)]) for item, label in split.train]
    writer = TemplateWriter(search.generator, context.backbone.device.kind)
    found = writer.propose(solved, max(search.beam, search.templates), context.progress)
    if not found:
        raise TuningError(f"'{search.generator}' wrote no template. Name a T5 that fills spans")
    # Dev is too small to expose a template that suits the model badly; the untuned model does.
    untuned = context.backbone.masked()

    def zero_shot(template: str) -> Merit:
        prompted = replace(cloze, template=template)
        classifier = PromptClassifier(context.backbone, context.objective, prompted, model=untuned)
        return merit(classifier, split.train, context.metric)

    others = (template for template in found if template != cloze.template)
    return sorted(others, key=zero_shot, reverse=True)[: search.templates]


class _Contest:
    """Tunes each candidate prompt, and keeps the best so far."""

    best: PromptClassifier

    def __init__(self, context: TuningContext, split: Split) -> None:
        self._context, self._split = context, split
        self._merits: dict[Cloze, Merit] = {}

    def enter(self, candidates: Sequence[Cloze]) -> None:
        new = [cloze for cloze in candidates if cloze not in self._merits]
        for cloze in self._context.progress(new, "Trying prompts"):
            classifier = self._context.prompted(cloze)
            found = self._context.train(classifier, self._split)
            assert found
            self._context.report(cloze, found)
            if all(found > other for other in self._merits.values()):
                self.best = classifier
            self._merits[cloze] = found
