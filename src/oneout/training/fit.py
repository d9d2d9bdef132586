"""One Lightning fit of a stack."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning import Trainer

from oneout.data.dataset import Dataset
from oneout.members import Member
from oneout.models.blocks import SIDE, padded, stack_step
from oneout.models.modules import ModuleFactory
from oneout.models.stack import StackedNetwork
from oneout.training.arithmetic import fixed_arithmetic
from oneout.training.batches import Schedule
from oneout.training.fairness import penalised
from oneout.training.module import StackModule
from oneout.training.networks import new_stack
from oneout.training.objectives import Objective, cross_entropy
from oneout.training.optimisers import optimiser_for
from oneout.training.recipe import Penalty, Recipe


def fit_stack(
    data: Dataset,
    recipe: Recipe,
    members: Sequence[Member],
    after_step: Callable[[], None] = lambda: None,
    factory: ModuleFactory | None = None,
    objective: Objective = cross_entropy,
    most_steps: int | None = None,
    penalty: Penalty | None = None,
) -> list[StackedNetwork]:
    """Train the members together, and return each one's network as a stack of one.

    A `factory` takes the place of the recipe's network. A `penalty` for unfairness is added to the
    objective. `most_steps` cuts each epoch short.
    """
    slots, places = list(members), padded(recipe.batch_size)
    if factory is None and recipe.is_perceptron:
        places = padded(recipe.batch_size, SIDE)
        # Twins of the first member fill the stack's last block. BLAS takes another path for a
        # single product, so a lone member gets one too.
        size = padded(max(len(slots), 2), stack_step(places))
        slots += slots[:1] * (size - len(slots))
    with fixed_arithmetic(), _quiet_lightning():
        network = new_stack(data.shape, len(data.classes), recipe, slots, factory)
        schedule = Schedule(
            data, slots, recipe.batch_size, places, recipe.batches, network.fewest_rows
        )
        if penalty is not None:
            objective = penalised(objective, penalty, recipe, schedule)
        module = StackModule(
            network, schedule, objective, optimiser_for(network, recipe, slots), after_step
        )
        Trainer(
            max_epochs=recipe.epochs,
            limit_train_batches=most_steps,
            accelerator="cpu",
            devices=1,
            deterministic=True,
            barebones=True,
            # Otherwise Lightning reads Slurm's variables and takes a worker for one rank of a job.
            plugins=[LightningEnvironment()],
        ).fit(module)
    network.zero_grad()
    return [network.alone(slot) for slot in range(len(members))]


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        yield
