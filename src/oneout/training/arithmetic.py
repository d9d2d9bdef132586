"""The torch settings under which results repeat bit for bit."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def fixed_arithmetic(device: str = "cpu") -> Iterator[None]:
    """Use one thread, since the split of a sum among threads changes its rounding.

    Denormals are flushed: Adam's moments for dead units decay into them, and they are slow.
    """
    if device == "cuda":
        # A worker that only scores creates no Trainer, which would otherwise set these.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
        # With TF32, a saved model could make different decisions on a CPU.
        torch.backends.cudnn.allow_tf32 = False
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    # Under deterministic=True, torch would otherwise fill each new tensor with NaN first.
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
