"""The built-in estimators, by name."""

from typing import Any

from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge

from oneout.learners.scorecard import TOLERANCE

NEWTON_WEIGHTS, PROVED_WEIGHTS = 500, 2_000


def built_in_estimator(name: str, features: int, classes: int) -> Any:
    """Return an unfitted estimator for encoded features. Amounts have no classes."""
    if name == "ridge":
        return Ridge()
    if name == "forest":
        # With leaves of one row, the hundred forests that an audit keeps would take gigabytes.
        return (RandomForestClassifier if classes else RandomForestRegressor)(min_samples_leaf=5)
    if name == "boosting":
        # Early stopping would draw a new validation split after each removal.
        kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
        return kind(early_stopping=False)
    # A fit that stops short of the optimum would add flips of its own. Newton's method gets there
    # in a few steps, but each step grows with the square of the number of weights.
    if classes == 2 and features <= PROVED_WEIGHTS:
        return LogisticRegression(solver="newton-cholesky", tol=TOLERANCE)
    if features * classes <= NEWTON_WEIGHTS:
        return LogisticRegression(solver="newton-cholesky", tol=1e-8)
    return LogisticRegression(tol=1e-7, max_iter=2_000)
