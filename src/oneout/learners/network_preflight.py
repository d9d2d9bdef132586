"""Trial fits of a network, to time it and to check a user's code. This module imports torch."""

import math
import sys
import time
from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch
from torch.nn.parameter import is_lazy

import oneout.training.fit  # noqa: F401 (what it imports must not count as the user's)
from oneout.data.dataset import Dataset
from oneout.errors import InputError
from oneout.fingerprints import table_fingerprint
from oneout.learners.network import NetworkLearner
from oneout.learners.protocol import Preflight
from oneout.learners.user_code import code_loaded_since
from oneout.members import Member, seed_globally
from oneout.models.modules import ModuleFactory
from oneout.training.scoring import chunk_rows

PREFLIGHT_STEPS = 4
TIMED_SECONDS = 0.15
TIMED_PASSES, PERCEPTRON_PASSES = 20_000, 2_000_000


def preflight_network(learner: NetworkLearner, data: Dataset, seed: int) -> Preflight:
    """Train the baseline briefly, alone and stacked with another member. The scores must match."""
    loaded, brief = set(sys.modules), replace(learner, recipe=replace(learner.recipe, epochs=1))
    (alone,) = brief.fit_steps(data, [Member(seed)], lambda _: None, PREFLIGHT_STEPS)
    _, stacked = brief.fit_steps(
        data, [Member(seed ^ 1), Member(seed)], lambda _: None, PREFLIGHT_STEPS
    )
    first, second = (learner.predict(each, data.features[:64]).scores for each in (alone, stacked))
    if not np.array_equal(first, second, equal_nan=True):
        raise InputError(
            "Two trainings of the network with one seed gave different scores. Your code draws "
            "from a generator that is not seeded, or lets one member depend on another. An "
            "objective must take all its noise from batch.step."
        )
    factories = (learner.factory, learner.method and learner.method.factory)
    code = code_loaded_since(loaded, learner.code, *factories)
    ready = replace(learner, code=code, probe=table_fingerprint(first) if code else "")
    frozen = [] if learner.factory is None else _loaded_weights(learner.factory, learner)
    return Preflight(ready, len(learner.dump(alone)), is_random=True, frozen=frozen)


def _loaded_weights(factory: ModuleFactory, learner: NetworkLearner) -> list[str]:
    """Name the layers whose initial weights do not depend on the seed, so may be pretrained.

    If the factory sets a seed itself, only layers that it does not train can be detected.
    """
    built, draws = [], set()
    for seed in (1, 2):
        seed_globally(seed)
        built.append(factory(math.prod(learner.shape), learner.classes).named_parameters())
        draws.add(torch.rand(()).item())
    return sorted(
        {
            f"the layer {name.rpartition('.')[0] or name}"
            for (name, first), (_, second) in zip(*built, strict=True)
            if not is_lazy(first) and (len(draws) > 1 or not first.requires_grad)
            if first.ndim > 1 and len(first.unique()) > 2 and torch.equal(first, second)
        }
    )


class _TimedError(Exception):
    """Ends a fit that has run for long enough to be timed."""


def training_seconds(learner: NetworkLearner, data: Dataset, stack: int) -> float:
    """Estimate one member's share of a whole stack's training."""
    times: list[float] = []
    steps: list[int] = []

    def advance(taken: int) -> None:
        times.append(time.perf_counter())
        steps.append(taken)
        if times[-1] - times[0] > TIMED_SECONDS:
            raise _TimedError

    # The penalty starts at once, and without the adversary's warm-up epochs.
    penalty = learner.penalty and replace(learner.penalty, plain_epochs=0, adversary_epochs=0)
    with suppress(_TimedError):
        replace(learner, penalty=penalty).fit_steps(data, [Member(0)] * stack, advance)
    step = float(np.median(np.diff(times) / steps[1:])) if len(times) > 1 else 0
    return step * learner.recipe.steps(data.train_rows)


def scoring_seconds(learner: NetworkLearner, data: Dataset) -> float:
    network, passes = learner.untrained(), TIMED_PASSES
    if learner.is_perceptron:
        # Its passes are so quick that compiling them, or drawing their noise, would swamp a few.
        learner.predict(network, data.features[:1])
        passes = PERCEPTRON_PASSES
    rows = max(passes // learner.scoring.passes, 1)
    sample = data.features[: min(rows, chunk_rows(data.features))]
    start = time.perf_counter()
    learner.predict(network, sample)
    return (time.perf_counter() - start) * len(data.labels) / len(sample)
