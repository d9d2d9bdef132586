"""Scoring new people with an audit's models, beside the bare predictions of as many models."""

import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import oneout
from oneout.tracking.backend import open_backend

import lender
from cost import against, cpu_seconds, measure
from loops import refit_loop, without_each
from tables import FLAGS, KEYS, NARROW, Split, loans

REMOVALS = 100


def scoring(rows: str = "6000") -> Iterator[str]:
    data = Split.of((table := loans(rows)).astype(dict.fromkeys(NARROW[-2:], "category")))
    models = refit_loop(lender.boosted(), data, without_each(data, REMOVALS + 1))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table.to_csv(folder / "loans.csv", index=False)
        shutil.copy(lender.__file__, folder)
        flags = [*FLAGS, "--model", "lender:boosted", "--removals", str(REMOVALS), *KEYS]
        measure(["audit", "loans.csv", *flags, "--out", "out", "--log-model"], folder)
        ways = {
            "Python": oneout.load_models(folder / "out", trust_model=True).score,
            "MLflow's model": _logged_model(folder).predict,
        }

        def bare(people: Any) -> object:
            return [model.predict_proba(people) for model in models]

        yield f"The first call, with loading: {_seconds(ways['Python'], data.test[:1], 1):.2f} s"
        for count, repeats in ((1, 21), (len(data.test), 3)):
            plain = _seconds(bare, data.test[:count], repeats)
            for name, way in ways.items():
                ours = _seconds(way, data.test[:count], repeats)
                yield f"{name}, {count:,} at once: {against(ours, plain)}"
        ours = measure(
            ["score", "out", "loans.csv", "--trust-model", "--out", "new.csv"], folder
        ).cpu
        yield f"The command, {len(table):,}: {against(ours, _seconds(bare, data.everyone, 1))}"


def _logged_model(folder: Path) -> Any:
    open_backend(folder)
    import mlflow

    return mlflow.pyfunc.load_model(str(next(folder.glob("mlruns/**/MLmodel")).parent))


def _seconds(score: Callable[[Any], object], people: Any, repeats: int) -> float:
    with threadpool_limits(1):
        return statistics.median(cpu_seconds(partial(score, people))[0] for _ in range(repeats))
