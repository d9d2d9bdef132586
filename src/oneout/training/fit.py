"""Training members in stacks, each in one Lightning fit."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning import Trainer
from torch import nn

from oneout.data.dataset import Dataset
from oneout.members import Member
from oneout.models.blocks import SIDE, padded, stack_step
from oneout.models.modules import ModuleFactory, ModuleStack
from oneout.models.perceptron import PerceptronStack
from oneout.models.recognised import Recognised, recognised
from oneout.models.stack import StackedNetwork
from oneout.training.arithmetic import fixed_arithmetic
from oneout.training.batches import Schedule
from oneout.training.descent import Descent, PlainDescent, by_autograd
from oneout.training.devices import CPU, Device
from oneout.training.fairness import penalised
from oneout.training.module import StackModule
from oneout.training.networks import new_stack
from oneout.training.objectives import Objective, cross_entropy, squared_error
from oneout.training.optimisers import optimiser_for
from oneout.training.privacy import PoissonSchedule, private_gradients
from oneout.training.recipe import Penalty, Recipe, compiles_extras


def fit_stack(
    data: Dataset,
    recipe: Recipe,
    members: Sequence[Member],
    advance: Callable[[int], None] = lambda _: None,
    factory: ModuleFactory | None = None,
    objective: Objective = cross_entropy,
    most_batches: int | None = None,
    penalty: Penalty | None = None,
    device: Device = CPU,
) -> list[StackedNetwork]:
    """Train the members together, and return each one's network as a stack of one.

    `advance` gets the steps that were just taken, summed over the members. A `factory` replaces the
    recipe's network. A `penalty` for unfairness is added to the objective. `most_batches` cuts each
    epoch short.
    """
    fit = _Fit(data, recipe, advance, factory, objective, most_batches, penalty, device)
    paths = {member: fit.is_compiled(member) for member in members}
    size = fit.gpu_slots or len(members)
    networks: dict[Member, StackedNetwork] = {}
    with fixed_arithmetic(device.kind), _quiet_lightning():
        for is_compiled in set(paths.values()):
            alike = [member for member in members if paths[member] == is_compiled]
            for some in (alike[start : start + size] for start in range(0, len(alike), size)):
                networks |= zip(some, fit.run(some, is_compiled), strict=True)
    return [networks[member] for member in members]


@dataclass(frozen=True)
class _Fit:
    data: Dataset
    recipe: Recipe
    advance: Callable[[int], None]
    factory: ModuleFactory | None
    objective: Objective
    most_batches: int | None
    penalty: Penalty | None
    device: Device

    @property
    def is_perceptron(self) -> bool:
        return self.recipe.stacks_with(self.factory)

    @property
    def gpu_slots(self) -> int | None:
        if self.device.is_gpu and self.is_perceptron:
            return self.device.slots(self.recipe, self.data.shape)
        return None

    def is_compiled(self, member: Member) -> bool:
        """Choose the path by the member, not by its stack: the two paths round differently."""
        recipe, is_table = self.recipe, self.data.image_shape is None
        if self.device.is_gpu or not recipe.can_compile(self.factory, is_table):
            return False
        has_extras = bool(recipe.tuning_of(member).dropout) or self.data.weights is not None
        penalty = self.penalty.name if self.penalty else "none"
        if not compiles_extras(self._is_plain, has_extras, penalty, len(self.data.classes)):
            return False
        # Numba is slow to import, and no other path needs it.
        from oneout.training.compiled.calls import compiled_loss

        return compiled_loss(self.objective, len(self.data.classes)) is not None

    @property
    def _is_plain(self) -> bool:
        return self.objective in (cross_entropy, squared_error) and self.recipe.privacy is None

    def run(self, members: list[Member], is_compiled: bool) -> list[StackedNetwork]:
        data, recipe, slots = self.data, self.recipe, list(members)
        if self.is_perceptron and not is_compiled:
            # Pad the stack's last block with copies of the first member. BLAS takes another path
            # for a single product, so a lone member is padded too.
            size = self.gpu_slots or padded(max(len(slots), 2), stack_step(recipe.batch_size))
            slots += slots[:1] * (size - len(slots))
        network = new_stack(data.shape, len(data.classes), recipe, slots, self.factory)
        modules = list(network.networks) if isinstance(network, ModuleStack) else []
        if any(forms := self._recognised(modules)):
            if len({each and each.form for each in forms}) > 1:
                return [self.run([member], is_compiled)[0] for member in members]
            found = cast(Recognised, forms[0])
            stack = found.stack_of(modules)
            self._train(stack, self._descent(stack, slots, True), len(members))
            found.write_back(stack, modules)
        else:
            descent = self._descent(network.to(self.device.kind), slots, is_compiled)
            self._train(network, descent, len(members))
        return [network.alone(slot).to(self.device.kind) for slot in range(len(members))]

    def _recognised(self, modules: Sequence[nn.Module]) -> list[Recognised | None]:
        """A user's plain perceptron takes the compiled path, with the plain loss on a table."""
        if self.factory is None or self.data.image_shape or self.device.is_gpu:
            return []
        is_covered = self._is_plain and not self.penalty and self.recipe.optimiser == "adam"
        return list(map(recognised, modules)) if is_covered else []

    def _train(self, network: StackedNetwork, descent: Descent, members: int) -> None:
        recipe = self.recipe
        module = StackModule(network, descent, recipe, lambda steps: self.advance(steps * members))
        Trainer(
            max_epochs=recipe.epochs,
            limit_train_batches=self.most_batches,
            accelerator=self.device.kind,
            devices=1,
            deterministic=True,
            barebones=True,
            # Otherwise Lightning reads Slurm's variables and takes a worker for one rank of a job.
            plugins=[LightningEnvironment()],
        ).fit(module)
        network.zero_grad()

    def _descent(self, network: StackedNetwork, slots: list[Member], is_compiled: bool) -> Descent:
        data, recipe, device = self.data, self.recipe, self.device.kind
        positions = (
            padded(recipe.batch_size, SIDE)
            if isinstance(network, PerceptronStack)
            else padded(recipe.batch_size)
        )
        schedule = Schedule(
            data, slots, recipe.batch_size, positions, recipe.batches, network.fewest_rows, device
        )
        if recipe.privacy is not None:
            schedule = PoissonSchedule.like(schedule, recipe.privacy.rows)
        if is_compiled:
            from oneout.training.compiled.calls import CompiledDescent, compiled_loss

            loss = compiled_loss(self.objective, len(data.classes))
            assert isinstance(network, PerceptronStack) and loss is not None
            is_cut = self.most_batches is not None
            return CompiledDescent(network, schedule, recipe, loss, self.penalty, is_cut)
        optimiser = optimiser_for(network, recipe, slots)
        if recipe.privacy is not None and isinstance(schedule, PoissonSchedule):
            gradients = private_gradients(recipe.privacy, schedule)
            return PlainDescent(network, schedule, gradients, optimiser)
        objective = self.objective
        if self.penalty is not None:
            objective = penalised(objective, self.penalty, recipe, schedule)
        return PlainDescent(network, schedule, by_autograd(objective), optimiser)


@contextmanager
def _quiet_lightning() -> Iterator[None]:
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        yield
