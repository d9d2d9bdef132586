"""New people under all of a scorecard's removals, with all else prepared beforehand."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from oneout.data.dataset import Dataset, Features
from oneout.data.encoding import Encoding
from oneout.data.public_encoding import Learned
from oneout.learners.estimator import Fitted
from oneout.shortcut.cover import Cover
from oneout.shortcut.intervals import Floats
from oneout.shortcut.newton import Indices, Scored

CLEAR = 1e-6
"""A refit's logit that is further than this from a cut-off needs no call of the model."""


class Scorecards:
    """People are encoded once, with the steps and levels of all the models, which each pick theirs.

    The `bounded` removals have a bound in the `cover`, and the others are the `refits`.
    """

    def __init__(self, baseline: Fitted, data: Dataset, refit: Callable[[int], Fitted]) -> None:
        self.cover = cover = Cover.of(baseline, data)
        is_bounded = np.zeros(len(cover.which), bool)
        for number, steps in enumerate(cover.problems):
            steps.solve(own := np.flatnonzero(cover.which == number), until_bounded=True)
            is_bounded[own] = np.isfinite(steps.error[own])
        self.bounded, self.refits = np.flatnonzero(is_bounded), np.flatnonzero(~is_bounded)
        models = [each.at.fitted.estimator for each in cover.problems]
        refits = [refit(index).estimator for index in self.refits.tolist()]
        self._is_linear = np.array([hasattr(each, "steps") for each in refits], bool)
        refits = [each for each in refits if hasattr(each, "steps")]
        self._encoding = Encoding(list(map(_united, *(m[0].columns_ for m in models + refits))))
        places = {term: n for n, term in enumerate(_terms(self._encoding.columns))}
        self._picks = [[places[term] for term in _terms(m[0].columns_)] for m in models + refits]
        self._slopes = np.zeros((len(refits), len(places)))
        for slopes, picks, model in zip(
            self._slopes, self._picks[len(models) :], refits, strict=True
        ):
            slopes[picks] = np.ravel(model[-1].coef_)
        self._intercepts = np.ravel([model[-1].intercept_ for model in refits])

    def encoded(self, features: Features) -> Floats:
        return self._encoding.apply(features)

    def for_baseline(self, encoded: Floats) -> Floats:
        return encoded[:, self._picks[0]]

    def people(self, encoded: Floats) -> list[Scored]:
        pairs = zip(self.cover.problems, self._picks, strict=False)
        return [steps.at.placed(encoded[:, picks]) for steps, picks in pairs]

    def clear_refits(self, encoded: Floats, cuts: Sequence[tuple[Floats, Floats]]) -> Indices:
        """Return the refits that leave everyone well on their side of each cut-off."""
        logits = self._slopes @ encoded.T + self._intercepts[:, None]
        is_clear = [(side * (logits - cut) > CLEAR).all(axis=1) for cut, side in cuts]
        return np.asarray(self.refits[self._is_linear][np.all(is_clear, axis=0)])


def _united(*columns: Learned) -> Learned:
    if "levels" in columns[0]:
        return {"levels": sorted({level for each in columns for level in each["levels"]})}
    return {"edges": sorted({edge for each in columns for edge in each["edges"]}), "gaps": True}


def _terms(columns: Sequence[Learned]) -> list[tuple[int, Any]]:
    """Name each encoded column by its level or its edge, and a mark for gaps by None."""
    return [
        (position, term)
        for position, each in enumerate(columns)
        for term in (
            each["levels"] if "levels" in each else [*each["edges"], *[None] * each["gaps"]]
        )
    ]
