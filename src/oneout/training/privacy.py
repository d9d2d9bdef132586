"""DP-SGD (Abadi et al.): Poisson sampling, per-row gradient clipping, and Gaussian noise."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from oneout.data.dataset import EMPTY
from oneout.fingerprints import fingerprint
from oneout.members import Member, Stream
from oneout.models.blocks import padded
from oneout.models.modules import ModuleStack
from oneout.models.perceptron import PerceptronStack
from oneout.models.stack import StackedNetwork
from oneout.training.batches import Batch, Schedule
from oneout.training.descent import Gradients
from oneout.training.objectives import row_losses
from oneout.training.recipe import Privacy, sample_rate

# A sampled batch exceeds its padded size in fewer than one of e^30 steps.
OVERFLOW_EXPONENT = 30
ROWS_AT_ONCE = 32
CLIP_GUARD = 1e-6


@dataclass
class PoissonSchedule(Schedule):
    """Each step samples each person, with all their rows, at the rate batch size / training rows.

    Whether a person is sampled depends only on their id, so a removal changes nothing else.
    `public_rows` stands in for the number of training rows.
    """

    public_rows: int = 0

    @classmethod
    def like(cls, plain: Schedule, public_rows: int | None = None) -> "PoissonSchedule":
        schedule = cls(**vars(plain), public_rows=public_rows or plain.data.train_rows)
        largest, exponent = schedule.rows_of_person.max(), OVERFLOW_EXPONENT
        # Bernstein's inequality.
        slack, variance = exponent * largest / 3, plain.batch_size * largest
        most = plain.batch_size + slack + math.sqrt(slack**2 + 2 * exponent * variance)
        schedule.positions = padded(min(math.ceil(most), schedule.public_rows))
        return schedule

    def __len__(self) -> int:
        return -(-self.public_rows // self.batch_size)

    @property
    def rate(self) -> float:
        return sample_rate(self.batch_size, self.public_rows)

    @property
    def expected_rows(self) -> float:
        return self.rate * self.public_rows

    def bounds(self, privacy: Privacy) -> NDArray[np.float32]:
        """Return each row's clipping norm. A person's rows share one, so privacy is per person."""
        return (privacy.clip / self.rows_of_person).astype(np.float32)

    @cached_property
    def keys(self) -> NDArray[np.uint64]:
        ids = self.data.ids[: self.data.train_rows]
        return np.array([int(fingerprint(name)[:16], 16) for name in ids], np.uint64)

    @cached_property
    def rows_of_person(self) -> NDArray[np.int64]:
        _, person, rows = np.unique(self.keys, return_inverse=True, return_counts=True)
        return rows[person]

    def examples(self, epoch: int, members: Sequence[Member]) -> NDArray[np.int64]:
        alike = {(member.seed, member.order): member for member in members}
        drawn = {key: self._drawn(member, epoch) for key, member in alike.items()}
        examples = np.array([drawn[member.seed, member.order] for member in members])
        for batches, member in zip(examples, members, strict=True):
            is_out = np.isin(batches, member.left_out)
            # Later rows move up, to the batch positions and dropout they would get after deletion.
            for step in np.flatnonzero(is_out.any(axis=1)):
                kept = batches[step, ~is_out[step]]
                batches[step, : len(kept)], batches[step, len(kept) :] = kept, EMPTY
        return examples

    def steps(self, epoch: int) -> Callable[[int], Batch]:
        """A step with no rows still adds its noise."""
        batch, everyone = super().steps(epoch), [True] * len(self.members)
        return lambda n: batch(n)._replace(active=everyone)

    def _drawn(self, member: Member, epoch: int) -> NDArray[np.int64]:
        """Sample the rows as [step, position]. The gaps between a person's steps are geometric."""
        random, rows = member.random(Stream.ORDER, member.order, epoch), np.arange(len(self.keys))
        steps, taken = np.full(len(rows), -1), []
        while len(rows):
            chance = _uniform(self.keys[rows] ^ random.integers(2**64, dtype=np.uint64))
            gaps = np.log(chance) // math.log1p(-self.rate) if self.rate < 1 else 0 * chance
            steps = steps + 1 + gaps.astype(np.int64)
            rows, steps = rows[steps < len(self)], steps[steps < len(self)]
            taken.append(steps * len(self.keys) + rows)
        steps, rows = np.divmod(np.sort(np.concatenate(taken)), len(self.keys))
        examples = np.full((len(self), self.positions), EMPTY)
        examples[steps, np.arange(len(steps)) - np.searchsorted(steps, steps)] = rows
        return examples


def _uniform(keys: NDArray[np.uint64]) -> NDArray[np.float64]:
    """Hash each key to a number above 0 and up to 1, with SplitMix64's constants."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return ((keys >> np.uint64(11)) + 1) / 2.0**53


def private_gradients(privacy: Privacy, schedule: PoissonSchedule) -> Gradients:
    bounds = torch.from_numpy(schedule.bounds(privacy)).to(schedule.device)

    def gradients(network: StackedNetwork, batch: Batch) -> Sequence[Tensor]:
        sums = clipped_sums(network, batch, bounds[batch.examples] * (batch.shares > 0))
        return [
            total.add_(noise * (privacy.noise * privacy.clip)).div_(schedule.expected_rows)
            for total, noise in zip(sums, _noise(network, batch), strict=True)
        ]

    return gradients


def clipped_sums(network: StackedNetwork, batch: Batch, bounds: Tensor) -> list[Tensor]:
    """Sum the rows' gradients, each clipped to its norm in `bounds`, [member, position]."""
    if isinstance(network, PerceptronStack):
        return [_of_perceptrons(network, batch, bounds)]
    assert isinstance(network, ModuleStack)
    if network.traits.mixes_rows:
        raise TypeError("remedy=private needs each row's own gradient, so no batch normalisation")
    sums = []
    for slot, module in enumerate(network.networks):
        batch.step.seed_torch(slot)
        rows = batch.features[slot].view(-1, 1, *network.traits.shape)
        used = slice(int(np.flatnonzero(batch.step.filled[slot]).max(initial=0)) + 1)
        sums += _of_module(module.train(), rows[used], batch.labels[slot, used], bounds[slot, used])
    return sums


def _factors(squares: Tensor, bounds: Tensor) -> Tensor:
    return (bounds / (squares.sqrt() + CLIP_GUARD)).clamp(max=1)


def _of_perceptrons(network: PerceptronStack, batch: Batch, bounds: Tensor) -> Tensor:
    """A row's gradient in a layer is an outer product, whose norm needs only its two factors."""
    positions, unpack = batch.features.shape[1], network.architecture.unpack
    layers = [
        (matrix, bias.expand(-1, positions, -1).requires_grad_())
        for matrix, bias in unpack(network.weights.detach())
    ]
    *inputs, logits = network.units(layers, batch.features, batch.step)
    gradients = torch.autograd.grad(row_losses(logits, batch.labels).sum(), [b for _, b in layers])
    pairs = [(units.detach(), gradient) for units, gradient in zip(inputs, gradients, strict=True)]
    squares = [(a.square().sum(-1) + 1) * b.square().sum(-1) for a, b in pairs]
    factors = _factors(sum(squares[1:], squares[0]), bounds)[..., None]
    total = torch.zeros_like(network.weights)
    for (units, gradient), (matrix, bias) in zip(pairs, unpack(total), strict=True):
        gradient = gradient * factors
        matrix.copy_(units.mT.bmm(gradient))
        bias.copy_(gradient.sum(dim=1, keepdim=True))
    return total


def _of_module(module: nn.Module, rows: Tensor, labels: Tensor, bounds: Tensor) -> list[Tensor]:
    weights = {
        name: each.detach() for name, each in module.named_parameters() if each.requires_grad
    }

    def loss(weights: dict[str, Tensor], row: Tensor, label: Tensor) -> Any:
        return row_losses(torch.func.functional_call(module, weights, row).flatten(), label)

    each_row = torch.func.vmap(torch.func.grad(loss), (None, 0, 0), randomness="different")
    sums = [torch.zeros_like(each) for each in weights.values()]
    for some in (slice(n, n + ROWS_AT_ONCE) for n in range(0, len(rows), ROWS_AT_ONCE)):
        gradients = list(each_row(weights, rows[some], labels[some]).values())
        squares = torch.stack([each.reshape(len(each), -1).square().sum(1) for each in gradients])
        factors = _factors(squares.sum(0), bounds[some])
        for total, gradient in zip(sums, gradients, strict=True):
            total += torch.tensordot(factors, gradient, dims=1)
    return sums


def _noise(network: StackedNetwork, batch: Batch) -> Iterator[Tensor]:
    """Yield standard normal noise for each trainable tensor."""
    if isinstance(network, PerceptronStack):
        used = network.architecture.is_used.to(batch.step.device)
        yield batch.step.weight_noise(len(used)) * used
        return
    sizes = [each.numel() for each in network.trainable]
    noise = batch.step.weight_noise(sum(sizes) // len(batch.active)).flatten()
    for piece, weights in zip(torch.split(noise, sizes), network.trainable, strict=True):
        yield piece.view(weights.shape)
