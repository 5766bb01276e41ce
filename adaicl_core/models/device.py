"""Choose where the models run, and in which precision."""

import os
import shutil
from dataclasses import dataclass
from typing import cast

import torch

from adaicl_core.models.protocols import Precision


@dataclass(frozen=True)
class Device:
    """A processor or a GPU, and the precision that models have on it."""

    kind: str
    dtype: torch.dtype
    int8: bool = False  # the language model's linear layers; all else stays in `dtype`

    def __str__(self) -> str:
        return f"{self.kind} in {self.precision}"

    @property
    def precision(self) -> Precision:
        return "int8" if self.int8 else cast(Precision, str(self.dtype).removeprefix("torch."))

    @property
    def uses_amx(self) -> bool:
        return self.kind == "cpu" and self.dtype == torch.bfloat16 and _has_amx()

    def check(self) -> None:
        """Raise RuntimeError if it cannot multiply, as with a torch built for another GPU."""
        square = torch.ones((2, 8, 8), device=self.kind, dtype=self.dtype)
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
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        kind, fastest = "cuda", "bfloat16" if native else "float16"
    elif torch.backends.mps.is_available():
        native = torch.backends.mps.is_macos_or_newer(14, 0)
        kind, fastest = "mps", "bfloat16" if native else "float32"
    elif _has_amx():
        kind, fastest = "cpu", "bfloat16"
    else:
        kind, fastest = "cpu", "int8" if _has_avx2() else "float32"
    chosen = fastest if precision == "auto" else precision
    if chosen != "int8":
        return Device(kind, getattr(torch, chosen))
    if kind != "cpu" or not _has_avx2():
        raise ValueError("int8 needs an x86 processor with AVX2, and no GPU in use")
    return Device(kind, torch.float32, int8=True)


def why_card_is_unused() -> str | None:
    """Why torch does not use this machine's NVIDIA card, if it has one that is not used."""
    if torch.cuda.is_available() or not shutil.which("nvidia-smi"):
        return None
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):  # the user has chosen the processor
        return None
    fix = "Install the build of torch that pytorch.org lists for your driver."
    if not torch.version.cuda:
        return f"torch {torch.__version__} is a build without CUDA. {fix}"
    try:
        torch.cuda.init()  # type: ignore[no-untyped-call]
    except RuntimeError as error:
        cause = str(error).partition(". ")[0]
        return f"torch {torch.__version__} needs CUDA {torch.version.cuda}: {cause}. {fix}"
    return None


# `torch.cpu.get_capabilities` would tell both, but older drivers need a torch that lacks it.
def _has_amx() -> bool:
    return torch.cpu._is_amx_tile_supported()


def _has_avx2() -> bool:
    return torch.cpu._is_avx2_supported()
