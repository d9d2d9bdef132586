"""A stack of ordinary torch modules, which run one after another and not as a batched product."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from oneout.members import Member, Stream, seed_globally
from oneout.models.stack import StackedNetwork, Step

ModuleFactory = Callable[[int, int], nn.Module]
"""Given the numbers of features and classes, returns a module from rows to logits."""


class Traits(NamedTuple):
    """A module's input shape, its number of logits, and whether it uses batch statistics."""

    shape: tuple[int, ...]
    logits: int
    mixes_rows: bool


class ModuleStack(StackedNetwork):
    """One torch module for each member.

    Padding stays in the batch, so that the other rows keep their dropout masks. A module with batch
    statistics gets only the real rows.
    """

    def __init__(self, modules: Sequence[nn.Module], traits: Traits) -> None:
        super().__init__()
        self.networks = nn.ModuleList(modules)
        self.traits = traits
        self.fewest_rows = 2 if traits.mixes_rows else 1

    @classmethod
    def of(
        cls, factory: ModuleFactory, shape: tuple[int, ...], classes: int, members: Sequence[Member]
    ) -> "ModuleStack":
        modules = [_build(factory, shape, classes, member) for member in members]
        weights = [
            id(each) for module in modules for each in module.parameters() if each.requires_grad
        ]
        if len(set(weights)) < len(weights):
            raise TypeError("the factory must build a new module each time, but two share a layer")
        return cls(modules, _traits(modules[0], shape, classes))

    def alone(self, slot: int) -> "ModuleStack":
        return ModuleStack([self.networks[slot]], self.traits)

    def forward(self, features: Tensor, step: Step | None = None) -> Tensor:
        slots = zip(self.networks, features, strict=True)
        return torch.stack([self._logits(n, *each, step) for n, each in enumerate(slots)])

    def _logits(self, slot: int, module: nn.Module, rows: Tensor, step: Step | None) -> Tensor:
        if module.training != (step is not None):
            module.train(step is not None)
        shape = len(rows), self.traits.logits

        def logits_of(own: Tensor) -> Tensor:
            logits: Tensor = module(own.view(-1, *self.traits.shape))
            return logits.reshape(len(own), -1)

        if step is not None:
            if not (filled := step.filled[slot]).any():
                return rows.new_zeros(shape)
            step.seed_torch(slot)
            if self.traits.mixes_rows and not filled.all():
                chosen = torch.from_numpy(np.flatnonzero(filled)).to(rows.device)
                return rows.new_zeros(shape).index_put((chosen,), logits_of(rows[chosen]))
        # A module may change its input in place.
        return logits_of(rows.clone()).to(rows.dtype)


def _build(
    factory: ModuleFactory, shape: tuple[int, ...], classes: int, member: Member
) -> nn.Module:
    seed = int(member.random(Stream.WEIGHTS).integers(2**32))
    seed_globally(seed)
    module = factory(math.prod(shape), classes)
    if not isinstance(module, nn.Module):
        raise TypeError(f"the factory must return a torch.nn.Module, got {type(module).__name__}")
    with torch.no_grad():
        # Lazy layers make their weights at their first call.
        module.eval()(torch.zeros(2, *shape))
        if member.nudge is not None:
            weights = next(p for p in module.parameters() if p.requires_grad and p.any())
            moved = weights.flatten().clone()
            member.flip_last_bit(moved.numpy())
            weights.copy_(moved.view(weights.shape))
    return module


@torch.no_grad()
def _traits(module: nn.Module, shape: tuple[int, ...], classes: int) -> Traits:
    if isinstance(module, nn.Sequential) and isinstance(module[-1], nn.Sigmoid | nn.Softmax):
        raise TypeError(f"the module must return logits, so drop its last layer, {module[-1]}")
    rows = torch.rand(4, *shape, generator=torch.Generator().manual_seed(0))
    output, shapes = module(rows[:2]), [(2, classes), *([(2, 1), (2,)] if classes <= 2 else [])]
    if tuple(output.shape) not in shapes:
        raise TypeError(f"two rows must give logits of shape {shapes[0]}, got {output.shape}")
    if not torch.equal(output, module(rows[:2])):
        raise TypeError("it is random outside training too: give dropout training=self.training")
    changed = torch.cat([rows[:3], rows[3:] + 1])
    first, second = (_in_training(module, batch)[:3] for batch in (rows, changed))
    is_norm = (
        isinstance(layer, _BatchNorm) and layer.training for layer in module.train().modules()
    )
    return Traits(shape, output.numel() // 2, any(is_norm) or not torch.equal(first, second))


def _in_training(module: nn.Module, rows: Tensor) -> Tensor:
    torch.default_generator.manual_seed(0)
    output: Tensor = copy.deepcopy(module).train()(rows)
    return output
