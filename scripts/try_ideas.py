"""Compare ideas for stability on the search's dev rows. No test row is read.

python scripts/try_ideas.py german adult
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from oneout.data.dataset import Dataset
from oneout.members import Member
from oneout.searches.stability.outcomes import dev_folds
from oneout.training.fit import fit_stack
from oneout.training.recipe import Recipe
from oneout.training.scoring import score_people

from workloads import workload

REMOVALS, TEACHERS, RANDOM_UNITS = 25, 5, 200
DECAY = {"german": 0.05, "adult": 0.001}

Scores = list[NDArray[np.float32]]
Idea = Callable[[Dataset, Sequence[Member]], Scores]


def trained(recipe: Recipe, data: Dataset, members: Sequence[Member]) -> Scores:
    return [score_people(each, data.features)[:, 1] for each in fit_stack(data, recipe, members)]


def distilled(recipe: Recipe, data: Dataset, members: Sequence[Member]) -> Scores:
    """A student learns the decisions of an ensemble's mean."""
    scores = []
    for member in members:
        teachers = trained(recipe, data, [member.voter(n) for n in range(TEACHERS)])
        taught = replace(data, labels=(np.mean(teachers, axis=0) > 0.5).astype(np.int64))
        scores += trained(recipe, taught, [member])
    return scores


def convex_last_layer(decay: float, data: Dataset, members: Sequence[Member]) -> Scores:
    """The hidden layer keeps its initial weights, and the last is solved exactly."""
    limit = (6 / (data.shape[0] + RANDOM_UNITS)) ** 0.5
    weights = np.random.default_rng(0).uniform(-limit, limit, (data.shape[0], RANDOM_UNITS))
    units, scores = np.maximum(data.features @ weights, 0), []
    for rows in (np.delete(np.arange(data.train_rows), member.left_out) for member in members):
        model = LogisticRegression(C=1 / (decay * len(rows)), solver="newton-cholesky", tol=1e-7)
        scores.append(model.fit(units[rows], data.labels[rows]).predict_proba(units)[:, 1])
    return scores


def main(name: str) -> None:
    data, recipe, _ = workload(name)
    annealed = replace(recipe, annealed=True, weight_decay=DECAY[name])
    ideas: dict[str, Idea] = {
        "No remedy": partial(trained, recipe),
        "Annealed": partial(trained, annealed),
        "And averaged": partial(trained, replace(annealed, averaging=0.5)),
        "And distilled": partial(distilled, annealed),
        "And in large batches": partial(
            trained, replace(annealed, batch_size=2048, learning_rate=0.002)
        ),
        "And linear": partial(trained, replace(annealed, hidden=(), learning_rate=0.01)),
        "Convex last layer": partial(convex_last_layer, DECAY[name] / 10),
    }
    folds = dev_folds(data, 5, data.train_rows < 5000, 0)
    labels = np.concatenate([fold.labels[fold.train_rows :] for fold in folds])
    for title, idea in ideas.items():
        decisions = np.hstack([_decisions(idea, fold) for fold in folds])
        accuracy = np.mean(decisions[0] == labels)
        luf = (decisions != decisions[0]).any(axis=0).mean()
        print(f"{name}, {title}: accuracy {accuracy:.1%}, LUF {luf:.2%}", flush=True)


def _decisions(idea: Idea, fold: Dataset) -> NDArray[np.bool_]:
    members = [Member(0), *(Member(0, fold.rows_of(index)) for index in range(REMOVALS))]
    return np.array(idea(fold, members))[:, fold.train_rows :] > 0.5


if __name__ == "__main__":
    for each in sys.argv[1:]:
        main(each)
