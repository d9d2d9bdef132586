"""New people under all of a scorecard's removals, with all else prepared beforehand."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from oneout.data.dataset import Dataset, Features
from oneout.data.encoding import Encoding
from oneout.data.public_encoding import Learned
from oneout.learners.estimator import Fitted
from oneout.measures.decisions import Prediction
from oneout.measures.rules import DecisionRule
from oneout.shortcut.cover import Cover
from oneout.shortcut.intervals import Floats
from oneout.shortcut.newton import Indices
from oneout.shortcut.screening import Detail, Screened
from oneout.shortcut.verdicts import Verdicts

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
        self._picks = [_picks(each[0].columns_, places) for each in models]
        slopes = [_picks(each[0].columns_, places) @ np.ravel(each[-1].coef_) for each in refits]
        self._slopes = np.reshape(slopes, (len(refits), len(places)))
        self._intercepts = np.ravel([model[-1].intercept_ for model in refits])

    def encoded(self, features: Features) -> Floats:
        return self._encoding.apply(features)

    def for_baseline(self, encoded: Floats) -> Floats:
        return np.asarray(encoded @ self._picks[0])

    def screened(
        self, encoded: Floats, baseline: Prediction, rule: DecisionRule, wanted: Detail
    ) -> Screened:
        pairs = zip(self.cover.problems, self._picks, strict=True)
        people = [steps.at.placed(encoded @ picks) for steps, picks in pairs]
        verdicts = Verdicts(self.cover, baseline, rule, people)
        stats, refits, uncounted = verdicts.run(self.bounded, wanted)
        # A range of scores needs every refit's.
        clear = (
            self._clear_refits(encoded, verdicts.cuts)
            if wanted == Detail.COUNTS
            else self.refits[:0]
        )
        stats = stats._replace(keys=np.append(stats.keys, clear))
        return Screened(
            stats, sorted({*refits, *self.refits.tolist()} - set(clear.tolist())), uncounted
        )

    def _clear_refits(self, encoded: Floats, cuts: Sequence[tuple[Floats, Floats]]) -> Indices:
        """Return the refits that leave everyone well on their side of each cut-off."""
        logits = self._slopes @ encoded.T + self._intercepts[:, None]
        is_clear = [(side * (logits - cut) > CLEAR).all(axis=1) for cut, side in cuts]
        return np.asarray(self.refits[self._is_linear][np.all(is_clear, axis=0)])


def _united(*columns: Learned) -> Learned:
    if "levels" in columns[0]:
        return {"levels": sorted({level for each in columns for level in each["levels"]})}
    return {
        "edges": sorted({edge for each in columns for edge in each["edges"]}),
        "gap_steps": 0,
        "gaps": True,
    }


def _picks(columns: Sequence[Learned], places: Mapping[tuple[int, Any], int]) -> Floats:
    """Return the matrix that makes one model's columns of those of all."""
    picks = np.zeros((len(places), len(terms := _terms(columns))))
    for own, (position, term) in enumerate(terms):
        picks[places[position, term], own] = 1
        if term in columns[position].get("edges", [])[: columns[position].get("gap_steps")]:
            picks[places[position, None], own] = 1
    return picks


def _terms(columns: Sequence[Learned]) -> list[tuple[int, Any]]:
    """Name each encoded column by its level or its edge, and a mark for gaps by None."""
    return [
        (position, term)
        for position, each in enumerate(columns)
        for term in (
            each["levels"] if "levels" in each else [*each["edges"], *[None] * each["gaps"]]
        )
    ]
