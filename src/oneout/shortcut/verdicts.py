"""The shortcut's statistics under a decision rule, which has one cut-off or several."""

import numpy as np
from scipy.special import expit, logit

from oneout.errors import NoShortcutError
from oneout.measures.amounts import HIGHER, LOWER, Amount
from oneout.measures.bands import Bands
from oneout.measures.changes import Reduced
from oneout.measures.decisions import Prediction, Scores
from oneout.measures.rules import DecisionRule, Threshold
from oneout.shortcut.intervals import Floats
from oneout.shortcut.newton import Expansion, Indices, Steps
from oneout.shortcut.screening import Detail, Screen, Screened


def cuts_of(rule: DecisionRule, baseline: Prediction, positive: int) -> list[tuple[Floats, Floats]]:
    """Return each logit at which a person's decision changes, and on which side of it they are."""
    ones = np.ones(len(baseline.decisions))
    if isinstance(rule, Amount):
        amounts, margins = baseline.scores[:, 0], rule.margins(baseline.scores)
        return [(amounts - margins, ones), (amounts + margins, -ones)]
    if not isinstance(rule, Threshold | Bands):
        return [(0 * ones, np.where(baseline.decisions == positive, 1.0, -1.0))]
    cuts = []
    for each in rule.thresholds if isinstance(rule, Bands) else [rule]:
        # A threshold applies to scores that are rounded to 32 bits.
        least = np.float32(each.probability)
        cut = logit((float(least) + float(np.nextafter(least, np.float32(0)))) / 2)
        side = np.where(each.apply(baseline).decisions == positive, 1.0, -1.0)
        cuts.append((ones * (cut if each.outcome == positive else -cut), side))
    return cuts


class Verdicts:
    """For the people from row `first` of the expansion on, who have the `baseline` prediction."""

    def __init__(
        self, at: Expansion, baseline: Prediction, rule: DecisionRule, first: int = 0
    ) -> None:
        self.steps, self._baseline, self._rule, self._first = Steps(at), baseline, rule, first
        if not np.allclose(
            baseline.scores[:, at.positive],
            at.loss.mean(at.logits[first:]),
            atol=1e-6 * at.loss.unit,
        ):
            raise NoShortcutError("its encoding of a person depends on who else is scored")
        cuts = cuts_of(rule, baseline, at.positive)
        self._screens = [Screen(self.steps, cut, side, first) for cut, side in cuts]
        # Bands count up with their class's score, and two classes with the second's.
        self._rises = (rule.outcome if isinstance(rule, Bands) else 1) == at.positive

    def run(self, removals: Indices, wanted: Detail = Detail.COUNTS) -> Screened:
        found = []
        for screen in self._screens:
            found.append(screen.run(removals, wanted))
            removals = found[-1].stats.keys
        parts, refits, uncounted = zip(*found, strict=True)
        columns = list(map(np.concatenate, zip(*(each.changes for each in parts), strict=True)))
        key, person, side, logits, is_own = (c[np.isin(columns[0], removals)] for c in columns)
        _, rows, pair = np.unique(key.astype(np.int64) << 32 | person, True, True)
        moved, person = np.bincount(pair, side) * (1 if self._rises else -1), person[rows]
        decision = (self._baseline.decisions[person] + moved).astype(np.int16)
        if isinstance(self._rule, Amount):
            decision = np.where(side[rows] < 0, LOWER, HIGHER).astype(np.int16)
        shown = self._rule.outcomes(self._baseline)[person]
        score = self._as_scores(logits[rows], logits[rows])[np.arange(len(rows)), shown]
        low, high = np.max([p.low for p in parts], axis=0), np.min([p.high for p in parts], axis=0)
        changes = key[rows], person, decision, score, is_own[rows]
        stats = Reduced(removals, changes, self._as_scores(low, high), self._as_scores(high, low))
        return Screened(
            stats, sorted(index for each in refits for index in each), np.sum(uncounted, axis=0)
        )

    def scores(self, removal: int) -> Scores:
        changes = self.steps.changes(np.array([removal]), slice(self._first, None))[0]
        return self._as_scores(*[self.steps.at.logits[self._first :] + changes] * 2)

    def _as_scores(self, for_positive: Floats, for_other: Floats) -> Scores:
        if isinstance(self._rule, Amount):
            return for_positive[:, None]
        scores = np.column_stack([expit(-for_other), expit(for_positive)]).astype(np.float32)
        return scores if self.steps.at.positive else scores[:, ::-1]
