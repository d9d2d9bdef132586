"""Islam, Pan and Foulds's two fairness penalties. Each is added, times λ, to another objective."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from oneout.members import Stream
from oneout.models.blocks import padded
from oneout.models.perceptron import Architecture, PerceptronStack
from oneout.models.stack import StackedNetwork, probabilities
from oneout.training.batches import Batch, Schedule
from oneout.training.objectives import Objective, cross_entropy, row_losses
from oneout.training.optimisers import StackedAdam
from oneout.training.recipe import Penalty, Recipe

MEMORY = 0.9
# The adversary's batch orders are those of epochs that the classifier never reaches.
FAR_EPOCHS = 1_000_000


def penalised(base: Objective, penalty: Penalty, recipe: Recipe, schedule: Schedule) -> Objective:
    """Return the objective for one fit only: it holds each member's running counts or adversary."""
    lambdas = [recipe.tuning_of(member, penalty.weight).weight for member in schedule.members]
    weights = torch.tensor(lambdas, device=schedule.device)
    kind = Differential if penalty.name == "differential" else Adversary
    term = kind(penalty, recipe, schedule)

    def objective(network: StackedNetwork, batch: Batch) -> Tensor:
        if batch.step.epoch < penalty.plain_epochs:
            return base(network, batch)
        term.prepare(network, batch)
        logits = network(batch.features, batch.step)
        loss = (
            batch.mean(row_losses(logits, batch.labels))
            if base is cross_entropy
            else base(network, batch)
        )
        return loss + weights * term(probabilities(logits)[..., penalty.favourable], batch)

    return objective


class Differential:
    """The differential fairness penalty: how far ε, from running soft counts, is over target."""

    def __init__(self, penalty: Penalty, recipe: Recipe, schedule: Schedule) -> None:
        members, device = schedule.members, schedule.device
        self.target, self.groups = penalty.target, torch.from_numpy(penalty.groups).to(device)
        rows = [[len(schedule.data.rows_for(member))] for member in members]
        self.rows, groups = torch.tensor(rows, device=device), padded(len(penalty.attributes))
        self.sizes, self.positives = torch.zeros(2, len(members), groups, device=device)

    def prepare(self, network: StackedNetwork, batch: Batch) -> None:
        """The counts need nothing before a step."""

    def __call__(self, favourable: Tensor, batch: Batch) -> Tensor:
        groups = self.groups[batch.examples]
        active = torch.tensor(batch.active, device=groups.device)[:, None]

        def running(old: Tensor, shares: Tensor) -> Tensor:
            new = torch.zeros_like(old).scatter_add(1, groups, shares) * self.rows
            return torch.where(active, old * MEMORY + new * (1 - MEMORY), old)

        self.sizes = running(self.sizes, batch.shares)
        positives = running(self.positives, batch.shares * favourable)
        self.positives = positives.detach()
        counts = torch.stack([positives, self.sizes - positives], dim=1)
        log_rates = ((counts + 0.5) / (self.sizes + 1)[:, None]).log()
        unmet = (self.sizes == 0)[:, None]
        highest = log_rates.masked_fill(unmet, -torch.inf)
        lowest = log_rates.masked_fill(unmet, torch.inf)
        epsilon: Tensor = (highest.amax(dim=2) - lowest.amin(dim=2)).amax(dim=1)
        return (epsilon - self.target).relu()


class Adversary:
    """Minus the loss of an adversary that predicts protected attributes from the probability."""

    def __init__(self, penalty: Penalty, recipe: Recipe, schedule: Schedule) -> None:
        self.penalty, self.schedule = penalty, schedule
        self.attributes = torch.from_numpy(penalty.attributes[penalty.groups]).to(schedule.device)
        architecture = Architecture(
            1, recipe.hidden, self.attributes.shape[1], recipe.activation == "leaky_relu"
        )
        starts = [architecture.initial_weights(m, Stream.ADVERSARY) for m in schedule.members]
        self.network = PerceptronStack(architecture, starts).to(schedule.device)
        tunings = [recipe.tuning_of(member) for member in schedule.members]
        self.adam = StackedAdam(self.network.weights, tunings, recipe.adam_epsilon)
        self.epoch: int | None = None
        self.passes: list[Callable[[int], Batch]] = []

    def prepare(self, network: StackedNetwork, batch: Batch) -> None:
        """Train the adversary: for whole epochs at first, and then before each classifier step."""
        schedule, epoch = self.schedule, batch.step.epoch
        if self.epoch is None:
            for warmup_epoch in range(self.penalty.adversary_epochs):
                for drawn in map(schedule.steps(FAR_EPOCHS + warmup_epoch), range(len(schedule))):
                    self._learn(network, drawn, drawn.active)
        if self.epoch != epoch:
            far = (FAR_EPOCHS * (n + 2) + epoch for n in range(self.penalty.adversary_steps))
            self.epoch, self.passes = epoch, list(map(schedule.steps, far))
        for drawn in (steps(batch.step.number) for steps in self.passes):
            self._learn(network, drawn, list(map(min, drawn.active, batch.active)))

    def __call__(self, favourable: Tensor, batch: Batch) -> Tensor:
        guesses = self.network(favourable[..., None].contiguous()).contiguous()
        losses = functional.binary_cross_entropy_with_logits(
            guesses, self.attributes[batch.examples], reduction="none"
        )
        return -batch.mean(losses.mean(dim=-1))

    def _learn(self, network: StackedNetwork, batch: Batch, active: list[bool]) -> None:
        with torch.no_grad():
            favourable = probabilities(network(batch.features))[..., self.penalty.favourable]
        loss = -self(favourable, batch).sum()
        self.adam.step(torch.autograd.grad(loss, self.network.weights), active, 1)
