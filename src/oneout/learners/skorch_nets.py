"""skorch's networks, as parts of a user's model."""

import sys
from copy import deepcopy
from typing import Any

from oneout.errors import InputError
from oneout.learners.frozen import outermost


def make_picklable(model: Any) -> None:
    """skorch pickles its layers apart and by name, which fails for a class from a notebook."""
    for net in _nets(model):
        net.cuda_dependent_attributes_ = []


def picklable_copy(model: Any) -> Any:
    """The caller's own model stays as it is."""
    if _nets(model):
        make_picklable(model := deepcopy(model))
    return model


def refuse_trained_modules(model: Any) -> None:
    if any(getattr(net, "module_", None) is net.module and net.history for net in _nets(model)):
        raise InputError(
            "The skorch network has trained the module that it was given, so each refit would "
            "start from weights that have seen everyone. Give it the module's class, or pass a new "
            "network with a new module, and this one as the deployed model."
        )


def _nets(model: Any) -> list[Any]:
    if (skorch := sys.modules.get("skorch")) is None:
        return []
    return list(outermost(model, lambda step: isinstance(step, skorch.NeuralNet)))
