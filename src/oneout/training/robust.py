"""The objectives of adversarial training."""

from typing import Any

import torch
from torch import Tensor

from oneout.models.stack import StackedNetwork, log_probabilities
from oneout.training.attacks import attacked, away_from, diverging_from
from oneout.training.batches import Batch
from oneout.training.objectives import Objective, cross_entropy, row_losses
from oneout.training.recipe import Attack

TRADES_START = 0.001


def pgd(clean_share: float, **settings: Any) -> Objective:
    """Madry et al.: the cross-entropy of attacked rows, with a share for the rows as they are."""
    attack = Attack(**settings)

    def objective(network: StackedNetwork, batch: Batch) -> Tensor:
        rows = attacked(network, batch.features, away_from(batch.labels), attack, batch.are_pixels)
        if not clean_share:
            return cross_entropy(network, batch._replace(features=rows))
        clean, moved = (
            row_losses(z, batch.labels) for z in network.pair(batch.features, rows, batch.step)
        )
        return batch.mean(clean * clean_share + moved * (1 - clean_share))

    return objective


def trades(weight: float, **settings: Any) -> Objective:
    """Zhang et al.: the cross-entropy, plus how far an attack can move the probabilities."""
    attack = Attack(**settings)

    def objective(network: StackedNetwork, batch: Batch) -> Tensor:
        with torch.no_grad():
            slope = diverging_from(network(batch.features))
        # The divergence has no gradient at the row itself.
        start = TRADES_START * batch.step.normal(batch.features.shape[-1])
        rows = attacked(network, batch.features, slope, attack, batch.are_pixels, start)
        logits, moved = network.pair(batch.features, rows, batch.step)
        clean = log_probabilities(logits)
        divergence = (clean.exp() * (clean - log_probabilities(moved))).sum(dim=-1)
        return batch.mean(row_losses(logits, batch.labels) + weight * divergence)

    return objective
