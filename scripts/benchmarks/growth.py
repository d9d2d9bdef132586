"""How an audit's cost grows with its size, and what it takes besides training."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import oneout

from cost import Cost, cpu_seconds, measure, megabytes
from tables import ALONE, FLAGS, KEYS, loans

START = {"rows": 20_000, "removals": 100, "classes": 3, "groups": 4}


@contextmanager
def _audited(table: pd.DataFrame, *flags: str) -> Iterator[tuple[Cost, Path]]:
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(Path(scratch, "table.csv"), index=False)
        yield measure(["audit", "table.csv", *flags, "--out", "out"], Path(scratch)), Path(scratch)


def _cost(rows: int, removals: int, classes: int, groups: int) -> Cost:
    table = loans(str(rows))
    grades = pd.qcut(table["number1"] + table.pop("number2"), classes, labels=False)
    table = table.assign(repaid=grades.map("grade {}".format), region=table["id"] % groups)
    flags = ["grade 0" if flag == "yes" else flag for flag in FLAGS]
    with _audited(table, *flags, "--removals", str(removals), *KEYS) as (cost, _):
        return cost


def growth(*grown: str) -> Iterator[str]:
    first = _cost(**START)
    yield f"The default network, with {START}: {first.cpu:.0f} s, {first.together / 1e9:.2f} GB"
    for name in grown or START:
        cost = _cost(**START | {name: 10 * START[name]})
        yield (
            f"Ten times the {name}: {cost.cpu / first.cpu:.1f}× the CPU time, "
            f"{cost.together / first.together:.2f}× the memory"
        )


def million() -> Iterator[str]:
    """The default network on a million rows of 100 numbers, in a whole stack and in a tiny one."""
    features = np.random.default_rng(0).standard_normal((1_000_000, 100), np.float32)
    labels = features[:, :50].sum(axis=1) + 5 * features[::-1, 0] > 0
    data = features[:750_000], labels[:750_000], features[750_000:], labels[750_000:]

    def seconds(removals: int) -> float:
        return cpu_seconds(lambda: oneout.audit("network", *data, removals, **ALONE))[0]

    few, many = seconds(1), seconds(25)
    yield f"One removal: {few:.0f} s in all. Each further one: {(many - few) / 24:.2f} s"


def disk() -> Iterator[str]:
    many = ["--model", "logistic", "--removals", "10000", "shortcut=false"]
    for name, rows, more in (("Defaults", "7000", []), ("10,000 refits", "14000", many)):
        with _audited(loans(rows), *FLAGS, *more) as (cost, folder):
            yield (
                f"{name}, {rows} rows, {megabytes(folder / 'table.csv')}: {cost.wall:.0f} s; "
                f"main process {cost.main_cpu:.0f} s, {cost.main_cpu / cost.cpu:.1%} of the CPU; "
                f"folder {megabytes(folder / 'out')}, cache {megabytes(folder / '.oneout')}, "
                f"MLflow {megabytes(folder / 'mlruns', folder / 'mlflow.db')}"
            )
