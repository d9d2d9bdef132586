"""Checking that the workers train the very model that a Python call was given.

A worker imports the user's modules from their files, which need not be what the caller has loaded.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from oneout.data.dataset import Dataset
from oneout.engine.pool import Workers
from oneout.errors import InputError
from oneout.learners.protocol import Learner
from oneout.members import Member, seeded
from oneout.methods.model import Model
from oneout.methods.network import Network

PROBED_ROWS = 64


def check_as_given(model: Model, learner: Learner[Any], data: Dataset, workers: Workers) -> None:
    """Run the user's code both here and on a worker, and compare what it gives."""
    if not (learner.code.digest and learner.code.sources):
        return
    probe = partial(_scores, learner, data.bare)
    if isinstance(model, Network) and model.factory is not None:
        rows = model.fed(data)[0].features[:PROBED_ROWS]
        probe = partial(_logits, model.factory, rows, len(data.classes) or 1)
    (there,) = workers.try_out([(model.name, probe)])
    with threadpool_limits(1):
        here = probe()
    if here.shape != there.shape or not np.allclose(here, there, atol=1e-5, equal_nan=True):
        raise InputError(
            f"{model.name} gives other scores in this process than in a worker, which imports "
            f"{', '.join(learner.code.sources)} anew. Reload a module whose file has changed, and "
            "put any value that you set on a module in its file, or in a parameter of the model."
        )


def _scores(learner: Learner[Any], data: Dataset) -> NDArray[Any]:
    with seeded(0):
        (fitted,) = learner.fit(data, [Member(0)], lambda _: None)
    return np.column_stack(learner.predict(fitted, data.features))


def _logits(factory: Callable[[int, int], Any], rows: NDArray[Any], classes: int) -> NDArray[Any]:
    import torch

    with seeded(0), torch.no_grad():
        return np.asarray(factory(math.prod(rows.shape[1:]), classes)(torch.tensor(rows)))
