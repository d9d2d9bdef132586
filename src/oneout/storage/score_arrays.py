"""scores.npz, written and read one removal at a time, so that memory does not grow with them."""

import math
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.errors import InputError
from oneout.findings.findings import Findings
from oneout.findings.scores import MemberScores
from oneout.measures.changes import COLUMNS, Changes, FlipStats
from oneout.measures.decisions import Prediction, Scores
from oneout.measures.rules import TOP_CLASS, DecisionRule

DENSE_DECISIONS = {"changes": "without_decision", "held": "held_decision"}
"""The array that stands for each sparse table in a dense file."""


def write_scores(findings: Findings, path: Path) -> None:
    scores, count = findings.scores, len(findings.removals)
    decisions = scores.baseline.decisions.astype(np.int16)
    tables = {name: each for name in DENSE_DECISIONS if (each := getattr(scores, name))}
    whole: dict[str, NDArray[Any]] = {
        "baseline": scores.baseline.scores,
        "baseline_decision": decisions,
        "loo_index": findings.removals["loo_index"].to_numpy(np.int64),
        "own": scores.removed,
        "exhaustive": np.array(findings.summary["exhaustive"]),
    }
    if scores.dense is None:
        whole |= {f"{n}_{column}": getattr(tables[n], column) for n in tables for column in COLUMNS}
    with zipfile.ZipFile(path, "w", compresslevel=1) as archive:
        for name, array in whole.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array)
        if scores.dense is not None:
            _write_slices(archive, "without", count, scores.baseline.scores, scores.dense())
            # Unlike scores, decisions shrink to a tenth.
            archive.compression = zipfile.ZIP_DEFLATED
            for name, changes in tables.items():
                each = map(changes.decisions_of, range(count))
                _write_slices(archive, DENSE_DECISIONS[name], count, decisions, each)


def read_scores(
    path: Path, rule: DecisionRule = TOP_CLASS, check: Callable[[], None] = lambda: None
) -> MemberScores:
    """Each removal's scores are read only when they are needed, and after the `check`."""
    with _damage_named(path), np.load(path) as stored:
        baseline = Prediction(stored["baseline"], stored["baseline_decision"].astype(np.int64))
        removed, count, is_dense = stored["own"], len(stored["loo_index"]), "without" in stored

        def table(name: str) -> Changes | None:
            if f"{name}_member" in stored:
                return Changes(baseline.decisions, count, *(stored[f"{name}_{c}"] for c in COLUMNS))
            if DENSE_DECISIONS[name] not in stored:
                return None
            # The scores with the batches held are not stored.
            scores = _slices(path, "without") if name == "changes" else repeat(baseline.scores)
            members = map(Prediction, scores, _slices(path, DENSE_DECISIONS[name]))
            rows = np.split(removed[:, 1], np.searchsorted(removed[:, 0], range(1, count)))
            return FlipStats.of(baseline, zip(members, map(list, rows), strict=False), rule).changes

        if (changes := table("changes")) is None:
            raise KeyError(DENSE_DECISIONS["changes"])
        held = table("held")

    def dense() -> Iterator[Scores]:
        check()
        return _slices(path, "without")

    return MemberScores(baseline, removed, changes, held, dense if is_dense else None, rule)


@contextmanager
def _damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, zipfile.BadZipFile, KeyError, ValueError, IndexError) as error:
        raise InputError(f"{path} is damaged: {error}") from error


def _slices(path: Path, name: str) -> Iterator[NDArray[Any]]:
    """Yield an array along its first axis."""
    with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as file:
        np.lib.format.read_magic(file)
        (count, *shape), _, dtype = np.lib.format.read_array_header_1_0(file)
        for _ in range(count):
            yield np.frombuffer(file.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)


def _write_slices(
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
