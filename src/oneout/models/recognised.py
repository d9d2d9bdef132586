"""Recognising a user's module as a plain perceptron, so that the compiled path can train it."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from oneout.models.perceptron import LEAK, Architecture, PerceptronStack
from oneout.models.simple_forward import is_simple

CHECKS = 3


class _Dropout(NamedTuple):
    rate: float


@dataclass(frozen=True)
class Recognised:
    """The names of a module's linear `layers`, in the order that it applies them.

    `dropout` has each hidden layer's rate.
    """

    layers: Sequence[str]
    architecture: Architecture
    dropout: Sequence[float]

    @property
    def form(self) -> Hashable:
        """Modules of one form can share a stack."""
        shape = self.architecture
        return *map(tuple, (self.layers, shape.widths, self.dropout)), shape.leak

    def stack_of(self, modules: Sequence[nn.Module]) -> PerceptronStack:
        """Return a stack with the modules' own weights."""
        weights = torch.zeros(len(modules), len(self.architecture.is_used))
        for theirs, ours in self._pairs(modules, weights):
            ours.copy_(theirs)
        return PerceptronStack(self.architecture, list(weights), [self.dropout] * len(modules))

    def write_back(self, stack: PerceptronStack, modules: Sequence[nn.Module]) -> None:
        for theirs, ours in self._pairs(modules, stack.weights.detach()):
            theirs.copy_(ours)

    def _pairs(self, modules: Sequence[nn.Module], weights: Tensor) -> list[tuple[Tensor, Tensor]]:
        pairs = []
        for name, (matrix, bias) in zip(
            self.layers, self.architecture.unpack(weights), strict=True
        ):
            for slot, module in enumerate(modules):
                layer: Any = module.get_submodule(name)
                outputs, inputs = layer.weight.shape
                pairs.append((layer.weight.detach().T, matrix[slot, :inputs, :outputs]))
                pairs.append((layer.bias.detach(), bias[slot, 0, :outputs]))
        return pairs


def recognised(module: nn.Module) -> Recognised | None:
    """Follow the module's forward pass in training, and then compare its outputs with a stack's.

    >>> layers = nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 1)
    >>> recognised(nn.Sequential(*layers)).layers, recognised(nn.Sequential(*layers, nn.Tanh()))
    (['0', '2'], None)
    """
    if _has_hooks(module) or not all(map(is_simple, module.modules())):
        return None
    # A user's forward pass can fail to be traced in any way.
    with suppress(Exception), torch.no_grad():
        wrapped = nn.Sequential(module).train()
        steps, dropout = _without_dropout(_step(wrapped, node) for node in _chain(wrapped))
        names, leaks = (
            [step.removeprefix("0").removeprefix(".") for step in steps[::2]],
            set(steps[1::2]),
        )
        layers: list[Any] = list(map(module.get_submodule, names))
        weights = [each for layer in layers for each in (layer.weight, layer.bias)]
        is_plain = all(each.requires_grad and each.dtype == torch.float32 for each in weights)
        is_whole = sorted(map(id, weights)) == sorted(map(id, module.parameters()))
        if len(steps) % 2 and leaks in (set(), {0.0}, {LEAK}) and is_plain and is_whole:
            widths = [layer.out_features for layer in layers]
            shape = Architecture(layers[0].in_features, widths[:-1], widths[-1], LEAK in leaks)
            found = Recognised(names, shape, dropout)
            return found if _agrees(found, module) else None
    return None


def _chain(module: nn.Module) -> list[fx.Node]:
    first, *nodes, last = fx.Tracer().trace(module).nodes
    if any(
        node.all_input_nodes != [before]
        for before, node in zip([first, *nodes], [*nodes, last], strict=True)
    ):
        raise TypeError("it branches")
    return nodes


def _without_dropout(steps: Iterable[Any]) -> tuple[list[Any], list[float]]:
    """Return the layers and activations, and the hidden layers' rates.

    Dropout gives the same before a ReLU as after it.
    """
    others: list[Any] = []
    rates: list[float] = []
    for step in steps:
        if isinstance(step, _Dropout):
            if not rates or rates[-1] or step.rate >= 1:
                raise TypeError("it drops inputs, or drops twice")
            rates[-1] = step.rate
        elif step is not None:
            others.append(step)
            rates += [0.0] * isinstance(step, str)
    if rates.pop():
        raise TypeError("it drops logits")
    return others, rates


def _step(module: nn.Module, node: fx.Node) -> Any:
    """Return a linear layer's name, an activation's leak, a dropout, or None for no change."""
    if node.op == "call_module":
        layer = module.get_submodule(str(node.target))
        if type(layer) is nn.Linear:
            return node.target
        if type(layer) in (nn.ReLU, nn.LeakyReLU):
            return getattr(layer, "negative_slope", 0.0)
        if type(layer) is nn.Dropout:
            return _Dropout(layer.p) if layer.p and layer.training else None
        if type(layer) in (nn.Identity, nn.Flatten):
            return None
    elif node.target is functional.dropout:
        rate: Any = node.kwargs["p"]
        return _Dropout(rate) if rate and node.kwargs["training"] else None
    elif node.target in (functional.relu, torch.relu, "relu"):
        return 0.0
    elif node.target == "squeeze":
        return None
    raise TypeError(f"{node.target} is no part of a plain perceptron")


def _has_hooks(module: nn.Module) -> bool:
    """One may change the gradients, which no comparison of outputs would show."""
    of_modules = (
        value
        for each in module.modules()
        for key, value in vars(each).items()
        if "ward" in key and key.endswith("_hooks")
    )
    return any(of_modules) or any(each._backward_hooks for each in module.parameters())


def _agrees(found: Recognised, module: nn.Module) -> bool:
    random, stack = torch.Generator().manual_seed(0), found.stack_of([module])
    module.train(not any(found.dropout))
    batches = 3 * torch.randn(CHECKS, 16, found.architecture.widths[0], generator=random)
    return all(
        torch.allclose(module(rows).reshape(len(rows), -1), stack(rows[None])[0], 1e-4, 1e-4)
        for rows in batches
    )
