"""Choose where the models run, and in which precision."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import torch

from adaicl_core.models.protocols import Precision


@dataclass(frozen=True)
class Device:
    kind: str
    dtype: torch.dtype
    int8: bool = False  # the language model's linear layers; all else stays in `dtype`

    def __str__(self) -> str:
        return f"{self.kind} in {self.precision}"

    @property
    def precision(self) -> Precision:
        return "int8" if self.int8 else cast(Precision, str(self.dtype).removeprefix("torch."))

    def without_int8(self) -> "Device":
        return replace(self, int8=False)

    def check(self) -> None:
        """Raise RuntimeError if it cannot multiply, as with a torch built for another GPU."""
        square = torch.ones((8, 8), device=self.kind, dtype=self.dtype)
        (square @ square).cpu()

    def free_bytes(self) -> int:
        """Of a GPU."""
        if self.kind == "mps":
            return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
        return torch.cuda.mem_get_info()[0]


def best_device(precision: Precision = "auto") -> Device:
    """CUDA, then MPS, then the CPU; by default in the fastest precision that it computes in.

    Emulated bfloat16 is several times slower than float32, and AVX-512's is a third slower than
    int8. Only x86 has the int8 kernels.
    """
    has, fastest = torch.cpu.get_capabilities(), "float32"
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        kind, fastest = "cuda", "bfloat16" if native else "float16"
    elif torch.backends.mps.is_available():
        native = torch.backends.mps.is_macos_or_newer(14, 0)
        kind, fastest = "mps", "bfloat16" if native else "float32"
    elif has.get("amx_bf16"):
        kind, fastest = "cpu", "bfloat16"
    else:
        kind, fastest = "cpu", "int8" if has.get("avx2") else "float32"
    chosen = fastest if precision == "auto" else precision
    if chosen != "int8":
        return Device(kind, getattr(torch, chosen))
    if kind != "cpu" or not has.get("avx2"):
        raise ValueError("int8 needs an x86 processor with AVX2, and no GPU in use")
    return Device(kind, torch.float32, int8=True)


def model_identity(name: str, device: Device) -> str:
    """Name a model's outputs. A folder can be overwritten, so the time of its files counts."""
    written = max((file.stat().st_mtime_ns for file in Path(name).glob("*")), default=0)
    return f"{name}|{written}|{'int8' if device.int8 else device.dtype}"
