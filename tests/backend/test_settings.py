from types import SimpleNamespace

import numpy as np
import pytest

from adaicl_backend.errors import AdaICLError
from adaicl_backend.runtime.presets import settle_preset
from adaicl_backend.settings import Settings, load_settings
from adaicl_backend.storage.store import Store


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


def preset_of(folder, kind, gigabytes=24, **chosen):
    settings = Settings(ADAICL_DATA_DIR=folder, **chosen)
    settle_preset(settings, SimpleNamespace(kind=kind, free_bytes=lambda: gigabytes * 10**9))
    return settings.preset, "large" in settings.model


def test_only_a_new_store_with_room_on_a_gpu_gets_the_large_models_and_keeps_them(tmp_path, caplog):
    Store(tmp_path / "used").cache.save_vectors({b"key": np.ones(1)})
    assert preset_of(tmp_path / "used", "cuda") == ("english", False)
    assert preset_of(tmp_path, "cpu") == preset_of(tmp_path, "cuda", 4) == ("english", False)
    assert preset_of(tmp_path, "cuda", model="mine") == ("english", False)
    assert preset_of(tmp_path, "cuda") == preset_of(tmp_path, "cpu") == ("large", True)
    assert caplog.text.count("ADAICL_PRESET=english") == 1
    assert preset_of(tmp_path, "cuda", preset="english") == ("english", False)
