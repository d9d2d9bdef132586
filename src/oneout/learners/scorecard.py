"""A scorecard: a penalised linear model on steps of the numbers, and on the categories."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from oneout.data.alignment import Order
from oneout.data.arrays import checked_weights
from oneout.data.encoding import Encoding
from oneout.data.native import as_pandas, is_frame
from oneout.errors import InputError
from oneout.learners.points import points_of
from oneout.learners.table_encoder import TableEncoder
from oneout.summary import Points

PENALTY, TOLERANCE = 3.0, 1e-12


class StepEncoder(TableEncoder):
    """Stored models name this class. It learns each column's edges, unless it is given them."""

    def __init__(self, edges: Any = None) -> None:
        self.edges = edges

    def fit(self, table: Any, labels: object = None) -> Self:
        self.columns_ = Encoding.of_steps(table, self.edges).columns
        return self


def scorecard(penalty: float = PENALTY, is_amount: bool = False) -> Pipeline:
    if not 0 < penalty < np.inf:
        raise InputError(f"A scorecard's penalty must be a number above 0, got {penalty}.")
    exact = LogisticRegression(C=1 / penalty, solver="newton-cholesky", tol=TOLERANCE)
    return make_pipeline(StepEncoder(), Ridge(penalty) if is_amount else exact)


def is_scorecard(estimator: Any) -> bool:
    return (
        isinstance(estimator, Pipeline)
        and len(estimator) == 2
        and type(estimator[0]) is StepEncoder
    )


class ScorecardClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Adds up points for each column. It is the model that `--model scorecard` audits.

    Each number becomes steps at up to 24 round edges and at 0, and each of a category's 100
    commonest levels gets its own points. It takes gaps, text and dates. With two classes, an audit
    proves each person's decision under every removal.

    Parameters
    ----------
    penalty : float, default=3
        The ridge penalty on each step and level. A larger one gives a steadier and smoother model.

    Attributes
    ----------
    points_ : dict
        With two classes, the `base` points and those of each column's ranges or levels. 20 more
        points double the odds of the second class.

    Examples
    --------
    >>> X = np.arange(1.0, 1001)[:, None]
    >>> model = ScorecardClassifier().fit(X, (X[:, 0] > 300) & (X[:, 0] <= 600))
    >>> model.predict([[100], [450], [900]])
    array([False,  True, False])
    """

    def __init__(self, penalty: float = PENALTY) -> None:
        self.penalty = penalty

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """The weights count in the points. The edges go by the rows alone."""
        table, y = self._table(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(table, y)
        check_classification_targets(y)
        if len(np.unique(y)) < 2:
            raise InputError("y has one class, and needs two.")
        if sample_weight is not None:
            sample_weight = checked_weights(sample_weight, Order(X, "X"), len(y))
        self.model_ = scorecard(self.penalty).fit(
            table, y, logisticregression__sample_weight=sample_weight
        )
        self.classes_ = self.model_.classes_
        if len(self.classes_) == 2:
            self.points_: Points = points_of(self.model_, table)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return self._ask("predict", X)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        return self._ask("predict_proba", X)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        return self._ask("decision_function", X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _ask(self, method: str, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return np.asarray(getattr(self.model_, method)(self._table(X, reset=False)))

    def _table(self, X: Any, reset: bool) -> Any:
        lenient = {"dtype": None, "ensure_all_finite": "allow-nan"}
        return as_pandas(
            validate_data(self, X, reset=reset, skip_check_array=is_frame(X), **lenient)
        )
