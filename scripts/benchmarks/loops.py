"""The plain loops that a user would write in the place of an audit."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from tables import Split, pipeline


def without_each(data: Split, removals: int) -> list[Any]:
    return [np.delete(np.arange(len(data.train)), row) for row in range(removals)]


def refit_loop(model: Any, data: Split, samples: Iterable[Any]) -> list[Any]:
    """Fit on each sample of positions, and score everyone."""
    everyone, models = data.everyone, []
    with threadpool_limits(1):
        for rows in samples:
            models.append(fitted := clone(model).fit(data.train.iloc[rows], data.labels.iloc[rows]))
            getattr(fitted, "predict_proba", fitted.predict)(everyone)
    return models


def torch_loop(factory: Callable[[int, int], Any], data: Split, epochs: int, batch: int) -> None:
    """Train one module on batches that are sliced from one tensor, and score everyone."""
    import torch

    torch.set_num_threads(1)
    encoder = pipeline("passthrough").fit(data.train)
    everyone = torch.tensor(encoder.transform(data.everyone), dtype=torch.float32)
    labels, module = torch.tensor(data.labels.factorize()[0]), factory(everyone.shape[1], 2)
    adam = torch.optim.Adam(module.parameters(), fused=True)
    for _ in range(epochs):
        for rows in torch.split(torch.randperm(len(labels)), batch):
            adam.zero_grad()
            torch.autograd.backward(
                torch.nn.functional.cross_entropy(module(everyone[rows]), labels[rows])
            )
            adam.step()
    with torch.no_grad():
        module.eval()(everyone).softmax(dim=1)
