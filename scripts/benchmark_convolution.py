"""Time a training step of 8 LeNets: one after another, and stacked as grouped convolutions."""

import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

from oneout.models.convolutional import convolutional

MEMBERS, BATCH, STEPS = 8, 64, 20


def seconds(loss: Callable[[], Tensor]) -> float:
    torch.autograd.backward(loss())
    start = time.process_time()
    for _ in range(STEPS):
        torch.autograd.backward(loss())
    return (time.process_time() - start) / STEPS


def main() -> None:
    torch.set_num_threads(1)
    images = torch.rand(BATCH, MEMBERS, 28, 28)
    alone, rows = convolutional((1, 28, 28), (20, 50), (200,), 0, 10), images[:, :1].contiguous()
    blocks = [
        layer
        for n, m in ((1, 20), (20, 50))
        for layer in (
            nn.Conv2d(MEMBERS * n, MEMBERS * m, 5, groups=MEMBERS),
            nn.MaxPool2d(2),
            nn.ReLU(),
        )
    ]
    grouped = nn.Sequential(*blocks).to(memory_format=torch.channels_last)
    first, second = (
        torch.rand(MEMBERS, *size, requires_grad=True) for size in ((800, 200), (200, 10))
    )

    def stacked() -> Tensor:
        units: Tensor = grouped(images).reshape(BATCH, MEMBERS, -1).transpose(0, 1)
        return units.bmm(first).relu().bmm(second).sum()

    loop, stack = MEMBERS * seconds(lambda: alone(rows).sum()), seconds(stacked)
    print(f"One after another: {loop * 1e3:.0f} ms. Stacked: {stack * 1e3:.0f} ms.")


if __name__ == "__main__":
    main()
