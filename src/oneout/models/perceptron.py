"""A stack of multilayer perceptrons, computed as batched matrix products."""

import math
from collections.abc import Sequence
from itertools import count, pairwise

import torch
from torch import Tensor, nn

from oneout.members import Member, Stream
from oneout.models.stack import StackedNetwork, Step

# Vector loops finish their tails with scalar code that rounds differently, and BLAS picks its
# kernel by alignment. Blocks of this many floats give every slot of a stack the same arithmetic.
BLOCK = 32
CACHE_LINE = 16


def padded(size: int) -> int:
    """Round up to whole blocks.

    >>> padded(32), padded(33)
    (32, 64)
    """
    return -(-size // BLOCK) * BLOCK


class Architecture:
    """The layers of one perceptron, and where each lies in a member's flat vector of weights.

    Two classes share one logit. With no hidden layers this is logistic regression.

    A layer whose matrix would not fill whole cache lines gets spare units, because BLAS writes the
    gradients of a stack back to back. Their weights are zero, so they have no output and no
    gradient, and stay zero.
    """

    def __init__(self, features: int, hidden: Sequence[int], classes: int) -> None:
        self.widths = [features, *hidden, 1 if classes == 2 else classes]
        stored = [features]
        for width in self.widths[1:]:
            stored.append(next(m for m in count(width) if stored[-1] * m % CACHE_LINE == 0))
        if classes == 2:
            stored[-1] = 1
        self._shapes = [shape for n, m in pairwise(stored) for shape in ((n, m), (1, m))]
        sizes = [math.prod(shape) for shape in self._shapes]
        self._pieces = [piece for size in sizes for piece in (size, padded(size) - size)]

    def unpack(self, weights: Tensor) -> list[tuple[Tensor, Tensor]]:
        """View [member, weight] as each layer's matrix [member, in, out], bias [member, 1, out]."""
        pieces = weights.split_with_sizes(self._pieces, dim=1)[::2]
        views = [piece.view(-1, *shape) for piece, shape in zip(pieces, self._shapes, strict=True)]
        return list(zip(views[::2], views[1::2], strict=True))

    def initial_weights(self, member: Member) -> Tensor:
        """Draw Glorot-uniform matrices and zero biases from the member's seed, as one vector."""
        weights = torch.zeros(1, sum(self._pieces))
        random = member.random(Stream.WEIGHTS)
        for (matrix, _), (n, m) in zip(self.unpack(weights), pairwise(self.widths), strict=True):
            limit = math.sqrt(6 / (n + m))
            matrix.numpy()[0, :n, :m] = random.uniform(-limit, limit, (n, m))
        member.flip_last_bit(weights.numpy()[0])
        return weights[0]


class PerceptronStack(StackedNetwork):
    """Perceptrons with ReLU that share an architecture and nothing else."""

    def __init__(self, architecture: Architecture, weights: Sequence[Tensor]) -> None:
        super().__init__()
        self.architecture = architecture
        self.weights = nn.Parameter(torch.stack(list(weights)))

    def alone(self, slot: int) -> "PerceptronStack":
        return PerceptronStack(self.architecture, [self.weights.detach()[slot]])

    def forward(self, features: Tensor, step: Step | None = None) -> Tensor:
        *hidden, (matrix, bias) = self.architecture.unpack(self.weights)
        for hidden_matrix, hidden_bias in hidden:
            features = torch.baddbmm(hidden_bias, features, hidden_matrix).relu_()
        if matrix.shape[-1] == 1:
            # A batched product with one column is several times slower than this.
            return (features * matrix.mT).sum(dim=-1, keepdim=True) + bias
        return torch.baddbmm(bias, features, matrix)[..., : self.architecture.widths[-1]]
