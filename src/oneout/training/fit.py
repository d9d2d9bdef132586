"""One Lightning fit of a stack, and scoring with the weights that it gives."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from numpy.typing import NDArray
from pytorch_lightning import Trainer

from oneout.data.dataset import Dataset
from oneout.members import Member
from oneout.models.modules import ModuleFactory, ModuleStack
from oneout.models.perceptron import Architecture, PerceptronStack
from oneout.models.stack import StackedNetwork, probabilities
from oneout.training.adam import SeparateAdam, StackedAdam
from oneout.training.batches import Schedule
from oneout.training.module import StackModule
from oneout.training.objectives import cross_entropy
from oneout.training.recipe import Recipe

SCORING_ROWS = 512


def fit_stack(
    data: Dataset,
    recipe: Recipe,
    members: Sequence[Member],
    after_epoch: Callable[[], None],
    factory: ModuleFactory | None = None,
) -> list[StackedNetwork]:
    """Train the members together, and return each one's network as a stack of one.

    A `factory` takes the place of the recipe's perceptron.
    """
    # BLAS takes another path for a single product, so a lone member trains beside its twin.
    slots = list(members) * 2 if len(members) == 1 and factory is None else members
    network = new_stack(data.features.shape[1], len(data.classes), recipe, slots, factory)
    rates = (recipe.learning_rate, recipe.adam_epsilon)
    optimiser = (
        StackedAdam(network.weights, *rates)
        if isinstance(network, PerceptronStack)
        else SeparateAdam(network, *rates)
    )
    schedule = Schedule(
        torch.tensor(data.features[: data.train_rows]),
        torch.tensor(data.labels[: data.train_rows]),
        slots,
        recipe.batch_size,
        recipe.batches,
        network.fewest_rows,
    )
    with _fixed_arithmetic(), _quiet_lightning():
        Trainer(
            max_epochs=recipe.epochs,
            accelerator="cpu",
            devices=1,
            deterministic=True,
            barebones=True,
            # Otherwise Lightning reads Slurm's variables and takes a worker for one rank of a job.
            plugins=[LightningEnvironment()],
        ).fit(StackModule(network, schedule, cross_entropy, optimiser, after_epoch))
    return [network.alone(slot).eval() for slot in range(len(members))]


def new_stack(
    features: int,
    classes: int,
    recipe: Recipe,
    members: Sequence[Member],
    factory: ModuleFactory | None,
) -> StackedNetwork:
    """Return the members' networks, with their initial weights."""
    if factory is not None:
        return ModuleStack.of(factory, features, classes, members)
    architecture = Architecture(features, recipe.hidden, classes)
    return PerceptronStack(architecture, [architecture.initial_weights(m) for m in members])


def score_people(network: StackedNetwork, features: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return one member's probabilities as [person, class].

    People pass in chunks of one size, so a person's score does not depend on how many are scored.
    """
    chunks = torch.zeros(-(-len(features) // SCORING_ROWS), 1, SCORING_ROWS, features.shape[1])
    chunks.flatten(0, 2).numpy()[: len(features)] = features
    with _fixed_arithmetic(), torch.no_grad():
        scores = torch.cat([_checked_probabilities(network(chunk)[0]) for chunk in chunks])
    return scores.numpy()[: len(features)]


def _checked_probabilities(logits: torch.Tensor) -> torch.Tensor:
    """An overflowed logit must not pass for a confident 0 or 1."""
    return probabilities(logits).where(logits.isfinite().all(dim=-1, keepdim=True), torch.nan)


@contextmanager
def _fixed_arithmetic() -> Iterator[None]:
    """Use one thread, since the split of a sum among threads changes its rounding.

    Denormals are flushed: Adam's moments for dead units decay into them, and they are slow.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    # Under deterministic=True, torch would otherwise fill each new tensor with NaN first.
    torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        yield
