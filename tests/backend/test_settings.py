import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.settings import load_settings


@pytest.mark.parametrize(
    ("params", "examples"), [(None, 2), ("", 2), ('{"examples": 3}', 3), ({"examples": 0}, 0)]
)
def test_extra_params_override_the_environment(monkeypatch, params, examples):
    monkeypatch.setenv("ADAICL_EXAMPLES", "2")
    assert load_settings().for_project(params).examples == examples


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ("{examples}", "not valid JSON"),
        ("[1]", "must be a JSON object"),
        ({"model": "other"}, "Extra param model"),
        ({"strategy": "best"}, "choose one of"),
        ({"reserve": 1}, "Extra param reserve"),
    ],
)
def test_bad_extra_params_are_named(params, cause):
    with pytest.raises(AdaICLError, match=cause):
        load_settings().for_project(params)


@pytest.mark.parametrize("variable", ["LABEL_STUDIO_URL", "ADAICL_STRATEGY", "LOG_LEVEL"])
def test_a_bad_variable_is_named(monkeypatch, variable):
    monkeypatch.setenv(variable, "localhost:8080")
    with pytest.raises(AdaICLError, match=f"^{variable}: "):
        load_settings()


def test_a_preset_names_the_models_that_are_not_named_outright(monkeypatch):
    monkeypatch.setenv("ADAICL_PRESET", "Multilingual")
    monkeypatch.setenv("ADAICL_ENCODER", "mine")
    settings = load_settings()
    assert ("multilingual" in settings.embedder, settings.encoder) == (True, "mine")
    monkeypatch.setenv("ADAICL_PRESET", "klingon")
    with pytest.raises(AdaICLError, match=r"ADAICL_PRESET: .*multilingual"):
        load_settings()


@pytest.mark.parametrize(
    ("user", "password"), [("team", ""), ("", "pw"), ("a:b", "pw"), ("a", "é")]
)
def test_a_password_that_could_not_work_is_refused(monkeypatch, user, password):
    monkeypatch.setenv("BASIC_AUTH_USER", user)
    monkeypatch.setenv("BASIC_AUTH_PASS", password)
    with pytest.raises(AdaICLError, match="BASIC_AUTH_USER"):
        load_settings()
