"""A stack of multilayer perceptrons, computed as batched matrix products."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from oneout.members import Member, Stream
from oneout.models.blocks import LANES, padded
from oneout.models.stack import LogitGradient, StackedNetwork, Step

LEAK = 0.01

Layers = list[tuple[Tensor, Tensor]]


class Architecture:
    """The layers of one perceptron, and where each lies in a member's flat vector of weights.

    With no hidden layers this is logistic regression.

    Each layer gets padding units up to a multiple of LANES, so that its rows fill whole cache
    lines. Their weights are zero, so they have no output and no gradient, and stay zero.
    """

    def __init__(
        self, features: int, hidden: Sequence[int], logits: int, leaky: bool = False
    ) -> None:
        self.widths, self.leak = [features, *hidden, logits], LEAK * leaky
        self.stored = [padded(width, LANES) for width in self.widths]
        if logits == 1:
            self.stored[-1] = 1
        self._shapes = [shape for n, m in pairwise(self.stored) for shape in ((n, m), (1, m))]
        sizes = [math.prod(shape) for shape in self._shapes]
        self._pieces = [piece for size in sizes for piece in (size, padded(size) - size)]
        starts = np.cumsum([0, *self._pieces])[:-1:2].reshape(-1, 2)
        self.layout = np.hstack([list(pairwise(self.stored)), starts])
        """For each layer: its stored inputs and outputs, and where its matrix and bias start."""

    def unpack(self, weights: Tensor) -> Layers:
        """View [member, weight] as each layer's matrix [member, in, out], bias [member, 1, out]."""
        pieces = weights.split_with_sizes(self._pieces, dim=1)[::2]
        views = [piece.view(-1, *shape) for piece, shape in zip(pieces, self._shapes, strict=True)]
        return list(zip(views[::2], views[1::2], strict=True))

    @cached_property
    def is_used(self) -> Tensor:
        """A mask of the flat vector: 1 for each real weight, and 0 for padding."""
        used = torch.zeros(1, sum(self._pieces))
        for (matrix, bias), (n, m) in zip(self.unpack(used), pairwise(self.widths), strict=True):
            matrix[0, :n, :m] = bias[0, 0, :m] = 1
        return used[0]

    def initial_weights(self, member: Member, stream: Stream = Stream.WEIGHTS) -> Tensor:
        """Draw Glorot-uniform matrices and zero biases from the member's seed, as one vector."""
        weights = torch.zeros(1, sum(self._pieces))
        random = member.random(stream)
        for (matrix, _), (n, m) in zip(self.unpack(weights), pairwise(self.widths), strict=True):
            limit = math.sqrt(6 / (n + m))
            matrix.numpy()[0, :n, :m] = random.uniform(-limit, limit, (n, m))
        member.flip_last_bit(weights.numpy()[0])
        return weights[0]


class PerceptronStack(StackedNetwork):
    """Perceptrons that share an architecture and nothing else.

    `dropout` has each one's rate, or its rate for each hidden layer.
    """

    def __init__(
        self, architecture: Architecture, weights: Sequence[Tensor], dropout: ArrayLike = 0
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.weights = nn.Parameter(torch.stack(list(weights)))
        shape = (len(architecture.widths) - 2, len(weights))
        self.dropout_rates = np.broadcast_to(np.array(dropout, np.float32).T, shape).T
        rates = torch.tensor(self.dropout_rates.T)[..., None, None]
        self.dropout = nn.Buffer(rates, persistent=False) if rates.any() else None

    @cached_property
    def _layers(self) -> Layers:
        """The weights change in place, so these views serve wherever autograd is not needed."""
        return self.architecture.unpack(self.weights.detach())

    def alone(self, slot: int) -> "PerceptronStack":
        return PerceptronStack(self.architecture, [self.weights.detach()[slot]])

    def forward(self, features: Tensor, step: Step | None = None) -> Tensor:
        return self.units(self.architecture.unpack(self.weights), features, step)[-1]

    def units(
        self, layers: Layers, features: Tensor, step: Step | None, copies: int = 1
    ) -> list[Tensor]:
        """Return each layer's inputs and then the logits, for `copies` concatenated batches."""
        *hidden, last = layers
        units = [_widened(features, self.architecture.stored[0])]
        for depth, (matrix, bias) in enumerate(hidden):
            units.append(self._activate(torch.baddbmm(bias, units[-1], matrix)))
            if step is not None and self.dropout is not None:
                kept = step.uniform(matrix.shape[-1], depth) >= self.dropout[depth]
                factors = kept / (1 - self.dropout[depth])
                units[-1] = units[-1] * (factors.repeat(1, copies, 1) if copies > 1 else factors)
        return [*units, self._logits(units[-1], *last)]

    def pair(self, first: Tensor, second: Tensor, step: Step) -> tuple[Tensor, Tensor]:
        # One pass writes the weights' gradient once, which is most of a small batch's cost.
        layers, both = self.architecture.unpack(self.weights), torch.cat([first, second], dim=1)
        logits, others = self.units(layers, both, step, 2)[-1].chunk(2, dim=1)
        return logits.contiguous(), others.contiguous()

    def input_gradient(self, features: Tensor, logit_gradient: LogitGradient) -> Tensor:
        """Backpropagate by hand: autograd's bookkeeping would take longer than a small batch."""
        *hidden, (last, _) = self._layers
        *units, logits = self.units(self._layers, features, None)
        gradient = _widened(logit_gradient(logits), last.shape[-1])
        gradient = gradient * last.mT if last.shape[-1] == 1 else gradient.bmm(last.mT)
        for matrix, _ in reversed(hidden):
            gradient = self._through_activation(gradient, units.pop()).bmm(matrix.mT)
        return gradient[..., : features.shape[-1]]

    def _activate(self, units: Tensor) -> Tensor:
        leak = self.architecture.leak
        return functional.leaky_relu_(units, leak) if leak else units.relu_()

    def _through_activation(self, gradient: Tensor, units: Tensor) -> Tensor:
        aten, leak = torch.ops.aten, self.architecture.leak
        below: Tensor = (
            aten.leaky_relu_backward(gradient, units, leak, True)
            if leak
            else aten.threshold_backward(gradient, units, 0)
        )
        return below

    def _logits(self, units: Tensor, matrix: Tensor, bias: Tensor) -> Tensor:
        if matrix.shape[-1] == 1:
            # A batched product with one column is several times slower than this.
            return (units * matrix.mT).sum(dim=-1, keepdim=True) + bias
        return torch.baddbmm(bias, units, matrix)[..., : self.architecture.widths[-1]]


def _widened(units: Tensor, width: int) -> Tensor:
    return (
        units if units.shape[-1] == width else functional.pad(units, (0, width - units.shape[-1]))
    )
