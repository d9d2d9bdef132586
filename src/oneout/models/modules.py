"""A stack of a user's own modules. They run one after another, as no two can share a product."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from oneout.members import Member, Stream, seed_globally
from oneout.models.stack import StackedNetwork, Step

ModuleFactory = Callable[[int, int], nn.Module]
"""Given the numbers of features and classes, returns a module from [row, feature] to logits."""


class ModuleStack(StackedNetwork):
    """Each module sees only its member's rows, so an empty place is in no batch statistic."""

    def __init__(
        self, modules: Sequence[nn.Module], members: Sequence[Member], logits: int
    ) -> None:
        super().__init__()
        self.networks = nn.ModuleList(modules)
        self.members = members
        self.logits = logits
        if any(isinstance(layer, _BatchNorm) for layer in self.modules()):
            self.fewest_rows = 2

    @classmethod
    def of(
        cls, factory: ModuleFactory, features: int, classes: int, members: Sequence[Member]
    ) -> "ModuleStack":
        built = [_build(factory, features, classes, member) for member in members]
        return cls([module for module, _ in built], members, logits=built[0][1])

    def alone(self, slot: int) -> "ModuleStack":
        return ModuleStack([self.networks[slot]], [self.members[slot]], self.logits)

    def forward(self, features: Tensor, step: Step | None = None) -> Tensor:
        logits = features.new_zeros(*features.shape[:2], self.logits)
        for slot, (module, member) in enumerate(zip(self.networks, self.members, strict=True)):
            places = np.arange(features.shape[1])
            if step is not None:
                places = places[step.filled[slot]]
                noise = member.random(Stream.NOISE, step.epoch, step.number)
                torch.default_generator.manual_seed(int(noise.integers(2**63)))
            if len(places):
                logits[slot, places] = module(features[slot, places]).reshape(len(places), -1)
        return logits


def _build(
    factory: ModuleFactory, features: int, classes: int, member: Member
) -> tuple[nn.Module, int]:
    """Return the member's module, and how many logits it gives a row."""
    seed = int(member.random(Stream.WEIGHTS).integers(2**32))
    seed_globally(seed)
    torch.default_generator.manual_seed(seed)
    module = factory(features, classes)
    if not isinstance(module, nn.Module):
        raise TypeError(f"the factory must return a torch.nn.Module, got {type(module).__name__}")
    with torch.no_grad():
        output = module.eval()(torch.zeros(2, features))
        shapes = [(2, classes), *([(2, 1), (2,)] if classes == 2 else [])]
        if tuple(output.shape) not in shapes:
            raise TypeError(f"two rows must give logits of shape {shapes[0]}, got {output.shape}")
        _refuse_probabilities(module)
        if member.nudge is not None:
            weights = next(p for p in module.parameters() if p.requires_grad and p.any())
            member.flip_last_bit(weights.detach().view(-1).numpy())
    return module.train(), output.numel() // 2


def _refuse_probabilities(module: nn.Module) -> None:
    if isinstance(module, nn.Sequential) and isinstance(module[-1], nn.Sigmoid | nn.Softmax):
        raise TypeError(f"the module must return logits, so drop its last layer, {module[-1]}")
