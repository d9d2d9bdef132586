"""Choosing the device that a network trains on."""

import sys
from collections.abc import Hashable
from dataclasses import replace
from functools import partial

from oneout.data.dataset import Dataset
from oneout.engine.pool import Resources, Workers
from oneout.errors import OneoutError
from oneout.methods.network import Network
from oneout.training.devices import CPU, Accelerator, Device, device_for, has_driver
from oneout.training.recipe import compiles_extras

_TRIED: dict[Hashable, Device] = {}


def placed(network: Network, accelerator: Accelerator, data: Dataset) -> Network:
    """`auto` takes a GPU only where there is no compiled path, and a trial there repeats itself."""
    if accelerator != "auto":
        return replace(network, device=device_for(accelerator))
    if _is_compiled(network, data) or not has_driver():
        return replace(network, device=CPU)
    recipe = network.recipe
    methods = (network.robustness.name, network.fairness.name, network.budget is not None)
    if (kind := (network.factory, recipe.filters, recipe.pretrained, *methods)) not in _TRIED:
        _TRIED[kind] = _tried(network, data)
    return replace(network, device=_TRIED[kind])


def _is_compiled(network: Network, data: Dataset) -> bool:
    recipe, robustness = network.recipe, network.robustness
    has_loss = robustness.method is None or (not robustness.objective and len(data.classes) == 2)
    is_plain = robustness.method is None and network.budget is None
    has_extras = bool(recipe.dropout) or data.weights is not None
    has_loss &= compiles_extras(is_plain, has_extras, network.fairness.name, len(data.classes))
    return recipe.can_compile(network.factory, data.image_shape is None) and has_loss


def _tried(network: Network, data: Dataset) -> Device:
    """The trial has a process of its own, which a faulty driver may take down."""
    try:
        with Workers(Resources(workers=1), lambda _: None) as workers:
            return workers.try_out([(network.name, partial(_trial, network, data))])[0]
    except OneoutError as error:
        cause = str(error).partition("\n")[0].removesuffix(" Use trainer.accelerator=cpu.")
        print(f"Training on the CPU, as a trial on the GPU failed. {cause}", file=sys.stderr)
        return CPU


def _trial(network: Network, data: Dataset) -> Device:
    gpu = device_for("gpu")
    replace(network, device=gpu).preflight(data, 0)()
    return gpu
