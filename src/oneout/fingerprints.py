"""Hashes that name data, settings and code by their content."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np


def fingerprint(*values: Any) -> str:
    """Hash values that JSON can hold. The order of a dictionary's keys does not count.

    >>> fingerprint({"a": 1, "b": 2}) == fingerprint({"b": 2, "a": 1})
    True
    """
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def table_fingerprint(table: Any) -> str:
    """Hash an array, a sparse matrix or a data frame: its types, its shape and every value."""
    if isinstance(table, np.ndarray) and table.dtype != object:
        content = hashlib.sha256(np.ascontiguousarray(table).tobytes()).hexdigest()
        return fingerprint(table.dtype.str, table.shape, content)
    if hasattr(type(table), "tocsr"):
        rows = table.tocsr()
        parts = (rows.data, rows.indices, rows.indptr)
        return fingerprint(rows.shape, *map(table_fingerprint, parts))
    # A worker that trains networks has no other use for pandas, which is slow to import.
    import pandas as pd

    frame = pd.DataFrame(table)
    rows = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    return fingerprint([(str(n), str(t)) for n, t in frame.dtypes.items()], table_fingerprint(rows))


def code_fingerprint(*parts: str) -> str:
    """Hash the source of the named modules and sub-packages of oneout."""
    root = Path(__file__).parent
    files = [f for part in parts for g in (f"{part}.py", f"{part}/**/*.py") for f in root.glob(g)]
    return fingerprint({f.relative_to(root).as_posix(): f.read_text("utf-8") for f in files})
