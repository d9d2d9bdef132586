"""Search for stability from default LightGBM, and time the search and the scorecard against it.

Name the tables: compas, lending_club, adult or bank.
"""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchmark_exact import cpu_seconds, pipeline, table_of
from lightgbm import LGBMClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import oneout

COMPAS = "age juv_fel_count juv_misd_count juv_other_count priors_count c_charge_degree"


def split(name: str) -> list[Any]:
    folder = Path(os.environ["ONEOUT_DATA"])
    if name == "compas":
        table = pd.read_csv(folder / "compas/compas-scores-two-years.csv")
        features, labels = table[COMPAS.split()], table["two_year_recid"]
    elif name == "lending_club":
        features = pd.read_csv(folder / "lending_club/lending_club.csv").drop(columns="rownames")
        labels = features.pop("Class")
    else:
        labels = (features := table_of(name)).pop("repaid")
    train, test, y_train, y_test = train_test_split(features, labels, random_state=0)
    return [train, y_train, test, y_test]


def milliseconds(score: Callable[[Any], object], people: pd.DataFrame) -> str:
    """Return the median and the mean for one person at a time, after a first call."""
    times = []
    for row in range(201):
        person, start = people[row : row + 1], time.process_time()
        score(person)
        times.append(1000 * (time.process_time() - start))
    return f"{np.median(times[1:]):.1f} ms ({np.mean(times[1:]):.1f})"


def compare(name: str) -> None:
    data, threshold = split(name), 0.9 if name == "lending_club" else None
    model = make_pipeline(pipeline()[0], LGBMClassifier(verbose=-1, n_jobs=1))
    seconds, found = cpu_seconds(
        partial(oneout.search, model, *data, threshold=threshold, keep_models=False)
    )
    card = oneout.audit("scorecard", *data, threshold=threshold, reference=False)
    with threadpool_limits(1):
        fit = min(cpu_seconds(partial(model.fit, *data[:2]))[0] for _ in range(3))
        times = [milliseconds(each, data[2]) for each in (model.predict_proba, card.score)]
    print(
        f"\n{name}: {seconds:.0f} s of CPU, or {seconds / fit:,.0f} fits", *found.findings, sep="\n"
    )
    print(
        found.candidates.filter(regex="name|objections|dev_(auc|accuracy|luf)").round(4).to_string()
    )
    print(
        f"Scorecard: {1 - card.summary['luf']['test']:.2%} proved stable, accuracy "
        f"{card.summary['accuracy']['test']:.3f}, AUC {card.summary['auc']['test']:.3f}; "
        f"one person takes {times[1]}, against LightGBM's {times[0]}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["compas", "lending_club", "adult", "bank"])
    for each in parser.parse_args().tables:
        compare(each)
