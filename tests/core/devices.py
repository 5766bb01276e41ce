"""The devices that the models' tests run on."""

import pytest
import torch

from adaicl_core.models.device import Device

CPU = Device("cpu", torch.float32)
INT8 = Device("cpu", torch.float32, int8=True)
needs_avx2 = pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="int8 needs AVX2")
