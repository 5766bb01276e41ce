"""Choose where the models run, and in which precision."""

from dataclasses import dataclass
from pathlib import Path

import torch


@dataclass(frozen=True)
class Device:
    kind: str
    dtype: torch.dtype

    def __str__(self) -> str:
        return f"{self.kind} in {str(self.dtype).removeprefix('torch.')}"

    def check(self) -> None:
        """Raise RuntimeError if it cannot multiply, as with a torch built for another GPU."""
        square = torch.ones((8, 8), device=self.kind, dtype=self.dtype)
        (square @ square).cpu()


def best_device() -> Device:
    """CUDA, then MPS, then the CPU; in bfloat16 only where the hardware computes in it.

    Emulated bfloat16 is several times slower than float32, and float16 overflows in T5.
    """
    if torch.cuda.is_available():
        kind, native = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    elif torch.backends.mps.is_available():
        kind, native = "mps", torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        has = torch.cpu.get_capabilities()
        kind, native = "cpu", bool(has.get("avx512_bf16") or has.get("amx_bf16"))
    return Device(kind, torch.bfloat16 if native else torch.float32)


def model_identity(name: str, device: Device) -> str:
    """Name a model's outputs. A folder can be overwritten, so the time of its files counts."""
    written = max((file.stat().st_mtime_ns for file in Path(name).glob("*")), default=0)
    return f"{name}|{written}|{device.dtype}"
