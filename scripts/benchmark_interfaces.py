"""Time a user's own models through the command and Python, each beside the plain way, by CPU."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from benchmark_exact import cpu_seconds, made_up
from lightgbm import LGBMClassifier
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import oneout

from cost import measure

ROWS, TRAIN, MEMBERS = 6_000, 4_500, 100
PLAIN = ["controls=false", "reference=false", "workers=1"]
MODELS = """
from lightgbm import LGBMClassifier


def boosted():
    return LGBMClassifier(verbose=-1, n_jobs=1)


def perceptron(features, classes):
    from torch.nn import Linear, ReLU, Sequential

    return Sequential(Linear(features, 64), ReLU(), Linear(64, 32), ReLU(), Linear(32, classes))
"""
TABLE = made_up(ROWS).filter(regex=r"number\d$|repaid")
FEATURES, LABELS = TABLE.drop(columns="repaid"), TABLE["repaid"]
BOOSTED = LGBMClassifier(verbose=-1, n_jobs=1)


def command(removals: int, *model: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        TABLE.to_csv(Path(scratch, "loans.csv"), index=False)
        Path(scratch, "lender.py").write_text(MODELS)
        flags = ["--target", "repaid", "--removals", str(removals), *model, *PLAIN]
        return measure(["audit", "loans.csv", *flags], Path(scratch)).cpu


def refits(count: int) -> list[Any]:
    """Score everyone once for each model, as an audit does."""
    train, labels = FEATURES[:TRAIN], LABELS[:TRAIN]
    models = [clone(BOOSTED).fit(train.drop(row), labels.drop(row)) for row in range(count)]
    for model in models:
        model.predict_proba(FEATURES)
    return models


def main() -> None:
    own, built_in = (
        (command(202, *model) - command(2, *model)) / 200
        for model in (["--network", "lender:perceptron"], [])
    )
    print(f"Your perceptron: {own:.3f} s, built in {built_in:.3f} s, {own / built_in:.2f}×")
    with threadpool_limits(1):
        loop, models = cpu_seconds(partial(refits, 201))
    ours = command(200, "--model", "lender:boosted")
    print(f"LightGBM, 200 removals: {ours:.1f} s, a loop {loop:.1f} s, {ours / loop:.2f}×")

    data = FEATURES[:TRAIN], LABELS[:TRAIN], FEATURES[TRAIN:], LABELS[TRAIN:]
    audit = oneout.audit(BOOSTED, *data, MEMBERS, controls=False, reference=False)
    people = [FEATURES[row : row + 1] for row in range(TRAIN, TRAIN + 10)]
    audit.score(people[0])
    with threadpool_limits(1):
        ours, _ = cpu_seconds(lambda: list(map(audit.score, people)))
        bare, _ = cpu_seconds(
            lambda: [m.predict_proba(p) for p in people for m in models[: MEMBERS + 1]]
        )
    each = np.array([ours, bare]) / len(people) * 1000
    print(f"One person: {each[0]:.0f} ms, bare {each[1]:.0f} ms, {ours / bare:.2f}×")


if __name__ == "__main__":
    main()
