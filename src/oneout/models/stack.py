"""The interface of a stack: several members' networks that train together, each in one slot."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from oneout.members import Member, Stream

NOISY_ROWS = 256
LogitGradient = Callable[[Tensor], Tensor]
"""Given logits, returns the gradient of some loss with respect to them."""


class Step(NamedTuple):
    """A training step, which seeds any noise. `filled` marks real rows in [member, position]."""

    members: Sequence[Member]
    epoch: int
    number: int
    filled: NDArray[np.bool_]
    device: str = "cpu"

    def normal(self, width: int, use: int = 0) -> Tensor:
        """Return standard normal noise as [member, position, width], independent for each `use`."""
        shape = (self.filled.shape[1], width)
        return self._draw(np.random.Generator.standard_normal, shape, Stream.NORMAL, use)

    def uniform(self, width: int, use: int = 0) -> Tensor:
        """Return uniform noise from 0 to 1, in the same way as `normal`."""
        shape = (self.filled.shape[1], width)
        return self._draw(np.random.Generator.random, shape, Stream.UNIFORM, use)

    def weight_noise(self, weights: int) -> Tensor:
        """Return standard normal noise as [member, weight]."""
        return self._draw(np.random.Generator.standard_normal, (weights,), Stream.PRIVACY)

    def seed_torch(self, slot: int) -> None:
        """Seed the generator that a module's dropout layer draws from."""
        seed = _torch_seed(self.members[slot].seed, self.epoch, self.number)
        torch.default_generator.manual_seed(seed)
        if self.device == "cuda":
            torch.cuda.manual_seed(seed)

    def _draw(self, draw: Callable[..., object], shape: tuple[int, ...], *key: int) -> Tensor:
        drawn = {
            seed: draw(member.random(*key, self.epoch, self.number), shape, np.float32)
            for seed, member in {member.seed: member for member in self.members}.items()
        }
        rows = list(drawn.values()) if len(drawn) == 1 else [drawn[m.seed] for m in self.members]
        return torch.from_numpy(np.array(rows)).to(self.device).expand(len(self.members), *shape)


@lru_cache(maxsize=1)
def _torch_seed(seed: int, epoch: int, step: int) -> int:
    return int(Member(seed).random(Stream.NOISE, epoch, step).integers(2**63))


class StackedNetwork(nn.Module):
    """Several members' networks. No member's output may depend on another member."""

    fewest_rows = 1
    """The smallest batch that a member can learn from."""

    @cached_property
    def trainable(self) -> list[Tensor]:
        return [each for each in self.parameters() if each.requires_grad]

    @property
    def device(self) -> str:
        return next(self.parameters()).device.type

    def forward(self, features: Tensor, step: Step | None = None) -> Tensor:
        """Map [member, position, feature] to logits [member, position, logit].

        Without a step, as in scoring and attacking, there is no dropout and no batch statistic.
        """
        raise NotImplementedError

    def alone(self, slot: int) -> "StackedNetwork":
        """Return one member's network as a stack of one."""
        raise NotImplementedError

    def pair(self, first: Tensor, second: Tensor, step: Step) -> tuple[Tensor, Tensor]:
        """Return the logits of two versions of a batch, under the same dropout."""
        return self(first, step), self(second, step)

    def input_gradient(self, features: Tensor, logit_gradient: LogitGradient) -> Tensor:
        """Return the gradient of a loss with respect to the features."""
        with torch.enable_grad():
            features = features.detach().requires_grad_()
            logits = self(features)
        return torch.autograd.grad(logits, features, logit_gradient(logits.detach()))[0]

    def noisy_logits(self, people: Tensor, noise: Tensor) -> Iterator[Tensor]:
        """For a stack of one, yield each person's [draw, logit] under `noise`, [draw, feature]."""
        for person in people:
            yield torch.cat(
                [self((person + some)[None])[0] for some in torch.split(noise, NOISY_ROWS)]
            )


def probabilities(logits: Tensor) -> Tensor:
    """Map [..., logit] to [..., class]. Two classes may share one logit."""
    if logits.shape[-1] == 1:
        return torch.cat([-logits, logits], dim=-1).sigmoid()
    return logits.softmax(dim=-1)


def log_probabilities(logits: Tensor) -> Tensor:
    """Return the logarithms of `probabilities`, which stay finite where those round to 0."""
    if logits.shape[-1] == 1:
        return functional.logsigmoid(torch.cat([-logits, logits], dim=-1))
    return logits.log_softmax(dim=-1)
