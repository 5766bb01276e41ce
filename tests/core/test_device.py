import pytest
import torch

from adaicl_core.models.device import best_device, why_card_is_unused


@pytest.mark.parametrize(
    ("has", "expected"),
    [
        ({"cuda", "cuda_bf16", "mps"}, "cuda in bfloat16"),
        ({"cuda", "avx512_bf16"}, "cuda in float16"),
        ({"mps", "mps_bf16"}, "mps in bfloat16"),
        ({"mps"}, "mps in float32"),
        ({"avx2", "avx512_bf16"}, "cpu in int8"),
        ({"avx2", "amx_bf16"}, "cpu in bfloat16"),
        ({"avx2"}, "cpu in int8"),
        ({"neon"}, "cpu in float32"),
    ],
)
def test_the_best_device_and_a_precision_that_it_really_has(monkeypatch, has, expected):
    def cuda_bf16(including_emulation=True):
        return including_emulation or "cuda_bf16" in has

    monkeypatch.setattr(torch.cuda, "is_available", lambda: "cuda" in has)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", cuda_bf16)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: "mps" in has)
    monkeypatch.setattr(torch.backends.mps, "is_macos_or_newer", lambda *_: "mps_bf16" in has)
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: "amx_bf16" in has)
    monkeypatch.setattr(torch.cpu, "_is_avx2_supported", lambda: "avx2" in has)
    assert str(best_device()) == expected


def test_a_named_precision_holds_unless_the_device_lacks_it(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "_is_avx2_supported", bool)
    assert best_device("bfloat16").dtype == torch.bfloat16
    with pytest.raises(ValueError, match="AVX2"):
        best_device("int8")


@pytest.mark.parametrize(
    ("cuda", "reason"), [(None, "without CUDA"), ("13.0", "driver is too old")]
)
def test_a_card_that_is_not_used_is_explained(monkeypatch, cuda, reason):
    def init():
        raise RuntimeError("The NVIDIA driver is too old. Please update it.")

    monkeypatch.setattr(torch.cuda, "is_available", bool)
    monkeypatch.setattr(torch.cuda, "init", init)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("shutil.which", str)
    assert reason in why_card_is_unused()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert why_card_is_unused() is None
