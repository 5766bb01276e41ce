"""LM-BFF's parts, with a real small masked model where one is needed."""

import subprocess
import sys
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.special import log_softmax

from adaicl_core.finetune import Cloze, Objective, SearchWidths, Split, TuningError, splits
from adaicl_core.finetune.backbone import Backbone
from adaicl_core.finetune.demonstrations import Demonstrations
from adaicl_core.finetune.lmbff import folder
from adaicl_core.finetune.lmbff.card import loading_lines
from adaicl_core.finetune.lmbff.context import TuningContext
from adaicl_core.finetune.lmbff.label_words import best_combinations
from adaicl_core.finetune.lmbff.methods import METHODS
from adaicl_core.finetune.lmbff.temperature import temperature_of
from adaicl_core.finetune.lmbff.templates import TemplateWriter
from adaicl_core.finetune.manifest import TunedManifest
from adaicl_core.finetune.objective import ENDS, Ends
from adaicl_core.finetune.slow_learner import SlowLearner
from adaicl_core.finetune.training import merit
from adaicl_core.learning.learner import Learner
from adaicl_core.learning.pool import Pool
from adaicl_core.models.checkpoints import at_checkpoints
from adaicl_core.questions import Label, MultiChoice, SingleChoice
from adaicl_core.selection import DEFAULT_STRATEGY, STRATEGIES
from adaicl_core.sources.tuned_folder import MEMORISED
from adaicl_core.types import Example, Scores
from tests.e2e.driver import SMALL_ENCODER, SMALL_MODEL
from tests.fakes import TASK, reading_of, texts, topic_of, vector

MOOD = SingleChoice((Label("negative"), Label("positive")))
GOAL, STARS = Objective.of(MOOD, [0, 1]), Objective(ENDS, scale=Ends(1, 3, 5))
WORDS = (("awful", "dull", "boring", "bad"), ("superb", "lovely", "fun", "good"))
REVIEWS = [Example((f"The film is {w}.",), label) for label in (0, 1) for w in WORDS[label]]
SPLIT = Split(REVIEWS[::2], REVIEWS[1::2])


def embed(items):
    return np.stack([vector(item[0], "embedding") for item in items])


@pytest.fixture(scope="module")
def context():
    cloze = Cloze.of(GOAL, 1, None, {"negative": "terrible", "positive": "great"})
    return TuningContext(Backbone(SMALL_ENCODER), GOAL, cloze, MOOD.score, embed, draws=2, steps=2)


@pytest.mark.parametrize("right", [70, 90])
def test_the_temperature_brings_confidence_down_to_the_held_out_accuracy(right):
    sure = SimpleNamespace(objective=GOAL, log_probs=lambda items: np.log([[0.999, 0.001]] * 100))
    held_out = [Example((str(at),), int(at >= right)) for at in range(100)]
    for method, split in (("prompt", Split(REVIEWS, held_out)), ("zero-shot", Split(held_out, []))):
        temperature = temperature_of(sure, method, split)
        assert 1 / (1 + 999 ** (-1 / temperature)) == pytest.approx(right / 100, abs=0.08)
    assert temperature_of(sure, "prompt", Split(held_out, [])) > 1


def test_a_split_has_k_a_class_twice_over_and_no_text_in_both():
    examples = [Example((text,), topic_of(text)) for text in texts(30) * 2]
    objective = Objective.of(TASK, [0, 1, 2])
    train, dev = splits.few_shot(objective, examples, 4, seed=0)
    assert [[label for _, label in part] for part in (train, dev)] == [sorted([0, 1, 2] * 4)] * 2
    assert not set(train) & set(dev)
    assert splits.few_shot(objective, examples, 4, seed=1).train != train
    with pytest.raises(TuningError, match=r"needs 12 different texts .* 'sport' has 10"):
        splits.few_shot(objective, examples, 6, seed=0)


def test_numbers_are_drawn_from_each_side_of_the_median_and_shared_between_two_words():
    examples = [Example((str(number),), 1 + number / 10) for number in range(41)]
    train, _ = splits.few_shot(STARS, examples, 5, seed=0)
    assert [value > 3 for _, value in train] == [False] * 5 + [True] * 5
    assert STARS.shares(4) == [0.25, 0.75]
    assert STARS.guess(np.array([0.25, 0.75])).label == 4


def test_other_kinds_of_task_are_refused():
    with pytest.raises(TuningError, match="one choice among fixed labels"):
        Objective.of(MultiChoice(MOOD.options), [(0,)])


@pytest.mark.parametrize(
    ("template", "fields", "cause"),
    [
        ("{text} It was good.", 1, "has no mask"),
        ("{text} {mask} {mask}", 1, "has 2 masks"),
        ("{review} {mask}", 1, "{review} is not one of"),
        ("{text.__class__} {mask}", 1, "is not one of"),
        ("{text} {mask}", 2, "leaves out {text2}"),
        ("{text} {mask} }", 1, "stray brace"),
    ],
)
def test_a_bad_template_is_named(template, fields, cause):
    with pytest.raises(TuningError) as raised:
        Cloze.of(GOAL, fields, template, {})
    assert cause in str(raised.value)


@pytest.mark.parametrize("text", ["a [MASK] {mask} {text}", "long " * 5000], ids=["masks", "long"])
def test_whatever_the_text_there_is_one_blank(context, text):
    row = context.prompted().row((text,), np.random.default_rng(0))
    mask = context.backbone.tokenizer.mask_token_id
    assert [at for at, token in enumerate(row.tokens) if token == mask] == [row.blank]
    assert len(row) <= context.backbone.room + 2


def test_names_of_several_tokens_serve_as_words_unless_they_are_the_same(context):
    spelled = context.prompted(replace(context.cloze, words=("very bad", "very good")))
    assert spelled.log_probs([("I loved it.",), ("I hated it.",)])[:, 1].argmax() == 0
    with pytest.raises(TuningError, match="are the same"):
        context.prompted(replace(context.cloze, words=("Good", "good")))


@pytest.mark.parametrize("name", [SMALL_MODEL, "sentence-transformers/all-MiniLM-L6-v2"])
def test_a_model_that_fills_no_blank_is_refused(name):
    with pytest.raises(TuningError, match="not a masked language model"):
        Backbone(name).masked()


def test_a_demonstration_is_of_the_most_similar_half_and_never_the_item_itself():
    own, rng = [(text,) for text in texts(12) if "food" not in text], np.random.default_rng(0)
    shown = Demonstrations([own[:7], own[:1]], embed, draws=1)
    drawn = [shown.draw(own[0], rng) for _ in range(40)]
    assert {item for ((_, item),) in drawn} == {item for item in own[1:7] if "sport" in item[0]}


def test_the_pruned_words_are_the_most_accurate_of_all_combinations():
    log_probs = log_softmax(np.random.default_rng(0).normal(size=(20, 9)), axis=1)
    classes, tops = np.arange(20) % 2, [np.arange(6), np.arange(3, 9)]

    def accuracy(words):
        return np.mean(log_probs[:, words].argmax(axis=1) == classes)

    every = [list(words) for words in product(*tops) if len(set(words)) == 2]
    found = best_combinations(log_probs, classes, tops, kept=6)
    assert list(map(accuracy, found)) == sorted(map(accuracy, every), reverse=True)[:6]


@pytest.mark.parametrize("objective", [GOAL, STARS], ids=["classes", "numbers"])
def test_a_few_steps_lower_the_loss(context, objective):
    context = replace(context, objective=objective, steps=6, metric=lambda *_: 0)
    train = [
        Example(item, 4 - 2 * label if objective.scale else 1 - label) for item, label in REVIEWS
    ]
    before = merit(context.prompted(), train, context.metric)
    assert merit(METHODS["prompt"](context, Split(train, [])), train, context.metric) > before


def test_the_search_keeps_the_candidate_that_is_best_on_dev(context):
    tried, search = (
        {},
        SearchWidths("google-t5/t5-small", beam=2, templates=1, top_k=5, word_sets=1),
    )
    found = METHODS["auto"](
        replace(context, search=search, steps=1, report=tried.__setitem__), SPLIT
    )
    templates, words = (
        set(part) for part in zip(*((c.template, c.words) for c in tried), strict=True)
    )
    assert (len(templates), len(words)) == (2, 2)
    assert found.cloze == max(tried, key=tried.get)


def test_the_search_tunes_the_templates_that_do_best_untuned(context, monkeypatch):
    written = ["{text} Bus number {mask} leaves at six.", "{text} It is {mask}."]
    monkeypatch.setattr(TemplateWriter, "propose", lambda *_: written)
    tried, search = {}, SearchWidths("google-t5/t5-small", templates=1, word_sets=0)
    METHODS["auto"](replace(context, search=search, steps=1, report=tried.__setitem__), SPLIT)
    assert [cloze.template for cloze in tried] == [context.cloze.template, written[1]]


def test_a_generator_that_fills_no_span_is_named(context):
    with pytest.raises(TuningError, match="wrote no template"):
        METHODS["auto"](
            replace(context, search=SearchWidths(SMALL_MODEL, beam=2, templates=1)), SPLIT
        )


@pytest.mark.parametrize("method", ["in-context", "head", "prompt", "prompt-demo"])
def test_a_saved_folder_predicts_the_same(context, method, tmp_path):
    tuned, asked = METHODS[method](context, SPLIT), [("A fine film.",)]
    folder.save(tmp_path, tuned, method, SPLIT.train, "an embedder")
    manifest, expected = TunedManifest.of(tmp_path), tuned.log_probs(asked)
    assert folder.load(tmp_path, manifest, embed).log_probs(asked) == pytest.approx(
        expected, abs=1e-4
    )
    assert manifest.has_seen(SPLIT.train[0].item) == (method != "in-context")
    assert {path.suffix for path in tmp_path.iterdir()} <= {".json", ".md", ".safetensors", ".txt"}
    if manifest.demonstrations:
        return
    lines = loading_lines(bool(manifest.template), fields=1)
    assert lines in (tmp_path / "README.md").read_text()
    printed = subprocess.check_output([sys.executable, "-c", lines], cwd=tmp_path, text=True)
    assert f"{np.exp(expected).max():.8f}"[:5] in printed


def test_the_blend_does_not_trust_a_model_for_the_labels_that_it_was_tuned_on():
    """The model is sure of everything, and right only about what it was tuned on."""
    items = [(text,) for text in texts(90)]

    def accuracy(is_declared, labels):
        readings = {}
        for number, item in enumerate(items):
            is_tuned_on = number < 12
            answer = topic_of(item[0]) if is_tuned_on else number // 3 % 3
            scores = Scores(log_softmax(9.0 * (np.arange(3) == answer)), vector(item[0], "hidden"))
            readings[item] = reading_of(vector(item[0], "e"), scores)
            if is_tuned_on and is_declared:
                readings[item].arrays[MEMORISED] = np.ones(1)
        names = np.stack([vector(str(number), "name") for number in range(3)])
        learner = Learner(Pool(TASK, readings, names), STRATEGIES[DEFAULT_STRATEGY])
        for item in items[:labels]:
            learner.teach(item, readings[item], topic_of(item[0]))
        guesses = learner.guess({item: readings[item] for item in items[18:]})
        return TASK.score([g.label for g in guesses], [topic_of(i[0]) for i in items[18:]])

    # Undeclared, its own labels win it a trust that it does not deserve.
    assert accuracy(False, labels=12) < 0.8 < 0.9 < accuracy(True, labels=12)
    assert accuracy(True, labels=18) > 0.9


def test_the_slow_learner_fits_its_labels_can_pause_and_comes_back_from_its_weights():
    task = SingleChoice((Label("1"), Label("2")))  # names that tell the untrained model nothing
    (items, labels), pauses = zip(*REVIEWS, strict=True), []
    model = SlowLearner(SMALL_ENCODER, task)
    with at_checkpoints(lambda: pauses.append(torch.is_grad_enabled())):
        model.train(dict(REVIEWS), seed=0)
    found, fresh = model.log_probs(items), SlowLearner(SMALL_ENCODER, task)
    assert found.argmax(axis=1).tolist() == list(labels)
    assert pauses.count(False) > 4 * 3  # in the backward pass of each step and trained layer
    fresh.model.load_state_dict(model.weights(), strict=False)
    assert fresh.log_probs(items) == pytest.approx(found, abs=1e-5)
