"""Choosing the device to train on. It imports torch only if a GPU is asked for or has a driver."""

import math
import shutil
from dataclasses import dataclass
from functools import cache
from typing import Literal

from oneout.errors import InputError
from oneout.training.recipe import Recipe

Accelerator = Literal["auto", "cpu", "gpu"]
GPU_WORKERS = 4
"""How many processes share a GPU by default, to keep it busy while some prepare batches."""
FEWEST_SLOTS, MOST_SLOTS = 8, 512


@dataclass(frozen=True)
class Device:
    """A CPU or a GPU. A GPU's `name` includes everything about it that can change a score."""

    kind: Literal["cpu", "cuda"]
    name: str
    memory: int = 0

    @property
    def is_gpu(self) -> bool:
        return self.kind == "cuda"

    def slots(self, recipe: Recipe, shape: tuple[int, ...]) -> int:
        """Return the size of every stack of these perceptrons on this GPU.

        cuBLAS picks its kernels by the size of a stack, so the size must not depend on how many
        members there are. The workers' stacks together take about half of the memory.

        >>> adult = Recipe((200,), 50, 128, 1e-3, 1e-7, "reshuffled")
        >>> [Device("cuda", "", gigabytes * 2**30).slots(adult, (96,)) for gigabytes in (2, 80)]
        [128, 512]
        """
        features = math.prod(shape)
        units = recipe.batch_size * (features + sum(recipe.hidden))
        member_bytes = 4 * (8 * units + 6 * recipe.weights(features))
        fitting = max(self.memory // (2 * GPU_WORKERS * member_bytes), FEWEST_SLOTS)
        return min(1 << (fitting.bit_length() - 1), MOST_SLOTS)


CPU = Device("cpu", "cpu")


def has_driver() -> bool:
    return shutil.which("nvidia-smi") is not None


@cache
def device_for(accelerator: Accelerator) -> Device:
    """`auto` gives any GPU that torch can use, and `gpu` insists on one."""
    if accelerator == "cpu" or (accelerator == "auto" and not has_driver()):
        return CPU
    import torch

    try:
        if not torch.cuda.is_available():
            raise RuntimeError("it finds no CUDA device")
        gpu = torch.cuda.get_device_properties(0)
        gigabytes, cudnn = round(gpu.total_memory / 2**30), torch.backends.cudnn.version()  # type: ignore[no-untyped-call]
        # A build of torch may have no kernels for the device that it finds.
        torch.ones(1, device="cuda").sum().item()
    except Exception as error:
        if accelerator == "auto":
            return CPU
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(
            f"torch {torch.__version__} cannot use a GPU here: {cause}. "
            "Use trainer.accelerator=cpu."
        ) from error
    name = f"{gpu.name}, {gigabytes} GiB, CUDA {torch.version.cuda}, cuDNN {cudnn}"
    return Device("cuda", name, gigabytes * 2**30)
