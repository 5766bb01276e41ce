"""Make a loaded transformers model ready to run on its device."""

from typing import Any

from adaicl_core.models import t5
from adaicl_core.models.checkpoints import add_checkpoints
from adaicl_core.models.device import Device
from adaicl_core.models.linear import speed_up_linear_layers


def sped_up(model: Any, device: Device) -> Any:
    if device.kind == "cpu" and model.config.model_type in ("t5", "mt5"):
        t5.tune_for_cpu(model, device)
    speed_up_linear_layers(model, device)
    add_checkpoints(model)
    return model.eval()
