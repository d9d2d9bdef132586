"""The bridge from torch to the compiled functions, whose machine code is cached on disk."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from oneout.data.dataset import Dataset, Rescaling
from oneout.data.sparse_rows import SparseRows
from oneout.fingerprints import code_fingerprint
from oneout.members import Member
from oneout.models.blocks import SIDE
from oneout.models.perceptron import PerceptronStack
from oneout.models.stack import Step
from oneout.training.batches import Schedule
from oneout.training.compiled import losses
from oneout.training.compiled.losses import Fairness, Loss
from oneout.training.compiled.products import Sparse
from oneout.training.compiled.smoothing import count_votes
from oneout.training.compiled.steps import Adam, Dropout, Private, Table, take_steps
from oneout.training.objectives import Objective, cross_entropy, squared_error
from oneout.training.privacy import PoissonSchedule
from oneout.training.recipe import Penalty, Recipe
from oneout.training.robust import TRADES_START, Pgd, Trades

STRETCH_ROWS, MEMBER_ROWS = 262_144, 16_384
"""Roughly how many rows one Lightning step trains on: in all, and at least for each member."""
NOISY_STEPS = 16
"""The most steps for which DP-SGD's noise is held in memory at once."""
SPARSE_SHARE = 1 / 3
LOCK = "compiling.lock"
NO_DROPOUT = Dropout(np.zeros((0, 0, 0), bool), np.zeros(0, np.float32))


def _entries(version: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Compile the entry points. Numba's cache misses edits to callees, but not to `version`."""

    def steps(*arguments: Any) -> int:
        take_steps(*arguments)
        return len(version)

    def votes(*arguments: Any) -> int:
        count_votes(*arguments)
        return len(version)

    entries: tuple[Any, Any] = numba.njit(steps), numba.njit(votes)
    # With no folder to write to, as in a read-only container, each process compiles for itself.
    with suppress(RuntimeError):
        for entry in entries:
            entry.enable_caching()
            # Numba lists an entry before it writes it, so another process could load other code.
            lock = FileLock(Path(entry.stats.cache_path, LOCK), mode=0o666)
            entry.compile = lock(entry.compile)
    return entries


_take_steps, _count_votes = _entries(code_fingerprint("training", "models/blocks", "data/dataset"))


def compiled_loss(objective: Objective, classes: int) -> Loss | None:
    """Return the objective's compiled form, if it has one."""
    if objective in (cross_entropy, squared_error):
        return Loss(losses.PLAIN, classes)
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
    """Consecutive steps of an epoch, from step `first`. `examples` is [member, step, position]."""

    examples: NDArray[np.int64]
    epoch: int
    first: int

    def steps(self, seed: int) -> list[Step]:
        """Return a Step for each, from which its noise is seeded."""
        _, steps, positions = self.examples.shape
        filled = np.ones((1, positions), bool)
        return [Step([Member(seed)], self.epoch, self.first + n, filled) for n in range(steps)]


class CompiledDescent:
    """Trains the stack's weights in place, one stretch of steps at a time.

    Dropout, sample weights and a differential `penalty` go with the plain loss alone. A stretch
    grows as the stack shrinks, so a fit that is cut short `is_stepwise`.
    """

    def __init__(
        self,
        network: PerceptronStack,
        schedule: Schedule,
        recipe: Recipe,
        loss: Loss,
        penalty: Penalty | None,
        is_stepwise: bool,
    ) -> None:
        self._schedule, self._loss, self._architecture = schedule, loss, network.architecture
        self._dropout = [tuple(each) for each in network.dropout_rates.tolist()]
        shared = STRETCH_ROWS // len(schedule.members) if network.dropout is None else 0
        rows = max(shared, MEMBER_ROWS)
        longest = 1 if is_stepwise else rows // schedule.batch_size // (1 + 2 * loss.steps)
        self._length = max(min(longest, NOISY_STEPS) if recipe.privacy else longest, 1)
        data, has_hidden = schedule.data, len(network.architecture.widths) > 2
        is_plain = loss.kind == losses.PLAIN and recipe.privacy is None
        skips_zeros = has_hidden and is_plain
        is_sparse = skips_zeros and isinstance(data.features, SparseRows)
        dense_rows = 0 if is_sparse else data.train_rows
        features = np.require(data.features[:dense_rows], requirements=["C", "W"])
        labels = np.array(data.labels[: data.train_rows], np.float64)
        row_weights = np.array(() if data.weights is None else data.weights, np.float64)
        groups = np.array(penalty.groups if penalty else (), np.uint64)
        table = Table(features, labels, row_weights, groups)
        self._tables = [table] * len(schedule.members)
        if data.is_amount:
            scales = schedule.amount_scales
            self._tables = [table._replace(labels=(labels - c) / s) for c, s in scales]
        self._fairness = [_fairness(penalty, recipe, data, each) for each in schedule.members]
        self._plain_epochs = penalty.plain_epochs if penalty else 0
        self._privacy = recipe.privacy
        rescalings = [data.rescalings.get(member.sample) for member in schedule.members]
        padding = ((0, 0), (0, network.architecture.stored[0] - features.shape[1]))
        self._rescalings = [each and np.pad(np.array(each), padding) for each in rescalings]
        self._sparse: Sparse | None = None
        if is_sparse:
            rows_of = (data.features.columns, data.features.values)
            columns, values = (np.require(each, requirements=["C", "W"]) for each in rows_of)
            self._sparse = Sparse(columns, values, np.full(len(values), values.shape[1], np.uint32))
        elif skips_zeros:
            self._sparse = sparse_form(features, rescalings)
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
        examples = self._schedule.examples(epoch, self._schedule.members)
        for first in range(0, len(self._schedule), self._length):
            yield Stretch(examples[:, first : first + self._length], epoch, first)

    def step(self, stretch: Stretch, rate_factor: float) -> int:
        members, architecture = self._schedule.members, self._architecture
        shared = (architecture.layout, float(architecture.leak))

        @lru_cache(maxsize=1)
        def noise_of(seed: int) -> tuple[Any, ...]:
            return self._starts(stretch, seed), self._private(stretch, seed)

        dropout_of = lru_cache(maxsize=1)(partial(self._dropout_of, stretch))
        for slot, member in enumerate(members):
            adam, fairness, rates = self._adams[slot], self._fairness[slot], self._dropout[slot]
            _take_steps(
                adam._replace(rate=adam.rate * rate_factor),
                *shared,
                self._tables[slot],
                self._sparse,
                self._rescalings[slot],
                stretch.examples[slot],
                self._loss,
                fairness if stretch.epoch >= self._plain_epochs else fairness._replace(weight=0.0),
                dropout_of(member.seed, rates) if any(rates) else NO_DROPOUT,
                *noise_of(member.seed),
            )
        return int(stretch.examples.shape[1])

    def _dropout_of(self, stretch: Stretch, seed: int, rates: tuple[float, ...]) -> Dropout:
        edges = np.cumsum([0, *self._architecture.stored[1:-1]]).tolist()
        kept = np.empty((*stretch.examples.shape[1:], edges[-1]), bool)
        for out, step in zip(kept, stretch.steps(seed), strict=True):
            for depth, (start, end) in enumerate(pairwise(edges)):
                out[:, start:end] = step.uniform(end - start, depth).numpy()[0] >= rates[depth]
        return Dropout(kept, np.reciprocal(1 - np.array(rates, np.float32)))

    def _starts(self, stretch: Stretch, seed: int) -> NDArray[np.float32] | None:
        _, steps, positions = stretch.examples.shape
        if self._loss.kind == losses.PLAIN:
            return None
        if self._loss.kind == losses.PGD:
            return np.zeros((steps, positions, 0), np.float32)
        width = self._architecture.widths[0]
        return (TRADES_START * torch.cat([s.normal(width) for s in stretch.steps(seed)])).numpy()

    def _private(self, stretch: Stretch, seed: int) -> Private | None:
        schedule, privacy, used = self._schedule, self._privacy, self._architecture.is_used
        if privacy is None or not isinstance(schedule, PoissonSchedule):
            return None
        noise = torch.cat([step.weight_noise(len(used)) for step in stretch.steps(seed)])
        noise *= used * (privacy.noise * privacy.clip)
        return Private(schedule.bounds(privacy), noise.numpy(), schedule.expected_rows)


def _fairness(penalty: Penalty | None, recipe: Recipe, data: Dataset, member: Member) -> Fairness:
    counts = np.zeros((2, len(penalty.attributes) if penalty else 0), np.float32)
    if penalty is None:
        return Fairness(counts)
    weight, sign = recipe.tuning_of(member, penalty.weight).weight, 2.0 * penalty.favourable - 1
    return Fairness(counts, float(weight), float(penalty.target), sign, len(data.rows_for(member)))


def sparse_form(
    features: NDArray[np.float32], rescalings: Sequence[Rescaling | None] = ()
) -> Sparse | None:
    """Return the features in sparse form if, as with one-hot columns, most are zeros."""
    is_filled = features != 0
    is_filled |= np.any([each.centre != 0 for each in rescalings if each], axis=0)
    counts = is_filled.sum(axis=1, dtype=np.uint32)
    if counts.max() > SPARSE_SHARE * features.shape[1]:
        return None
    is_entry, where = np.arange(counts.max()) < counts[:, None], np.flatnonzero(is_filled)
    columns, values = np.zeros(is_entry.shape, np.uint32), np.zeros(is_entry.shape, np.float32)
    columns[is_entry], values[is_entry] = where % features.shape[1], features.take(where)
    return Sparse(columns, values, counts)


def smoothed_votes(network: PerceptronStack, people: Tensor, noise: Tensor) -> Tensor:
    """Return how many noisy copies of each person get each class, as [person, class]."""
    architecture = network.architecture
    padding = (0, architecture.stored[0] - people.shape[1], 0, SIDE)
    rows = (functional.pad(each, padding).numpy()[:-SIDE] for each in (people, noise))
    votes = torch.zeros(len(people), max(architecture.widths[-1], 2))
    weights = network.weights.detach()[0].numpy()
    _count_votes(weights, architecture.layout, float(architecture.leak), *rows, votes.numpy())
    return votes
