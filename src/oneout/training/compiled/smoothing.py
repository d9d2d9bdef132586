"""Votes for randomised smoothing. The first layer runs once per noise draw and once per person."""

import numpy as np
from numpy.typing import NDArray

from oneout.models.blocks import LANES, SIDE
from oneout.training.compiled.layers import Layout, aligned, forward, passes_of
from oneout.training.compiled.products import LINEAR, product
from oneout.training.compiled.vectors import (
    Floats,
    compiled,
    load,
    multiply_add,
    rectified,
    store,
    variable,
)

DRAWS = 24
"""How many noise draws are processed at a time, so that they stay in the fastest CPU cache."""


@compiled
def count_votes(
    weights: Floats, layout: Layout, leak: float, people: Floats, noise: Floats, votes: Floats
) -> None:
    """Add the noisy copies' decisions to `votes[person, class]`. A non-finite logit gives NaN.

    The network needs a hidden layer. `people` and `noise` need padding rows to a multiple of SIDE.
    """
    passes, width = passes_of(weights, layout, variable(DRAWS), leak, variable(0)), layout[0, 1]
    centres, moved = aligned(len(people) + SIDE, width), aligned(variable(DRAWS), width)
    product(centres, people, passes.matrices[0], passes.biases[0], LINEAR)
    units, logits = passes.units[1], passes.units[-1]
    for start in range(0, len(noise), DRAWS):
        draws = min(DRAWS, len(noise) - start)
        product(moved, noise[start : start + draws], passes.matrices[0], passes.no_bias, LINEAR)
        for person in range(len(people)):
            for j in range(0, width, LANES):
                centre = load(centres, person, j, LANES)
                for draw in range(draws):
                    total = multiply_add(LINEAR, load(moved, draw, j, LANES), centre)
                    store(units, draw, j, rectified(total, passes.leak))
            forward(passes, draws, variable(1))
            _vote(votes[person], logits, draws)


@compiled
def _vote(votes: NDArray[np.float32], logits: Floats, draws: int) -> None:
    fault, second = np.float32(0), 0
    for draw in range(draws):
        if logits.shape[1] == 1:
            fault += logits[draw, 0] - logits[draw, 0]
            second += logits[draw, 0] > 0
            continue
        top = 0
        for k in range(len(votes)):
            fault += logits[draw, k] - logits[draw, k]
            top = k if logits[draw, k] > logits[draw, top] else top
        votes[top] += 1
    if logits.shape[1] == 1:
        votes[0] += draws - second
        votes[1] += second
    votes[0] += fault
