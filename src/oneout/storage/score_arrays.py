"""scores.npz, written and read one removal at a time, so that memory does not grow with them."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.findings.findings import Findings


def write_scores(findings: Findings, path: Path) -> None:
    trials, count = findings.trials, len(findings.removals)
    scores, decisions = trials.baseline.scores, trials.baseline.decisions.astype(np.int16)
    own = [(n, row) for n, removal in enumerate(trials.removals) for row in removal.rows]
    whole: dict[str, NDArray[Any]] = {
        "baseline": scores,
        "baseline_decision": decisions,
        "loo_index": findings.removals["loo_index"].to_numpy(np.int64),
        "own": np.array(own, np.int64).reshape(-1, 2),
        "exhaustive": np.array(findings.summary["exhaustive"]),
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in whole.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array)
        _stream(archive, "without", count, scores, (p.scores for p in trials.without))
        _stream(
            archive, "without_decision", count, decisions, (p.decisions for p in trials.without)
        )
        if findings.held is not None:
            _stream(
                archive, "held_decision", count, decisions, (p.decisions for p in findings.held)
            )


def read_rows(path: Path, name: str, rows: Sequence[int]) -> NDArray[Any]:
    """Return `array[:, rows]` of an array whose first two axes are removal and person."""
    with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as file:
        np.lib.format.read_magic(file)
        (count, *shape), _, dtype = np.lib.format.read_array_header_1_0(file)
        size = int(np.prod(shape)) * dtype.itemsize
        slices = (np.frombuffer(file.read(size), dtype).reshape(shape) for _ in range(count))
        return np.array([piece[list(rows)] for piece in slices])


def _stream(
    archive: zipfile.ZipFile,
    name: str,
    count: int,
    like: NDArray[Any],
    slices: Iterable[NDArray[Any]],
) -> None:
    """Write an array of `count` slices, each shaped and typed as `like`."""
    header = {"descr": like.dtype.str, "fortran_order": False, "shape": (count, *like.shape)}
    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
        np.lib.format.write_array_header_1_0(file, header)
        for piece in slices:
            file.write(piece.astype(like.dtype).tobytes())
