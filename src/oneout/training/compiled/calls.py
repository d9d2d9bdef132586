"""From torch's side to the compiled functions, whose machine code is kept on disk."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from oneout.data.dataset import Dataset
from oneout.fingerprints import code_fingerprint
from oneout.members import Member
from oneout.models.blocks import SIDE
from oneout.models.perceptron import PerceptronStack
from oneout.models.stack import Step
from oneout.training.batches import Schedule
from oneout.training.compiled import losses
from oneout.training.compiled.losses import Loss
from oneout.training.compiled.products import Sparse
from oneout.training.compiled.smoothing import count_votes
from oneout.training.compiled.steps import Adam, Table, take_steps
from oneout.training.objectives import Objective, cross_entropy
from oneout.training.recipe import Recipe
from oneout.training.robust import TRADES_START, Pgd, Trades

STRETCH_ROWS = 16_384
"""About so many rows of each member lie between two of Lightning's steps."""
SPARSE_SHARE = 1 / 3


def _entries(version: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Numba's cache sees no change to a function's callees, but does see one to its closure."""

    def steps(*arguments: Any) -> int:
        take_steps(*arguments)
        return len(version)

    def votes(*arguments: Any) -> int:
        count_votes(*arguments)
        return len(version)

    return numba.njit(cache=True)(steps), numba.njit(cache=True)(votes)


_take_steps, _count_votes = _entries(code_fingerprint("training", "models/blocks", "data/dataset"))


def compiled_loss(objective: Objective, data: Dataset, recipe: Recipe) -> Loss | None:
    """Return the objective's compiled form, if it has one for this data and recipe."""
    classes = len(data.classes)
    if recipe.optimiser != "adam" or recipe.privacy or data.features.dtype != np.float32:
        return None
    if objective is cross_entropy:
        return Loss(losses.CROSS_ENTROPY, classes)
    if not isinstance(objective, Pgd | Trades) or classes != 2:
        return None
    kind, weight = (
        (losses.PGD, objective.clean_share)
        if isinstance(objective, Pgd)
        else (losses.TRADES, objective.weight)
    )
    attack = objective.attack
    ball = (attack.norm == "l2", float(attack.radius), attack.steps, float(attack.step_size))
    return Loss(kind, classes, float(weight), *ball)


class Stretch(NamedTuple):
    """The steps of an epoch from the one numbered `first`, as [member, step, place]."""

    examples: NDArray[np.int64]
    epoch: int
    first: int


class CompiledDescent:
    """Trains the stack's weights in place."""

    def __init__(
        self, network: PerceptronStack, schedule: Schedule, recipe: Recipe, loss: Loss
    ) -> None:
        self._schedule, self._loss, self._architecture = schedule, loss, network.architecture
        self._length = max(STRETCH_ROWS // schedule.batch_size // (1 + 2 * loss.steps), 1)
        has_hidden = len(network.architecture.widths) > 2
        self._table = _table(schedule.data, has_hidden and loss.kind == losses.CROSS_ENTROPY)
        weights = network.weights.detach()
        means, squares = torch.zeros(2, *weights.shape).numpy()
        self._adams = [
            Adam(
                weights.numpy()[slot],
                means[slot],
                squares[slot],
                np.zeros(1, np.int64),
                *map(float, (tuning.learning_rate, tuning.weight_decay, recipe.adam_epsilon)),
            )
            for slot, tuning in enumerate(map(recipe.tuning_of, schedule.members))
        ]

    def __len__(self) -> int:
        return -(-len(self._schedule) // self._length)

    def batches(self, epoch: int) -> Iterator[Stretch]:
        examples = self._schedule.examples(epoch)
        for first in range(0, len(self._schedule), self._length):
            yield Stretch(examples[:, first : first + self._length], epoch, first)

    def step(self, stretch: Stretch, rate_factor: float) -> int:
        members, architecture = self._schedule.members, self._architecture
        shared = (architecture.layout, float(architecture.leak), self._table)
        starts = {seed: self._starts(stretch, seed) for seed in {m.seed for m in members}}
        for member, adam, examples in zip(members, self._adams, stretch.examples, strict=True):
            slowed = adam._replace(rate=adam.rate * rate_factor)
            _take_steps(slowed, *shared, examples, self._loss, starts[member.seed])
        return int(stretch.examples.shape[1])

    def _starts(self, stretch: Stretch, seed: int) -> NDArray[np.float32]:
        _, steps, places = stretch.examples.shape
        if self._loss.kind != losses.TRADES:
            return np.zeros((steps, places, 0), np.float32)
        filled, width = np.ones((1, places), bool), self._architecture.widths[0]
        numbers = range(stretch.first, stretch.first + steps)
        drawn = [Step([Member(seed)], stretch.epoch, n, filled).normal(width) for n in numbers]
        return (TRADES_START * torch.cat(drawn)).numpy()


def _table(data: Dataset, may_be_sparse: bool) -> Table:
    """One-hot columns are mostly zeros, and the first layer then skips those."""
    features = np.require(data.features[: data.train_rows], requirements=["C", "W"])
    counts = np.count_nonzero(features, axis=1)
    if not may_be_sparse or counts.max() > SPARSE_SHARE * features.shape[1]:
        counts = counts[:0]
    is_entry = np.arange(counts.max(initial=0)) < counts[:, None]
    columns, values = np.zeros(is_entry.shape, np.uint32), np.zeros(is_entry.shape, np.float32)
    where = features[: len(counts)].nonzero()
    columns[is_entry], values[is_entry] = where[1], features[where]
    labels = np.array(data.labels[: data.train_rows], np.int64)
    return Table(features, Sparse(columns, values, counts.astype(np.uint32)), labels)


def smoothed_votes(network: PerceptronStack, people: Tensor, noise: Tensor) -> Tensor:
    """Return how many noisy copies of each person get each class, as [person, class]."""
    architecture = network.architecture
    spare = (0, architecture.stored[0] - people.shape[1], 0, SIDE)
    rows = (functional.pad(each, spare).numpy()[:-SIDE] for each in (people, noise))
    votes = torch.zeros(len(people), max(architecture.widths[-1], 2))
    weights = network.weights.detach()[0].numpy()
    _count_votes(weights, architecture.layout, float(architecture.leak), *rows, votes.numpy())
    return votes
