"""Trial fits of a network, to check a user's code."""

import math
import sys
from dataclasses import replace
from importlib import import_module

import numpy as np

from oneout.data.dataset import Dataset
from oneout.errors import InputError
from oneout.fingerprints import table_fingerprint
from oneout.learners.network import NetworkLearner
from oneout.learners.protocol import Preflight
from oneout.learners.user_code import code_loaded_since
from oneout.members import Member, seed_globally

PRELOAD = ("oneout.training.fit", "oneout.training.scoring")
PREFLIGHT_STEPS = 4


def preflight_network(learner: NetworkLearner, data: Dataset, seed: int) -> Preflight:
    """Train the baseline briefly, alone and stacked with another member. The scores must match."""
    # What these import must not count as the user's.
    for module in PRELOAD:
        import_module(module)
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
    probe, weights = (
        table_fingerprint(first) if code else "",
        sum(each.numel() for each in alone.parameters()),
    )
    ready = replace(learner, code=code, probe=probe, weights=weights)
    frozen = _loaded_weights(learner)
    return Preflight(ready, len(learner.dump(alone)), is_random=True, frozen=frozen)


def _loaded_weights(learner: NetworkLearner) -> list[str]:
    """Name the layers whose initial weights do not depend on the seed, so may be pretrained.

    If the factory sets a seed itself, only layers that it does not train can be detected.
    """
    import torch
    from torch.nn.parameter import is_lazy

    if (factory := learner.factory) is None:
        return []
    built, draws = [], set()
    for seed in (1, 2):
        seed_globally(seed)
        built.append(factory(math.prod(learner.shape), learner.classes or 1).named_parameters())
        draws.add(torch.rand(()).item())
    return sorted(
        {
            f"the layer {name.rpartition('.')[0] or name}"
            for (name, first), (_, second) in zip(*built, strict=True)
            if not is_lazy(first) and (len(draws) > 1 or not first.requires_grad)
            if first.ndim > 1 and len(first.unique()) > 2 and torch.equal(first, second)
        }
    )
