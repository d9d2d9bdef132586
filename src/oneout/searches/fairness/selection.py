"""Evaluating candidates on the dev and test rows, and the rule that selects among them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.errors import InputError
from oneout.grouping import Grouping
from oneout.measures.decisions import Decisions, is_nearly_constant
from oneout.measures.fairness import FEWEST_ROWS, as_cost
from oneout.searches.fairness.candidates import Candidate
from oneout.selection import FairnessMetrics as Metrics
from oneout.summary import ComparedGroups, measured


@dataclass(frozen=True)
class Evaluator:
    """Creating one checks, before any training, that the dev rows can give the `measure`."""

    data: Dataset
    dev_rows: int
    groups: Grouping
    measure: str

    def __post_init__(self) -> None:
        if self.large.sum() < 2:
            largest = sorted(self.dev_sizes.items(), key=lambda each: -each[1])[:10]
            listed = "; ".join(f"{name}: {size}" for name, size in largest)
            raise InputError(
                f"Fairness needs two groups with {FEWEST_ROWS} dev rows each, and the largest have "
                f"these: {listed}. Use fewer --group columns, more rows or a larger dev_share."
            )
        known = self.groups.measures(self.data.labels, self.parts["dev"], self.large)
        if known.get(self.measure) is None:
            usable = ", ".join(name for name, value in known.items() if value is not None)
            raise InputError(f"measure must be one of {usable}; got {self.measure}.")
        if split := self.measure.partition(".")[2]:
            inside = self.groups.intersections.counts(self.parts["dev"])[self.groups.splits[split]]
            if (fewest := min(inside.sum(), self.dev_rows - inside.sum())) < FEWEST_ROWS:
                raise InputError(
                    f"One side of the split {split} has {fewest} dev rows, and selecting by it "
                    f"needs {FEWEST_ROWS}. Choose another measure."
                )

    @cached_property
    def dev_sizes(self) -> dict[str, int]:
        return self.groups.sizes(self.parts["dev"])

    @property
    def described(self) -> ComparedGroups:
        return self.groups.described(self.dev_sizes, "dev")

    @cached_property
    def parts(self) -> dict[str, NDArray[np.intp]]:
        ends = np.cumsum([self.data.train_rows, self.dev_rows])
        train, dev, test = np.split(np.arange(len(self.data.labels)), ends)
        return {"train": train, "dev": dev, "test": test}

    @cached_property
    def large(self) -> NDArray[np.bool_]:
        """The groups that set ε, on every part."""
        return self.groups.large(self.dev_sizes)

    def metrics(self, decisions: Decisions, part: str) -> Metrics:
        rows, labels = self.parts[part], self.data.labels
        right = np.sum(decisions[rows] == labels[rows])
        return {
            "accuracy": float(right / len(rows)),
            **self.groups.measures(decisions, rows, self.large),
            "nearly_constant": is_nearly_constant(decisions[rows], labels[rows]),
            "beats_majority": bool(right > np.bincount(labels[rows]).max()),
        }


def best_typical(dev: Mapping[Candidate, Metrics], measure: str) -> Candidate:
    """Return the most accurate. Of those that tie it is the fairest, which is hardest to beat."""
    typical = (candidate for candidate in dev if candidate.role == "typical")
    return min(
        typical, key=lambda c: (-dev[c]["accuracy"], as_cost(measure, measured(dev[c], measure)))
    )


def free(
    among: Iterable[Candidate], typical: Candidate, dev: Mapping[Candidate, Metrics], measure: str
) -> list[Candidate]:
    """Return those that are as accurate as the typical model and fairer, the fairest first.

    Giving everyone the commonest outcome is fair to all groups, so a model must do better.
    """

    def cost(candidate: Candidate) -> tuple[float, float]:
        return as_cost(measure, measured(dev[candidate], measure)), -dev[candidate]["accuracy"]

    accurate = (c for c in among if dev[c]["accuracy"] >= dev[typical]["accuracy"])
    return sorted(
        (c for c in accurate if cost(c)[0] < cost(typical)[0] and dev[c]["beats_majority"]),
        key=cost,
    )
