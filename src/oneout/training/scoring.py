"""Scoring people with one member's network: plainly, with smoothing, or under attack.

Rows are scored in chunks of a fixed size, so a score does not depend on how many are scored.
"""

from collections.abc import Callable
from typing import cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from oneout.data.dataset import Features
from oneout.measures.decisions import Scores
from oneout.members import Member, Stream
from oneout.models.perceptron import PerceptronStack
from oneout.models.stack import StackedNetwork, probabilities
from oneout.training.arithmetic import fixed_arithmetic
from oneout.training.attacks import attacked, away_from
from oneout.training.batches import as_tensor
from oneout.training.recipe import Attack

TABLE_ROWS = 512
IMAGE_ROWS = 64
WIDE = 500
GPU_FACTOR = 32


def score_people(network: StackedNetwork, features: Features) -> Scores:
    """Return the probabilities as [person, class]."""

    def score(chunk: Tensor, rows: slice) -> Tensor:
        logits = network(chunk[None])[0]
        # An overflowed logit must not pass for a confident 0 or 1.
        return probabilities(logits).where(logits.isfinite().all(-1, keepdim=True), torch.nan)

    return _in_chunks(features, score, network.device)


def outputs(network: StackedNetwork, features: Features) -> Scores:
    return _in_chunks(features, lambda chunk, _: network(chunk[None])[0], network.device)


def score_smoothed(
    network: StackedNetwork, features: Features, draws: int, variance: float
) -> Scores:
    """Return each class's share of the decisions on noisy copies. All get the same noise."""
    random = Member(0).random(Stream.SMOOTHING)
    noise = as_tensor(
        random.standard_normal((draws, features.shape[1]), np.float32), network.device
    )
    noise *= variance**0.5

    def score(chunk: Tensor, rows: slice) -> Tensor:
        return _votes(network, chunk[: rows.stop - rows.start], noise) / draws

    return _in_chunks(features, score, network.device)


def _votes(network: StackedNetwork, people: Tensor, noise: Tensor) -> Tensor:
    is_deep = isinstance(network, PerceptronStack) and len(network.architecture.widths) > 2
    if is_deep and network.device == "cpu":
        # Numba is slow to import, and a process that only scores people may never need it.
        from oneout.training.compiled.calls import smoothed_votes

        return smoothed_votes(cast(PerceptronStack, network), people, noise)
    return torch.stack([_tally(logits) for logits in network.noisy_logits(people, noise)])


def _tally(logits: Tensor) -> Tensor:
    """Count the draws that predict each class, from [draw, logit]."""
    if logits.shape[-1] == 1:
        logits = functional.pad(logits, (1, 0))
    votes = functional.one_hot(logits.argmax(-1), logits.shape[-1]).sum(dim=0).float()
    return votes.where(logits.sum().isfinite(), torch.nan)


def attack_people(
    network: StackedNetwork,
    features: Features,
    labels: NDArray[np.int64],
    attack: Attack,
) -> NDArray[np.float32]:
    """Return the features, moved so as to make the network decide wrongly."""
    are_pixels = features.dtype == np.uint8

    def move(chunk: Tensor, rows: slice) -> Tensor:
        true = torch.tensor(np.resize(labels[rows], len(chunk)), device=chunk.device)
        return attacked(network, chunk[None], away_from(true[None]), attack, are_pixels)[0]

    return _in_chunks(features, move, network.device)


def chunk_rows(features: Features, device: str = "cpu") -> int:
    rows = IMAGE_ROWS if features.shape[1] > WIDE else TABLE_ROWS
    return rows if device == "cpu" or rows == IMAGE_ROWS else rows * GPU_FACTOR


def _in_chunks(
    features: Features, work: Callable[[Tensor, slice], Tensor], device: str
) -> NDArray[np.float32]:
    size, results = chunk_rows(features, device), []
    with fixed_arithmetic(device), torch.no_grad():
        for start in range(0, len(features), size):
            rows = slice(start, min(start + size, len(features)))
            chunk = as_tensor(features[rows], device)
            if len(chunk) < size:
                chunk = functional.pad(chunk, (0, 0, 0, size - len(chunk)))
            results.append(work(chunk, rows)[: rows.stop - start])
    return torch.cat(results).cpu().numpy()
