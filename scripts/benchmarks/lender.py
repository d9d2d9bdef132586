"""A user's own models, and the script that they would write to retrain one for each removal."""

import sys
from typing import Any


def boosted() -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(verbose=-1, n_jobs=1)


def perceptron(features: int, classes: int, between: str = "Identity") -> Any:
    from torch import nn

    blocks = [
        (nn.Linear(n, m), nn.ReLU(), getattr(nn, between)()) for n, m in ((features, 64), (64, 32))
    ]
    return nn.Sequential(*blocks[0], *blocks[1], nn.Linear(32, classes))


def with_dropout(features: int, classes: int) -> Any:
    return perceptron(features, classes, "Dropout")


def other_module(features: int, classes: int) -> Any:
    return perceptron(features, classes, "Tanh")


def refit_script(file: str, removals: int) -> None:
    import pandas as pd
    from sklearn.model_selection import train_test_split

    table = pd.read_csv(file).drop(columns=["id", "region"])
    labels = table.pop("repaid")
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    train, _, y, _ = train_test_split(table, labels, random_state=0)
    removed: list[Any] = [[], *train.index[:removals]]
    scores = {
        n: boosted().fit(train.drop(rows), y.drop(rows)).predict_proba(table)[:, 1]
        for n, rows in enumerate(removed)
    }
    decisions = pd.DataFrame(scores) > 0.5
    decisions.ne(decisions[0], axis=0).sum(axis=1).to_csv("flips.csv")


if __name__ == "__main__":
    refit_script(sys.argv[1], int(sys.argv[2]))
