"""From a recipe to a stack of networks with their initial weights."""

import math
from collections.abc import Sequence

from torch import nn

from oneout.data.downloads import locate
from oneout.members import Member
from oneout.models.convolutional import ResNet50, convolutional
from oneout.models.modules import ModuleFactory, ModuleStack
from oneout.models.perceptron import Architecture, PerceptronStack
from oneout.models.stack import StackedNetwork
from oneout.training.recipe import NO_WEIGHTS, Recipe


def new_stack(
    shape: tuple[int, ...],
    classes: int,
    recipe: Recipe,
    members: Sequence[Member],
    factory: ModuleFactory | None = None,
) -> StackedNetwork:
    """Build the members' untrained networks. A `factory` replaces the recipe's network.

    `shape` is the shape of one row. Two classes share one logit, and an amount has one output.
    """
    classes = classes or 1
    logits, leaky = 1 if classes == 2 else classes, recipe.activation == "leaky_relu"
    if recipe.stacks_with(factory):
        architecture = Architecture(math.prod(shape), recipe.hidden, logits, leaky)
        weights = [architecture.initial_weights(member) for member in members]
        return PerceptronStack(
            architecture, weights, [recipe.tuning_of(m).dropout for m in members]
        )

    def for_images(features: int, classes: int) -> nn.Module:
        if recipe.pretrained is not None:
            weights = None if recipe.pretrained == NO_WEIGHTS else locate(recipe.pretrained)
            return ResNet50(shape[0], logits, weights)
        return convolutional(shape, recipe.filters, recipe.hidden, recipe.dropout, logits, leaky)

    return ModuleStack.of(factory or for_images, shape, classes, members)
