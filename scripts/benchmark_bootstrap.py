"""Time a network's bootstrap against stable-cart's, with scikit-learn's network of the same size.

Name the tables: adult, bank, or a number of made-up rows.
"""

import argparse
import warnings
from functools import partial
from typing import Any

import numpy as np
from benchmark_exact import cpu_seconds, pipeline, table_of
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from stable_cart import bootstrap_predictions
from threadpoolctl import threadpool_limits

import oneout

RESAMPLES, TIMED = 200, 6
"""stable-cart's time is that of a few fits, scaled up."""


def peer(settings: Any, train: Any, y: Any, test: Any) -> Any:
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
            lambda: make_pipeline(pipeline()[0], network(random_state=0)),
            train, y, test, "categorical", TIMED, 0, "predict_proba",
        )  # fmt: skip


def compare(name: str) -> None:
    table = table_of(name).drop(columns=["id", "applied"], errors="ignore")
    train, test, y, y_test = train_test_split(
        table.drop(columns="repaid"), table["repaid"], random_state=0
    )
    plain: Any = {"controls": False, "reference": False, "keep_models": False, "workers": 1}
    run = partial(oneout.audit, "network", train, y, test, y_test, bootstrap=RESAMPLES, **plain)
    ours, audit = cpu_seconds(run)
    settings = audit.summary["settings"]
    theirs, found = cpu_seconds(partial(peer, settings, train, y, test))
    theirs *= (RESAMPLES + 1) / (TIMED + 1)
    print(
        f"{name}: {len(train):,} rows, {settings['trainer.max_epochs']} epochs; stable-cart "
        f"{theirs:.0f} s, oneout {ours:.1f} s, {theirs / ours:.1f}×; MAPE "
        f"{np.mean(found['mape_per_point']):.3f} and {audit.summary['mape']['test']:.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["1000", "adult"])
    for each in parser.parse_args().tables:
        compare(each)
