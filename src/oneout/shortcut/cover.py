"""What is known of a linear model's removals, whoever is scored."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone

from oneout.data.dataset import Dataset
from oneout.data.encoding import parse
from oneout.errors import NoShortcutError
from oneout.learners.estimator import EstimatorLearner, Fitted
from oneout.learners.scorecard import is_scorecard
from oneout.members import Member
from oneout.shortcut.edges import edges_without
from oneout.shortcut.newton import Expansion, Indices, Steps

FEWEST_REMOVALS = 4
"""An encoding that fewer removals give costs less to refit than to expand."""
MOST_CELLS = 250_000_000
"""The most numbers that the other encodings may hold in all."""


@dataclass(frozen=True)
class Cover:
    """The first of the `problems` is the baseline's, and `which` has the one of each removal.

    Some removals move a scorecard's edges. Those that give the same edges are one problem: the
    optimum on all rows with these edges, from which their steps start.
    """

    problems: list[Steps]
    which: Indices

    @classmethod
    def of(cls, fitted: Fitted, data: Dataset) -> "Cover":
        problems, which = (
            [Steps(Expansion(fitted, data))],
            np.zeros(data.possible_removals, np.intp),
        )
        if is_scorecard(fitted.estimator):
            for removals, other in _with_other_edges(problems[0].at):
                with suppress(NoShortcutError):
                    problems.append(Steps(Expansion(other, data)))
                    which[removals] = len(problems) - 1
        return cls(problems, which)

    @property
    def solved(self) -> Indices:
        return np.flatnonzero(np.any([each.was_solved for each in self.problems], axis=0))


def _with_other_edges(at: Expansion) -> Iterator[tuple[Indices, Fitted]]:
    """Yield the commonest other encodings."""
    data, model = at.data, at.fitted.estimator
    columns = parse(data.take(np.arange(data.train_rows)))
    found = {
        n: edges_without(c.numbers, at.removed)
        for n, c in enumerate(columns)
        if c.numbers is not None
    }
    if not found:
        return
    table = pd.DataFrame({n: each.which for n, each in found.items()})
    groups = sorted(table.groupby(list(table)).indices.values(), key=len, reverse=True)
    own = [each.get("edges") for each in model[0].columns_]
    labels = tuple(sorted(at.fitted.class_of, key=at.fitted.class_of.__getitem__))
    for removals in map(np.asarray, groups[: 1 + MOST_CELLS // (2 * at.rows.size)]):
        edges = [
            found[n].lists[found[n].which[removals[0]]] if n in found else None
            for n in range(len(own))
        ]
        if edges != own and len(removals) >= FEWEST_REMOVALS:
            fixed = clone(model).set_params(stepencoder__edges=edges)
            learner = EstimatorLearner(lambda fixed=fixed: fixed, labels)
            yield removals, learner.fit(data, [Member(0)], lambda _: None)[0]
