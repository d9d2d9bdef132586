"""Trial fits on other labels, which show whether a model keeps anything from elsewhere."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.learners.estimator import EstimatorLearner, Fitted
from oneout.learners.files_read import files_read
from oneout.learners.frozen import (
    unmoved_steps,
)
from oneout.measures.decisions import Prediction, Scores
from oneout.members import Member

KEPT = 0.25
"""A model that keeps this share of its scores' spread under opposite labels had them before."""


def unmoved(learner: EstimatorLearner, data: Dataset, member: Member, model: Fitted) -> list[str]:
    def refit(rows: NDArray[np.intp], labels: NDArray[np.int64]) -> Fitted:
        others = data.split_anew(rows, rows[:0])
        others = replace(others, labels=labels if data.classes else np.roll(others.labels, 1))
        return learner.fit(others, [member], lambda _: None)[0]

    def score(fitted: Fitted) -> Scores:
        return learner.predict(fitted, data.features).scores.squeeze()

    return unmoved_steps(model, data.strata[: data.train_rows], refit, score)


def remembered(
    learner: EstimatorLearner, data: Dataset, member: Member, first: Prediction
) -> list[str]:
    """Try a training function on the labels turned round, which an earlier model hardly minds.

    The first rows keep theirs, as a function may number the labels in the order that they come. It
    is the second fit, so it also reads any file that the first has left.
    """
    values, codes = np.unique(data.labels, return_inverse=True)
    turned = values[::-1][codes] if data.is_amount else np.roll(values, 1)[codes]
    firsts = np.sort(np.unique(codes, return_index=True)[1])
    kept = slice(0 if data.is_amount else min(firsts[-2] + 1, data.train_rows // 10))
    turned[kept], found = data.labels[kept], list[str]()
    fixed = replace(learner, make=partial(learner.make, rematches=False))
    with files_read() as files, suppress(Exception):
        (model,) = fixed.fit(replace(data, labels=turned), [member], lambda _: None)
        before, after = (
            first.scores - first.scores.mean(axis=0),
            fixed.predict(model, data.features).scores,
        )
        if np.sum(before * after) > KEPT * np.sum(before**2) > 0:
            found.append("an earlier model that its training goes on from")
    return [*files, *found]
