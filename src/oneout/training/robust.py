"""The objectives of adversarial training."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from oneout.models.stack import StackedNetwork, log_probabilities
from oneout.training.attacks import attacked, away_from, diverging_from
from oneout.training.batches import Batch
from oneout.training.objectives import Objective, cross_entropy, row_losses
from oneout.training.recipe import Attack

TRADES_START = 0.001


def pgd(clean_share: float, **attack: Any) -> Objective:
    return Pgd(Attack(**attack), clean_share)


def trades(weight: float, **attack: Any) -> Objective:
    return Trades(Attack(**attack), weight)


@dataclass(frozen=True)
class Pgd:
    """Madry et al.: the cross-entropy of attacked rows, mixed with that of the clean rows."""

    attack: Attack
    clean_share: float

    def __call__(self, network: StackedNetwork, batch: Batch) -> Tensor:
        logit_gradient = away_from(batch.labels)
        rows = attacked(network, batch.features, logit_gradient, self.attack, batch.are_pixels)
        if not self.clean_share:
            return cross_entropy(network, batch._replace(features=rows))
        clean, moved = (
            row_losses(z, batch.labels) for z in network.pair(batch.features, rows, batch.step)
        )
        return batch.mean(clean * self.clean_share + moved * (1 - self.clean_share))


@dataclass(frozen=True)
class Trades:
    """Zhang et al.: the cross-entropy, plus how far an attack can move the probabilities."""

    attack: Attack
    weight: float

    def __call__(self, network: StackedNetwork, batch: Batch) -> Tensor:
        with torch.no_grad():
            logit_gradient = diverging_from(network(batch.features))
        # The divergence has no gradient at the row itself.
        start = TRADES_START * batch.step.normal(batch.features.shape[-1])
        rows = attacked(
            network, batch.features, logit_gradient, self.attack, batch.are_pixels, start
        )
        logits, moved = network.pair(batch.features, rows, batch.step)
        clean = log_probabilities(logits)
        divergence = (clean.exp() * (clean - log_probabilities(moved))).sum(dim=-1)
        return batch.mean(row_losses(logits, batch.labels) + self.weight * divergence)
