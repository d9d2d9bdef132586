"""Group fairness, from counts over the intersections of some protected attributes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

FEWEST_ROWS = 30
"""A smaller group's rate is mostly noise, so it counts only towards `epsilon_all`."""
MARGINALISED = "marginalised"

Counts = NDArray[Any]
"""[..., group]"""


def rate(positives: Counts, sizes: Counts, prior: float = 0.5) -> NDArray[np.float64]:
    return np.asarray((positives + prior) / (sizes + 2 * prior), np.float64)


def epsilon(positives: Counts, sizes: Counts) -> NDArray[np.float64]:
    """Return the ε of differential fairness, or NaN for fewer than two groups.

    >>> epsilon(np.array([3, 1]), np.array([4, 4])).round(4).item()
    0.8473
    """
    if sizes.shape[-1] < 2:
        return np.full(sizes.shape[:-1], np.nan)
    rates = rate(positives, sizes)
    return np.asarray(np.ptp(np.log([rates, 1 - rates]), axis=-1).max(axis=0))


def parity(
    positives: Counts, sizes: Counts, inside: NDArray[np.bool_], prior: float = 0.5
) -> dict[str, NDArray[np.float64]]:
    """Return δ-DP and the p%-rule between the groups `inside` and the rest, or NaN.

    >>> found = parity(np.array([3, 1]), np.array([4, 4]), np.array([True, False]))
    >>> [value.round(2).item() for value in found.values()]
    [0.4, 42.86]
    """
    hits, rows = (
        [counts[..., side].sum(axis=-1) for side in (inside, ~inside)]
        for counts in (positives, sizes)
    )
    rates = np.where(np.greater(rows, 0), rate(np.array(hits), np.array(rows), prior), np.nan)
    return {"delta": np.ptp(rates, axis=0), "p_rule": 100 * rates.min(axis=0) / rates.max(axis=0)}


@dataclass(frozen=True)
class Intersections:
    """Intersectional groups: each person's group in `codes`, each group's `values` by column."""

    codes: NDArray[np.intp]
    values: dict[str, NDArray[np.str_]]

    @classmethod
    def of(cls, columns: Mapping[str, NDArray[np.object_]]) -> "Intersections":
        levels, coded = zip(
            *(np.unique(v.astype(str), return_inverse=True) for v in columns.values()), strict=True
        )
        shape = list(map(len, levels))
        present, codes = np.unique(np.ravel_multi_index(coded, shape), return_inverse=True)
        indices = np.unravel_index(present, shape)
        return cls(codes, {name: levels[n][indices[n]] for n, name in enumerate(columns)})

    @property
    def names(self) -> list[str]:
        return [", ".join(values) for values in zip(*self.values.values(), strict=True)]

    @property
    def attributes(self) -> NDArray[np.float32]:
        """One-hot [group, attribute], with a single attribute for a column of two values."""
        marks = [values[:, None] == np.unique(values) for values in self.values.values()]
        return np.hstack([each[:, 1:] if each.shape[1] <= 2 else each for each in marks]).astype(
            np.float32
        )

    def counts(self, rows: NDArray[Any], marked: NDArray[Any] | None = None) -> Counts:
        """Count each group's people among the rows, or only those who are marked."""
        weights = None if marked is None else marked[rows]
        return np.bincount(self.codes[rows], weights, len(next(iter(self.values.values()))))

    def worst_off(self, rows: NDArray[Any], favoured: NDArray[np.bool_]) -> dict[str, str]:
        """Return the group with the lowest favourable rate in the rows, preferring large ones."""
        sizes = self.counts(rows)
        group = np.lexsort((rate(self.counts(rows, favoured), sizes), sizes < FEWEST_ROWS))[0]
        return {name: str(values[group]) for name, values in self.values.items()}

    def epsilon_between(
        self, rows: NDArray[Any], favoured: NDArray[np.bool_], large: NDArray[np.bool_]
    ) -> dict[str, list[str]]:
        """Name the two groups that set `epsilon`, and those for `epsilon_all`, the lower first."""
        sizes = self.counts(rows)
        rates, found = rate(self.counts(rows, favoured), sizes), {}
        for name, chosen in (("epsilon", large & (sizes > 0)), ("epsilon_all", sizes > 0)):
            if len(ranked := np.flatnonzero(chosen)[np.argsort(rates[chosen], kind="stable")]) > 1:
                found[name] = [self.names[ranked[0]], self.names[ranked[-1]]]
        return found

    def splits(self, marginalised: Mapping[str, str]) -> dict[str, NDArray[np.bool_]]:
        """Mark the groups that share each value of the marginalised one, and that group itself."""
        sides = {name: self.values[name] == value for name, value in marginalised.items()}
        return sides | (
            {MARGINALISED: np.all(list(sides.values()), axis=0)} if len(sides) > 1 else {}
        )


def group_measures(
    positives: Counts,
    sizes: Counts,
    splits: Mapping[str, NDArray[np.bool_]],
    large: NDArray[np.bool_],
) -> dict[str, NDArray[np.float64]]:
    """Return `epsilon` of the `large` groups, `epsilon_all`, `delta.SPLIT` and `p_rule.SPLIT`."""
    present = sizes.reshape(-1, len(large)).any(axis=0)
    chosen = {"epsilon": large & present, "epsilon_all": present}
    found = {name: epsilon(positives[..., each], sizes[..., each]) for name, each in chosen.items()}
    for split, inside in splits.items():
        found |= {
            f"{name}.{split}": value for name, value in parity(positives, sizes, inside).items()
        }
    return found


def as_cost(measure: str, value: Any) -> Any:
    """Set a measure's sign so that lower is fairer."""
    return -value if measure.startswith("p_rule") else value
