"""Whether a refit agrees with the fitted model that a user passed in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oneout.measures.decisions import Prediction, Scores
from oneout.measures.rules import DecisionRule
from oneout.summary import Agreement

ROUNDING = 1e-4
SEED_SLACK = 1.5


@dataclass(frozen=True)
class Refits:
    """Predictions for the test rows, by the user's model and by refits of its recipe.

    `fitted` is None if the user's model cannot score these rows. `plain` are fits as the user would
    make them, with any unset seed left unset. They differ only where a seed is unset.
    No seed explains the difference from a model of another kind.
    """

    fitted: Prediction | None
    baseline: Prediction
    plain: Sequence[Prediction]
    is_same_kind: bool = True

    def agreement(self, rule: DecisionRule) -> Agreement:
        """Return the summary's `fitted`.

        The fitted model may have had yet another seed, so it may differ a little more than refits.
        """
        first = self.plain[0]
        by_seed, seed_gap = map(max, zip(*(_gap(first, p, rule) for p in self.plain), strict=True))
        if not self.is_same_kind:
            by_seed, seed_gap = 0, 0.0
        differ, gap, agrees = None, None, False
        if self.fitted is not None:
            count, mean = _gap(first, self.fitted, rule)
            allowed = by_seed + 2 * math.sqrt(by_seed + (seed_gap > 0))
            agrees = count <= allowed and mean <= SEED_SLACK * seed_gap + rounding_of(first.scores)
            differ, gap = _gap(self.baseline, self.fitted, rule)
        return {
            "agrees": agrees,
            "differ": differ,
            "score_gap": gap,
            "differ_by_seed": by_seed,
            "score_gap_by_seed": seed_gap,
        }


def rounding_of(scores: Scores) -> float:
    """Return the largest difference in scores or amounts that is put down to rounding."""
    if scores.shape[1] > 1:
        return ROUNDING
    return float(ROUNDING * scores.std() + 1e-7 * np.abs(scores).max())


def _gap(first: Prediction, second: Prediction, rule: DecisionRule) -> tuple[int, float]:
    """Return how many decisions differ, and the mean gap in the scores."""
    first, second = rule.apply(first), rule.apply(second)
    gap = np.abs(first.scores - second.scores).max(axis=1).mean()
    return int(np.sum(rule.changed(first, second))), float(gap)
