"""Compare `oneout.audit` with a plain clone-and-refit loop under joblib: flips, and time.

Each model is audited on the breast cancer data with all 426 removals.
"""

import argparse
import time
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor
from lightgbm import LGBMClassifier
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from oneout import audit

MODELS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    "lightgbm": LGBMClassifier(random_state=0, n_jobs=1, verbose=-1),
    "forest": RandomForestClassifier(350, random_state=0),
}


def decisions_without(model: Any, split: list[NDArray[Any]], rows: list[int]) -> Any:
    train, test, labels, _ = split
    fitted = clone(model).fit(np.delete(train, rows, axis=0), np.delete(labels, rows))
    return fitted.predict(np.concatenate([train, test]))


def plain_flips(model: Any, split: list[NDArray[Any]], workers: int) -> Any:
    removals = [[], *([row] for row in range(len(split[0])))]
    jobs = (delayed(decisions_without)(model, split, rows) for rows in removals)
    baseline, *without = Parallel(workers)(jobs)
    # Both sides start their workers anew for each model.
    get_reusable_executor().shutdown()
    changed = np.array(without) != baseline
    np.fill_diagonal(changed, False)
    return changed.sum(axis=0)


def compare(name: str, workers: int) -> str:
    split = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)
    train, test, train_labels, test_labels = split
    keys: dict[str, Any] = {"workers": workers, "controls": False, "reference": False}
    start = time.perf_counter()
    expected = plain_flips(MODELS[name], split, workers)
    middle = time.perf_counter()
    result = audit(MODELS[name], train, train_labels, test, test_labels, "all", **keys)
    loop, ours = middle - start, time.perf_counter() - middle
    equal = int((result.people["flips"] == expected).sum())
    return (
        f"| {name} | {int((expected > 0).sum())} | {equal} of {len(expected)} "
        f"| {loop:.1f} s | {ours:.1f} s | {ours / loop:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    print("| Model | People flipped | Equal flips | Loop | oneout | Ratio |")
    print("|---|---|---|---|---|---|")
    for name in arguments.models:
        print(compare(name, arguments.workers), flush=True)


if __name__ == "__main__":
    main()
