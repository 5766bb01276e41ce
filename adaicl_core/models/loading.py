"""Load a language model's weights onto a device, or say why they cannot be."""

from typing import Any

import torch

from adaicl_core.models.device import Device
from adaicl_core.models.hub import NO_PICKLES, Pretrained, UnusableModelError

_MOST_OF_A_CARD = 0.8  # the rest is for batches


def load_weights(files: Pretrained, device: Device) -> tuple[Any, bool]:
    """The model, and whether it is a masked one."""
    import transformers  # takes seconds to import

    config = files.load(transformers.AutoConfig.from_pretrained)
    loader = _loader(config)
    if not hasattr(config.get_text_config(decoder=True), "num_attention_heads"):
        raise UnusableModelError(
            "it has no attention layers, and such a model cannot read texts in batches here. "
            "Run it in a model server"
        )
    # Gemma's states overflow float16, which is all that an older card has.
    overflows = device.dtype == torch.float16 and "gemma" in config.model_type
    dtype = torch.float32 if overflows else device.dtype
    quantised = _quantisation(config)
    if quantised and device.kind != "cuda":
        raise UnusableModelError(
            f"it is quantised with {quantised}, which needs an NVIDIA card. Use its "
            "unquantised version, or run it in a model server"
        )
    is_spread = device.kind == "cuda" and (quantised or not _fits(loader, config, dtype, device))
    placed = {"dtype": dtype, "device_map": "auto" if is_spread else None}
    try:
        model, report = files.load(
            loader.from_pretrained, output_loading_info=True, **NO_PICKLES, **placed
        )
    except ImportError as error:
        raise UnusableModelError(f"it needs a package that is not installed ({error})") from error
    if report["missing_keys"]:
        raise UnusableModelError(
            "it has no weights for predicting words, so it is no language model"
        )
    is_masked = loader is transformers.AutoModelForMaskedLM
    return (model if is_spread else model.to(device.kind)), is_masked


def _loader(config: Any) -> Any:
    import transformers

    kind = type(config)
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    if kind in transformers.MODEL_FOR_MASKED_LM_MAPPING:
        return transformers.AutoModelForMaskedLM
    if kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForCausalLM
    if kind in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:  # such as Mistral 3
        return transformers.AutoModelForImageTextToText
    raise UnusableModelError(f"a model of the type '{config.model_type}' does not predict words")


def _quantisation(config: Any) -> str:
    found = getattr(config, "quantization_config", None)
    return str(found.get("quant_method", "bitsandbytes")) if found else ""


def _fits(loader: Any, config: Any, dtype: torch.dtype, device: Device) -> bool:
    """On one card. If not, it is spread over all cards, and then over main memory."""
    with torch.device("meta"):
        size = loader.from_config(config).num_parameters() * dtype.itemsize
    return bool(size <= _MOST_OF_A_CARD * device.free_bytes())
