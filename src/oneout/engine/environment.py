"""The numeric environment: all that can change a result's last bit, besides our own code."""

import os
import platform
from collections.abc import Iterable
from importlib.metadata import version

import archspec.cpu
import numpy as np

# Each of these makes a library pick other kernels on the same processor.
KERNEL_SWITCHES = (
    "ATEN_CPU_CAPABILITY",
    "MKL_CBWR",
    "MKL_ENABLE_INSTRUCTIONS",
    "NPY_DISABLE_CPU_FEATURES",
    "NUMBA_CPU_FEATURES",
    "NUMBA_CPU_NAME",
    "NVIDIA_TF32_OVERRIDE",
    "ONEDNN_MAX_CPU_ISA",
    "OPENBLAS_CORETYPE",
    "TORCH_ALLOW_TF32_CUBLAS_OVERRIDE",
)


def numeric_environment(libraries: Iterable[str], device: str) -> dict[str, str]:
    """Describe this process's device, instruction set and library versions."""
    processor = archspec.cpu.host()
    extensions = np.show_config(mode="dicts")["SIMD Extensions"]
    return {
        "device": device,
        "processor": f"{processor.vendor} {processor.name}",
        "instructions": " ".join(extensions.get("baseline", []) + extensions.get("found", [])),
        "system": " ".join([platform.system(), platform.machine(), *platform.libc_ver()]).strip(),
        **{library: version(library) for library in libraries},
        **{switch: os.environ[switch] for switch in KERNEL_SWITCHES if switch in os.environ},
    }
