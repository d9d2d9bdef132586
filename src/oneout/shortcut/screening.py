"""Who crosses one cut-off under which removal, from the bounds on their logits."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.measures.changes import Reduced
from oneout.shortcut.intervals import Floats
from oneout.shortcut.newton import ROUNDS, Indices, Scored, Steps, in_blocks
from oneout.shortcut.removed import Marks

SOLVED_CELLS, REFITTED_ROWS = 3e10, 500_000
"""What counting every flip may cost: removals times the table's cells, or times its rows."""
RANGE_PAIRS = 20_000_000
"""For the range of scores, so many pairs of a person and a removal get a bound of their own."""


class Detail(IntEnum):
    """Who flips; how often, within a budget; close ranges of the scores; or every score."""

    VERDICTS, COUNTS, RANGES, SCORES = range(4)


class Screened(NamedTuple):
    """`stats` has every removal but the `refits`.

    `uncounted` has, for each person, how many more removals may flip them. It is 0 for anyone whom
    no other removal is proved to flip, so it changes no verdict.
    """

    stats: Reduced
    refits: list[int]
    uncounted: NDArray[np.int64]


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
    """Some `people`, each of whom the baseline puts on a `side` of their `cut`: +1 or −1."""

    def __init__(self, steps: Steps, cut: Floats, side: Floats, people: Scored) -> None:
        self.at, self._people, self._lengths = steps.at, people, people.lengths
        self.steps, self._cut, self.side = steps, cut, side
        self.margin = side * (people.logits - cut)
        self.rounding = people.rounding + 1e-15 * np.exp(self.at.loss.growth * abs(cut))
        distance = (self.margin - self.rounding) / self._lengths
        self._nearest = np.argsort(distance, kind="stable")
        self._distances = distance[self._nearest]

    def run(self, removals: Indices, wanted: Detail) -> Screened:
        """Its statistics have logits for scores, and for each new decision the side of the cut."""
        steps, solves_all = self.steps, wanted == Detail.SCORES
        counts = wanted >= Detail.COUNTS
        if (
            wanted <= Detail.COUNTS
            and (reach := steps.reach(removals).max(initial=0)) < self._distances[0]
        ):
            moved, none = reach * self._lengths + self.rounding, removals[:0].astype(np.int32)
            changes = none, none, none.astype(np.int16), none.astype(float), none.astype(bool)
            ends = (self._people.logits + sign * moved for sign in (-1, 1))
            return Screened(Reduced(removals, changes, *ends), [], np.zeros(len(moved), np.int64))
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
        return Screened(stats, refits, uncounted)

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
        low, high, uncounted = (
            np.full(count, np.inf),
            np.full(count, -np.inf),
            np.zeros(count, np.int64),
        )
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
        logits = self._cut[person] + self.side[person] * margin
        changes = key, person, -self.side[person].astype(np.int16), logits, is_own
        ends = np.where(self.side > 0, [low, high], [-high, -low]) + self._cut
        return Reduced(removals.astype(np.int64), changes, *ends), uncounted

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
            margin = self.steps.changes(removals, people, self._people)
            margin *= self.side[people]
            margin += self.margin[people]
            error = np.outer(radius, self._lengths[people])
            error += self.rounding[people]
            is_own = removals[:, None] == self._people.owner[people]
            yield _Bounds(removals, people, margin, error, is_own)
