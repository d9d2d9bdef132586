"""Find whose decision hangs on one other person in the training data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oneout.api import Audit, audit, from_scores
    from oneout.errors import FitError, InputError
    from oneout.learners.ensembles import PartitionedClassifier, SelectiveClassifier
    from oneout.serving.models import load_models

__all__ = [
    "Audit",
    "FitError",
    "InputError",
    "PartitionedClassifier",
    "SelectiveClassifier",
    "audit",
    "from_scores",
    "load_models",
]

_HOMES = {
    "Audit": "api",
    "audit": "api",
    "from_scores": "api",
    "FitError": "errors",
    "InputError": "errors",
    "PartitionedClassifier": "learners.ensembles",
    "SelectiveClassifier": "learners.ensembles",
    "load_models": "serving.models",
}


def __getattr__(name: str) -> Any:
    """Import a public name at its first use, so that `oneout --help` and workers start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'oneout' has no attribute {name!r}")
    return getattr(import_module(f"oneout.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
