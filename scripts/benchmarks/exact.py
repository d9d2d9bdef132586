"""The exact audit of a logistic model, against a loop that refits it for every removal."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import oneout
from oneout.members import one_thread

from cost import cpu_seconds, measure, megabytes
from tables import FLAGS, Split, pipeline, table_of

EXPLAINED = 40
MODEL = pipeline(LogisticRegression(solver="newton-cholesky", tol=1e-12))


def refit(data: Split, people: pd.DataFrame, without: Any) -> Any:
    with one_thread():
        return clone(MODEL).fit(data.train.drop(without), data.labels.drop(without)).predict(people)


def exact(*names: str) -> Iterator[str]:
    for name in names or ("adult", "bank", "100000", "1000000"):
        yield from _exact(name)


def _exact(name: str) -> Iterator[str]:
    data = Split.of(table := table_of(name))
    refits = (partial(refit, data, data.everyone, [row]) for row in data.train.index[:5])
    each = float(np.median([cpu_seconds(work)[0] for work in refits]))
    loop = each * len(data.train)
    yield f"{name}: {len(data.train):,} removals, {each:.3f} s a refit, {loop:,.0f} s for all"

    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(Path(scratch, "table.csv"), index=False)
        flags = FLAGS if name.isdecimal() else FLAGS[:2]
        command = ["audit", "table.csv", *flags, "--model", "logistic", "--out", "out"]
        cost, out = measure(command, Path(scratch)), Path(scratch, "out")
        size, summary = megabytes(out), oneout.load(out).summary
    yield (
        f"  command: {cost.cpu:.1f} s of CPU, {loop / cost.cpu:,.0f}×, "
        f"{cost.cpu / each:.1f} refits; {cost.wall:.1f} s, {cost.together / 1e9:.2f} GB, "
        f"a folder of {size}; "
        f"{summary['flipped']['test']} of {summary['test_rows']:,} flip, {summary['shortcut']}"
    )
    if name.isdecimal():
        return

    seconds, audit = cpu_seconds(lambda: oneout.audit(MODEL, *data))
    yield f"  Python: {seconds:.2f} s, {loop / seconds:,.0f}×; {audit.summary['shortcut']}"
    yield f"  scoring the test rows: {cpu_seconds(lambda: audit.score(data.test))[0]:.2f} s"
    yield explain(audit, data, each)


def explain(audit: oneout.Audit, data: Split, each: float) -> str:
    """Each person starts from the folder, as `oneout explain` does. A refit checks each set."""
    times, sizes, bounds, flipped = [], [], [], 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = audit.save(Path(scratch, "audit"))
        for person in data.test.index[:EXPLAINED]:
            start, found = time.process_time(), oneout.load(folder).explain(person)
            times.append((time.process_time() - start) / each)
            bounds.append(found.fewest_removals)
            if found.flipping_set:
                sizes.append(len(found.flipping_set))
                without = list(map(int, found.flipping_set))
                flipped += str(refit(data, data.test.loc[[person]], without)[0]) != found.decision
    return (
        f"  sets for {len(sizes)} of {EXPLAINED} people, and {flipped} flip them; a median of "
        f"{np.median(sizes):.0f} people, and a lower bound of {np.median(bounds):.0f}; "
        f"{np.median(times):.0f} refits a person, and {max(times):.0f} at most"
    )
