"""The shortcut's statistics under a decision rule, which has one cut-off or several."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.special import expit, logit

from oneout.errors import NoShortcutError
from oneout.measures.amounts import HIGHER, LOWER, Amount
from oneout.measures.bands import Bands
from oneout.measures.changes import Reduced
from oneout.measures.decisions import Prediction, Scores
from oneout.measures.rules import TOP_CLASS, DecisionRule, Threshold
from oneout.shortcut.cover import Cover
from oneout.shortcut.intervals import Floats
from oneout.shortcut.newton import Indices, Scored
from oneout.shortcut.screening import Detail, Screen, Screened


def cuts_of(rule: DecisionRule, baseline: Prediction, positive: int) -> list[tuple[Floats, Floats]]:
    """Return each logit at which a person's decision changes, and on which side of it they are."""
    ones = np.ones(len(baseline.decisions))
    if isinstance(rule, Amount):
        amounts, margins = baseline.scores[:, 0], rule.margins(baseline.scores)
        return [(amounts - margins, ones), (amounts + margins, -ones)]
    if rule == TOP_CLASS:
        return [(0 * ones, np.where(baseline.decisions == positive, 1.0, -1.0))]
    if not isinstance(rule, Threshold | Bands):
        raise NoShortcutError(f"the proof does not cover the rule {rule.name}")
    cuts = []
    for each in rule.thresholds if isinstance(rule, Bands) else [rule]:
        # A threshold applies to scores that are rounded to 32 bits.
        least = np.float32(each.probability)
        cut = logit((float(least) + float(np.nextafter(least, np.float32(0)))) / 2)
        side = np.where(each.apply(baseline).decisions == positive, 1.0, -1.0)
        cuts.append((ones * (cut if each.outcome == positive else -cut), side))
    return cuts


class Verdicts:
    """For `people`, as each of the cover's problems has them, with the `baseline` prediction."""

    def __init__(
        self, cover: Cover, baseline: Prediction, rule: DecisionRule, people: Sequence[Scored] = ()
    ) -> None:
        self._cover, self._baseline, self._rule = cover, baseline, rule
        self._people = people or [each.at.scored() for each in cover.problems]
        self._at = at = cover.problems[0].at
        means = at.loss.mean(self._people[0].logits)
        if not np.allclose(baseline.scores[:, at.positive], means, atol=1e-6 * at.loss.unit):
            raise NoShortcutError("its encoding of a person depends on who else is scored")
        self.cuts = cuts_of(rule, baseline, at.positive)
        # Bands count up with their class's score, and two classes with the second's.
        self._rises = (rule.outcome if isinstance(rule, Bands) else 1) == at.positive

    def run(self, removals: Indices, wanted: Detail = Detail.COUNTS) -> Screened:
        which = self._cover.which[removals]
        problems = range(len(self._people))
        parts, refits, uncounted = zip(
            *(self._run(n, removals[which == n], wanted) for n in problems), strict=True
        )
        return Screened(Reduced.of_apart(parts), sorted(chain(*refits)), np.sum(uncounted, axis=0))

    def _run(self, problem: int, removals: Indices, wanted: Detail) -> Screened:
        found, steps = [], self._cover.problems[problem]
        for cut, side in self.cuts:
            found.append(Screen(steps, cut, side, self._people[problem]).run(removals, wanted))
            removals = found[-1].stats.keys
        parts, refits, uncounted = zip(*found, strict=True)
        columns = list(map(np.concatenate, zip(*(each.changes for each in parts), strict=True)))
        is_kept = np.isin(columns[0], removals) if len(parts) > 1 else slice(None)
        key, person, side, logits, is_own = (c[is_kept] for c in columns)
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
        steps, people = self._cover.problems[n := self._cover.which[removal]], self._people[n]
        changes = steps.changes(np.array([removal]), slice(None), people)[0]
        return self._as_scores(*[people.logits + changes] * 2)

    def _as_scores(self, for_positive: Floats, for_other: Floats) -> Scores:
        if isinstance(self._rule, Amount):
            return for_positive[:, None]
        scores = np.column_stack([expit(-for_other), expit(for_positive)]).astype(np.float32)
        return scores if self._at.positive else scores[:, ::-1]
