"""Padding sizes that give every member of a stack the same rounding. This imports no torch."""

import math

# Vector loops finish their tails with scalar code that rounds differently, and BLAS picks its
# kernel by alignment. So tensors come in whole blocks of this many floats.
BLOCK = 32
# A layer's width is padded to a multiple of LANES (one cache line), and a batch's size of SIDE.
LANES = 16
SIDE = 4


def padded(size: int, block: int = BLOCK) -> int:
    """Round up to whole blocks.

    >>> padded(32), padded(33)
    (32, 64)
    """
    return -(-size // block) * block


def stack_step(batch_size: int) -> int:
    """Return how many members' batches together fill whole blocks.

    >>> stack_step(4), stack_step(128)
    (8, 1)
    """
    return BLOCK // math.gcd(padded(batch_size, SIDE), BLOCK)
