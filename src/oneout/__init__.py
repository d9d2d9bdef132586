"""Find whose decision hangs on one other person in the training data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from oneout.api.auditing import audit
    from oneout.api.comparing import compare
    from oneout.api.scores import from_scores
    from oneout.api.searching import search
    from oneout.errors import FitError, InputError
    from oneout.learners.ensembles import (
        BaggedClassifier,
        PartitionedClassifier,
        SelectiveClassifier,
    )
    from oneout.learners.scorecard import ScorecardClassifier
    from oneout.result import Audit, load
    from oneout.searches.result import Search
    from oneout.serving.models import load_models
    from oneout.side_by_side.result import ModelComparison
    from oneout.spec.audit import AuditSpec

__all__ = [
    "Audit",
    "AuditSpec",
    "BaggedClassifier",
    "FitError",
    "InputError",
    "ModelComparison",
    "PartitionedClassifier",
    "ScorecardClassifier",
    "Search",
    "SelectiveClassifier",
    "audit",
    "compare",
    "from_scores",
    "load",
    "load_models",
    "search",
]

_HOMES = {
    "Audit": "result",
    "AuditSpec": "spec.audit",
    "Search": "searches.result",
    "audit": "api.auditing",
    "compare": "api.comparing",
    "ModelComparison": "side_by_side.result",
    "from_scores": "api.scores",
    "load": "result",
    "search": "api.searching",
    "BaggedClassifier": "learners.ensembles",
    "ScorecardClassifier": "learners.scorecard",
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
