"""The other decision rules and changes to the training data, beside a refit loop, by CPU time."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.neural_network import MLPClassifier
from stable_cart import bootstrap_predictions
from threadpoolctl import threadpool_limits

import oneout

import lender
from cost import against, cpu_seconds
from loops import refit_loop, without_each
from tables import ALONE, SIZES, Split, loans, pipeline, table_of

MEMBERS, RESAMPLES = 100, 200
TIMED = 6
"""A loop's time is that of so many fits, scaled up."""
BOOSTED = pipeline(lender.boosted())


def _compared(model: Any, data: Split, samples: list[Any], **asked: Any) -> tuple[str, Any]:
    ours, audit = cpu_seconds(lambda: oneout.audit(model, *data, **(ALONE | asked)))
    loop, _ = cpu_seconds(partial(refit_loop, model, data, samples[: 3 * TIMED]))
    return against(ours, loop * (MEMBERS + 1) / (3 * TIMED)), audit


def rules(*sizes: str) -> Iterator[str]:
    for rows in sizes or SIZES:
        table, audits = loans(rows), []
        data = Split.of(table)
        samples = without_each(data, MEMBERS)
        asked: dict[str, Any] = {"threshold": 0.6, "top": 0.2, "bands": [0.3, 0.7]}
        for key, value in asked.items():
            line, audit = _compared(BOOSTED, data, samples, removals=MEMBERS, **{key: value})
            audits.append(audit)
            yield f"{rows} rows, {key}: {line}"
        amounts = Split.of(table.assign(repaid=table["number1"] * table["number2"] + 20))
        model = pipeline(LGBMRegressor(verbose=-1, n_jobs=1))
        line, _ = _compared(model, amounts, samples, removals=MEMBERS, amount=True, within="5%")
        yield f"{rows} rows, amounts: {line}"
        other = oneout.audit("logistic", *data, MEMBERS, threshold=0.6)
        seconds, _ = cpu_seconds(partial(oneout.compare, audits[0], other))
        yield f"{rows} rows, comparing two audits: {seconds:.2f} s"


def changes(*sizes: str) -> Iterator[str]:
    for rows in sizes or SIZES:
        data, random = Split.of(loans(rows)), np.random.default_rng(0)
        cohorts = random.integers(MEMBERS, size=len(data.train))
        samples = [np.flatnonzero(cohorts != cohort) for cohort in range(MEMBERS)]
        yield f"{rows} rows, cohorts: {_compared(BOOSTED, data, samples, remove_by=cohorts)[0]}"
        samples = list(random.integers(len(data.train), size=(MEMBERS, len(data.train))))
        yield f"{rows} rows, resamples: {_compared(BOOSTED, data, samples, bootstrap=MEMBERS)[0]}"


def bootstrap(*names: str) -> Iterator[str]:
    """The peer is stable-cart, with scikit-learn's network of the same size and epochs."""
    for name in names or ("1000", "adult"):
        data = Split.of(table_of(name))
        ours, audit = cpu_seconds(
            partial(oneout.audit, "network", *data, bootstrap=RESAMPLES, keep_models=False, **ALONE)
        )
        settings = audit.summary["settings"]
        theirs, found = cpu_seconds(partial(_peer, settings, data))
        theirs *= (RESAMPLES + 1) / (TIMED + 1)
        yield (
            f"{name}: {len(data.train):,} rows, {settings['trainer.max_epochs']} epochs; "
            f"stable-cart {theirs:.0f} s, oneout {ours:.1f} s, {theirs / ours:.1f}×; MAPE "
            f"{np.mean(found['mape_per_point']):.3f} and {audit.summary['mape']['test']:.3f}"
        )


def _peer(settings: Any, data: Split) -> Any:
    epochs = settings["trainer.max_epochs"]
    network = partial(
        MLPClassifier,
        settings["model.hidden"],
        batch_size=settings["trainer.batch_size"],
        alpha=0,
        max_iter=epochs,
        n_iter_no_change=epochs,
    )
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        return bootstrap_predictions(
            lambda: pipeline(network(random_state=0)),
            *data[:3], "categorical", TIMED, 0, "predict_proba",
        )  # fmt: skip
