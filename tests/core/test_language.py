import pytest
import transformers

from adaicl_core import labeller
from adaicl_core.models import DEFAULT_EMBEDDER, DEFAULT_MODEL, MULTILINGUAL_MODEL
from adaicl_core.models.legibility import garbled_share
from adaicl_core.text.language import are_foreign
from tests.e2e.driver import SMALL_MODEL
from tests.fakes import FakeEmbedder, FakeModel

GERMAN = ["Wo bleibt mein Paket?", "Der Akku lädt nicht mehr", "Bitte schicken Sie die Rechnung"]
SPANISH = ["No puedo entrar", "Me han cobrado dos veces", "La tapa no cierra bien"]
ENGLISH = {
    "code": ["TODO: fix NPE in getFooBar()", "// XXX hack, see #4711", "FIXME i18n"],
    "tweets": ["omg soooo tired lol #monday", "@user ikr 😂😂", "gonna b late, c u l8r"],
    "science": ["Escherichia coli in vitro assays (n = 12)", "Bonferroni post hoc p < 0.05"],
    "no language": ["4711-0815", "", "!!!"],
    "a few others among them": ["Where is my parcel?", "The lid broke.", GERMAN[0]],
}


@pytest.mark.parametrize("texts", [GERMAN, SPANISH, ["我的包裹在哪里"], *ENGLISH.values(), []])
def test_other_languages_are_told_from_any_kind_of_english(texts):
    assert are_foreign((text,) for text in texts) == (texts not in [*ENGLISH.values(), []])


@pytest.mark.parametrize("name", [DEFAULT_EMBEDDER, SMALL_MODEL])
def test_an_english_model_knows_that_it_has_no_german_or_spanish(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    assert {garbled_share(tokenizer, text) for text in GERMAN + SPANISH} == {1}
    assert garbled_share(tokenizer, "Where is my parcel?") == 0


def test_a_model_of_another_language_is_not_taken_for_an_english_one():
    words = ["[UNK]", "wo", "bleibt", "mein", "paket", "thorough", "##ly"]
    tokenizer = transformers.BertTokenizer(vocab={word: at for at, word in enumerate(words)})
    assert garbled_share(tokenizer, GERMAN[0]) == 0


@pytest.mark.parametrize(
    ("texts", "named", "chosen"),
    [
        (GERMAN, None, MULTILINGUAL_MODEL),
        (GERMAN, "own", "own"),
        (ENGLISH["code"], None, DEFAULT_MODEL),
    ],
)
def test_a_labeller_chooses_its_models_by_the_language(monkeypatch, texts, named, chosen):
    def models(embedder, model, precision):
        asked.append(model)
        return FakeEmbedder(), FakeModel(), "float32"

    asked = []
    monkeypatch.setattr(labeller, "_models", models)
    labeller.Labeller(texts, ["food", "sport"], model=named)
    assert asked == [chosen]
