"""Hashes that name data, settings and code by their content."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def fingerprint(*values: Any) -> str:
    """Hash values that JSON can hold. The order of a dictionary's keys does not count.

    >>> fingerprint({"a": 1, "b": 2}) == fingerprint({"b": 2, "a": 1})
    True
    """
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def array_fingerprint(array: NDArray[Any]) -> str:
    """Hash an array of numbers: its type, shape and every bit."""
    content = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return fingerprint(array.dtype.str, array.shape, content)


def code_fingerprint(*parts: str) -> str:
    """Hash the source of the named modules and sub-packages of oneout."""
    root = Path(__file__).parent
    files = [f for part in parts for g in (f"{part}.py", f"{part}/**/*.py") for f in root.glob(g)]
    return fingerprint({f.relative_to(root).as_posix(): f.read_text("utf-8") for f in files})
