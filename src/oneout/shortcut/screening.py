"""Deciding who flips under which removal, from the bounds on their logits."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from oneout.measures.changes import Reduced
from oneout.measures.decisions import Prediction, Scores
from oneout.measures.rules import DecisionRule, Threshold
from oneout.shortcut.intervals import Floats
from oneout.shortcut.newton import ROUNDS, Expansion, Indices, Steps, in_blocks
from oneout.shortcut.removed import Marks
from oneout.summary import ShortcutAccount

SOLVED_CELLS, REFITTED_ROWS = 3e10, 500_000
"""What counting every flip may cost: removals times the table's cells, or times its rows."""
RANGE_PAIRS = 20_000_000
"""For the range of scores, so many pairs of a person and a removal get a bound of their own."""


class Detail(IntEnum):
    """Who flips; how often, within a budget; close ranges of the scores; or every score."""

    VERDICTS, COUNTS, RANGES, SCORES = range(4)


def cut_off(rule: DecisionRule, positive: int) -> float:
    """Return the logit at which the decision changes."""
    if not isinstance(rule, Threshold):
        return 0.0
    # A threshold applies to scores that are rounded to 32 bits.
    least = np.float32(rule.probability)
    middle = (float(least) + float(np.nextafter(least, np.float32(0)))) / 2
    return float(logit(middle)) * (1 if rule.outcome == positive else -1)


@dataclass(frozen=True)
class Screened:
    """`stats` has every removal but the `refits`, and `solved` counts those that took more steps.

    `uncounted` has, for each person, how many more removals may flip them. It is 0 for anyone whom
    no other removal is proved to flip, so it changes no verdict.
    """

    stats: Reduced
    refits: list[int]
    solved: int
    uncounted: NDArray[np.int64]

    def account(self, refits: int, train_rows: int) -> ShortcutAccount:
        uncounted = {"all": self.uncounted.sum(), "test": self.uncounted[train_rows:].sum()}
        return {
            "bounded": len(self.stats.keys) - self.solved,
            "solved": self.solved,
            "refitted": refits,
            "uncounted": {part: int(count) for part, count in uncounted.items()},
        }


class _Bounds(NamedTuple):
    """As [removal, person]: how far the logit stays on the baseline's side of the cut-off."""

    removals: Indices
    people: Indices
    margin: Floats
    error: Floats
    is_own: Marks

    @property
    def flips(self) -> Marks:
        return np.asarray(self.margin < -self.error)

    @property
    def is_open(self) -> Marks:
        return np.asarray(np.abs(self.margin) <= self.error)


class Screen:
    """The people from row `first` of the expansion on, who have the `baseline` prediction."""

    def __init__(
        self, expansion: Expansion, baseline: Prediction, rule: DecisionRule, first: int = 0
    ) -> None:
        self.at, self.steps, self._first = expansion, Steps(expansion), first
        self._decisions, self._cut = baseline.decisions, cut_off(rule, expansion.positive)
        self.side = np.where(baseline.decisions == expansion.positive, 1.0, -1.0)
        self.margin = self.side * (expansion.logits[first:] - self._cut)
        self._lengths = expansion.lengths[first:]
        self.rounding = expansion.rounding[first:] + 1e-15 * np.exp(abs(self._cut))
        distance = (self.margin - self.rounding) / self._lengths
        self._nearest = np.argsort(distance, kind="stable")
        self._distances = distance[self._nearest]
        self._owner = np.full(len(expansion.rows), -1)
        self._owner[expansion.train] = expansion.owner

    def run(self, removals: Indices, wanted: Detail = Detail.COUNTS) -> Screened:
        steps, solves_all = self.steps, wanted == Detail.SCORES
        counts = wanted >= Detail.COUNTS
        steps.solve(removals, until_bounded=not solves_all)
        unsolved = removals[
            np.isinf(steps.error[removals]) | (solves_all & steps.is_rough(removals))
        ]
        self._solve_open(np.setdiff1d(removals, unsolved), SOLVED_CELLS if counts else 0)

        # The verdicts rest on this last look alone, as a further step can also loosen a bound.
        unsolved = np.union1d(unsolved, removals[np.isinf(steps.error[removals])])
        bounded, flipped = np.setdiff1d(removals, unsolved), np.zeros(len(self.margin), bool)
        doubtful = self._open(bounded, flipped)
        if len(doubtful) * len(self.at.labels) > (REFITTED_ROWS if counts else 0):
            doubtful = self._open(doubtful, flipped, for_verdicts=True)
        settled = np.setdiff1d(bounded, doubtful)
        stats, uncounted = self._reduced(
            settled,
            len(settled) if solves_all else (wanted == Detail.RANGES) * RANGE_PAIRS // len(flipped),
        )
        refits = np.union1d(unsolved, doubtful).tolist()
        return Screened(stats, refits, int(steps.was_solved[settled].sum()), uncounted)

    def scores(self, removal: int) -> Scores:
        changes = self.steps.changes(np.array([removal]), slice(self._first, None))[0]
        return self._as_scores(*[self.at.logits[self._first :] + changes] * 2)

    def _solve_open(self, removals: Indices, most_cells: float) -> None:
        steps, flipped = self.steps, np.zeros(len(self.margin), bool)
        removals = self._open(removals, flipped)
        for_verdicts = len(removals) * self.at.rows[self.at.train].size > most_cells
        removals = self._open(removals, flipped, True) if for_verdicts else removals
        for _ in range(ROUNDS):
            steps.improve(removals := removals[steps.can_improve(removals)])
            removals = self._open(
                removals[np.isfinite(steps.error[removals])], flipped, for_verdicts
            )

    def _open(self, removals: Indices, flipped: Marks, for_verdicts: bool = False) -> Indices:
        """Mark who is proved to flip, and return the removals that leave something open."""
        found = [removals[:0]]
        for block, near, _ in self._blocks(removals):
            for bounds in self._bounds(block, near):
                flipped[bounds.people] |= (bounds.flips & ~bounds.is_own).any(axis=0)
                matters = ~flipped[bounds.people] | bounds.is_own if for_verdicts else True
                found.append(block[(bounds.is_open & matters).any(axis=1)])
        return np.unique(np.concatenate(found))

    def _reduced(self, removals: Indices, furthest: int) -> tuple[Reduced, NDArray[np.int64]]:
        """So many `furthest` removals are set against everyone, and others by their reach."""
        count = len(self.margin)
        low, high, uncounted = self.margin.copy(), self.margin.copy(), np.zeros(count, np.int64)
        kinds = (np.int32, np.int32, float, bool)
        flips: list[tuple[NDArray[Any], ...]] = [tuple(np.empty(0, kind) for kind in kinds)]
        before = count
        for block, near, reach in self._blocks(removals, furthest):
            far, before = self._nearest[near:before], near
            moved = reach * self._lengths[far] + self.rounding[far]
            low[far] = np.minimum(low[far], self.margin[far] - moved)
            high[far] = np.maximum(high[far], self.margin[far] + moved)
            for bounds in self._bounds(block, near):
                people, margin, others = bounds.people, bounds.margin, ~bounds.is_own
                least = (margin - bounds.error).min(axis=0, where=others, initial=np.inf)
                most = (margin + bounds.error).max(axis=0, where=others, initial=-np.inf)
                low[people], high[people] = (
                    np.minimum(low[people], least),
                    np.maximum(high[people], most),
                )
                uncounted[people] += bounds.is_open.sum(axis=0)
                row, column = cells = bounds.flips.nonzero()
                pairs = block[row].astype(np.int32), people[column].astype(np.int32)
                flips.append((*pairs, margin[cells], bounds.is_own[cells]))
        key, person, margin, is_own = map(np.concatenate, zip(*flips, strict=True))
        score = expit(margin + self.side[person] * self._cut).astype(np.float32)
        changes = key, person, (1 - self._decisions[person]).astype(np.int16), score, is_own
        least, most = np.sort([self.side * low, self.side * high], axis=0) + self._cut
        ranges = self._as_scores(least, most), self._as_scores(most, least)
        return Reduced(removals.astype(np.int64), changes, *ranges), uncounted

    def _as_scores(self, for_positive: Floats, for_other: Floats) -> Scores:
        scores = np.column_stack([expit(-for_other), expit(for_positive)]).astype(np.float32)
        return scores if self.at.positive else scores[:, ::-1]

    def _blocks(self, removals: Indices, everyone: int = 0) -> Iterator[tuple[Indices, int, float]]:
        """Yield removals from the furthest down, how many people they may flip, and their reach."""
        reach = self.steps.reach(removals)
        order, start, size = np.argsort(-reach, kind="stable"), 0, 32
        while start < len(order):
            furthest = float(reach[order[start]])
            near = int(
                np.searchsorted(self._distances, np.inf if start < everyone else furthest, "right")
            )
            yield removals[order[start : start + size]], near, furthest
            start, size = start + size, min(2 * size, 256 if start < everyone else 2048)

    def _bounds(self, removals: Indices, near: int) -> Iterator[_Bounds]:
        radius = self.steps.error[removals] + self.steps.slack[removals]
        for part in in_blocks(near, 8 * len(removals)):
            people = self._nearest[part]
            margin = self.steps.changes(removals, people + self._first)
            margin *= self.side[people]
            margin += self.margin[people]
            error = np.outer(radius, self._lengths[people])
            error += self.rounding[people]
            is_own = removals[:, None] == self._owner[people + self._first]
            yield _Bounds(removals, people, margin, error, is_own)
