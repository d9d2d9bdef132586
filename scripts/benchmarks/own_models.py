"""A user's own networks and estimators, each beside the plain way, by CPU time."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import oneout

import lender
from cost import against, cpu_seconds, each_further, measure
from loops import refit_loop, torch_loop, without_each
from tables import ALONE, FLAGS, KEYS, SIZES, Split, loans, pipeline

CHEAP = {"naive Bayes": GaussianNB(), "logistic by lbfgs": LogisticRegression()}


def call(model: Any, data: Split, removals: int, settings: Any = None) -> float:
    return cpu_seconds(lambda: oneout.audit(model, *data, removals, settings=settings, **ALONE))[0]


def networks(*sizes: str) -> Iterator[str]:
    for rows in sizes or SIZES:
        data = Split.of(loans(rows))
        settings: Any = oneout.audit("network", *data, 1, **ALONE).summary["settings"]
        recipe = settings["trainer.max_epochs"], settings["trainer.batch_size"]
        for factory, dropout in ((lender.perceptron, 0), (lender.with_dropout, 0.5)):
            same = partial(call, "network", data, settings={"model.dropout": dropout})
            built_in = each_further(same, 4, 304)
            own = each_further(partial(call, factory, data), 4, 304)
            yield f"{rows} rows, {factory.__name__} and the built-in: {against(own, built_in)}"
        own = each_further(partial(call, lender.other_module, data), 1, 27)
        loop = partial(torch_loop, lender.other_module, data, *recipe)
        plain = sorted(cpu_seconds(loop)[0] for _ in range(3))[1]
        yield f"{rows} rows, another module and a torch loop: {against(own, plain)}"


def estimators(*sizes: str) -> Iterator[str]:
    for rows in sizes or SIZES:
        data, removals = Split.of(table := loans(rows)), 200 if int(rows) < 20_000 else 40
        with tempfile.TemporaryDirectory() as scratch:
            table.to_csv(Path(scratch, "loans.csv"), index=False)
            shutil.copy(lender.__file__, scratch)
            flags = [*FLAGS, "--model", "lender:boosted", "--removals", "200", *KEYS]
            script = measure(["loans.csv", "200"], Path(scratch), "lender")
            ours = measure(["audit", "loans.csv", *flags], Path(scratch))
        yield f"{rows} rows, the command on LightGBM and a script: {against(ours.cpu, script.cpu)}"
        for name, last in {"LightGBM": lender.boosted(), **CHEAP}.items():
            model = pipeline(last)
            own = each_further(partial(call, model, data), 2, 2 + removals)
            loop, _ = cpu_seconds(partial(refit_loop, model, data, without_each(data, removals)))
            yield f"{rows} rows, a removal of {name} and a refit: {against(own, loop / removals)}"
