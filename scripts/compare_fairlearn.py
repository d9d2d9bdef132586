"""Fit fairlearn's two methods for demographic parity on the split of the COMPAS search.

Both wrap a logistic model. They decide at random, so each figure is a mean over 20 draws.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from sklearn.linear_model import LogisticRegression

from oneout.searches.fairness.run import FairnessSearch

DRAWS = 20


def main() -> None:
    evaluator = FairnessSearch({"dataset": "compas"}, None).evaluator
    features, groups = evaluator.data.features.astype(float), evaluator.groups.intersections.codes
    train = evaluator.parts["train"]
    rows = (features[train], evaluator.data.labels[train])

    def plain() -> Callable[[int], Any]:
        model = LogisticRegression().fit(*rows)
        return lambda _: model.predict(features)

    def reduction() -> Callable[[int], Any]:
        model = ExponentiatedGradient(LogisticRegression(), DemographicParity())
        model.fit(*rows, sensitive_features=groups[train])
        return lambda draw: model.predict(features, random_state=draw)

    def thresholds() -> Callable[[int], Any]:
        model = ThresholdOptimizer(estimator=LogisticRegression(), predict_method="predict_proba")
        model.fit(*rows, sensitive_features=groups[train])
        return lambda draw: model.predict(features, sensitive_features=groups, random_state=draw)

    print("| Method | Test accuracy | Test ε | Time |\n|---|---|---|---|")
    methods = {
        "Logistic": plain,
        "ExponentiatedGradient": reduction,
        "ThresholdOptimizer": thresholds,
    }
    for name, fit in methods.items():
        start = time.perf_counter()
        decide = fit()
        seconds = time.perf_counter() - start
        figures = [evaluator.metrics(decide(draw), "test") for draw in range(DRAWS)]
        accuracy, epsilon = (
            np.mean([each[k] for each in figures]) for k in ("accuracy", "epsilon")
        )
        print(f"| {name} | {accuracy:.1%} | {epsilon:.3f} | {seconds:.2f} s |")


if __name__ == "__main__":
    main()
