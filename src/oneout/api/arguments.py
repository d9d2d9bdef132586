"""From the arguments that the Python calls share to a spec's fields and its data."""

import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oneout.config import Keys
from oneout.data.alignment import Order
from oneout.data.arrays import Pair, dataset_of
from oneout.data.changes import cohorts_of, with_added_arrays, with_listed
from oneout.data.matrices import as_table
from oneout.data.people import numbers_as_classes
from oneout.data.tables.leaks import leaking_columns
from oneout.errors import InputError
from oneout.learners.cloning import kind_of
from oneout.remedies import REMEDIES
from oneout.runner.data import AuditData, with_dev_rows
from oneout.serving.described import python_inputs
from oneout.spec.audit import AuditSpec

IN_MEMORY = {"kind": "in memory"}
MANY_CLASSES = 10
"""In Python, fewer numbers than that are the usual way to write classes."""
FILE_KEYS = ("output_dir", "dataset.test_share", "dataset.image_size")


def keys_of(settings: Keys | None, **keywords: object) -> Keys:
    """Join `settings` and the keywords that were given."""
    keys = {**(settings or {}), **{k: v for k, v in keywords.items() if v is not None}}
    if keys.get("remedy", "") is None:
        del keys["remedy"]
    for key in keys:
        if key in FILE_KEYS:
            raise InputError(f"The key {key} applies only to the commands.")
        if any(key in remedy.model_fields for remedy in REMEDIES.values()):
            raise InputError(f'Give {key} as settings={{"remedy.{key}": …}}.')
    return keys


def remedy_keys(remedy: str | None, **keywords: object) -> Keys:
    """Return the keys for a remedy and its fields, which name it if it is None.

    >>> remedy_keys(None, n_parts=5, alpha=None)
    {'remedy.n_parts': 5, 'remedy': 'partitioned'}
    """
    given = {key: value for key, value in keywords.items() if value is not None}
    meant = (name for name, kind in REMEDIES.items() if given.keys() & kind.model_fields.keys())
    keys = {f"remedy.{key}": value for key, value in given.items()}
    return keys | {"remedy": next(meant, None) if remedy is None else remedy}


def model_fields(model: Any, fit: Any, deployed: Any) -> dict[str, object]:
    """Return a user's model as fields of a spec."""
    if fit is not None and not (callable(fit) or isinstance(fit, str)):
        raise InputError(f"fit must be a function (X, y) that trains a model; got {fit!r:.80}.")
    model, deployed = (str(each) if isinstance(each, Path) else each for each in (model, deployed))
    return {"fit": fit, "deployed": deployed} | ({"estimator": model} if fit else _kind_of(model))


def _kind_of(model: Any) -> dict[str, object]:
    if isinstance(model, str):
        return {"estimator": model}
    if hasattr(model, "get_params") and not isinstance(model, type):
        return {"estimator": model} | ({"amount": True} if kind_of(model) == "regressor" else {})
    if callable(model) and not hasattr(model, "fit") and not hasattr(model, "_modules"):
        with suppress(TypeError):
            inspect.signature(model).bind(0, 0)
            return {"network": model}
    raise InputError(
        "The model must be an instance of a scikit-learn estimator, a built-in model's name, or a "
        f"function (n_features, n_classes) that builds a new torch module; got {model!r:.80}."
    )


@dataclass(frozen=True)
class Arrays:
    """A call's data. Each pair has the training rows' values, and then the test rows'."""

    features: Pair
    labels: Pair
    ids: Pair | None
    groups: Any
    favourable: object
    keep: str | Sequence[str] = ()
    sample_weight: Any = None

    def load(self, spec: AuditSpec) -> AuditData:
        described = (self.features, self.labels, self.ids, self.groups, self.favourable)
        rows, targets = dataset_of(
            *described, spec.dataset.split_seed, self.sample_weight, spec.is_amount
        )
        data = with_dev_rows(spec, rows) if spec.dataset.dev_share else AuditData(rows)
        # An array's columns are named by their positions.
        kept = list(
            map(str, [self.keep] if isinstance(self.keep, str | int | np.integer) else self.keep)
        )
        if absent := set(kept) - set(map(str, as_table(rows.features[:1]))):
            raise InputError(f"keep names {min(absent)!r}, which is no column of X.")
        leaks = list(leaking_columns(rows, kept))
        warning = (
            f"Warning: y is all but given away by {', '.join(leaks)}. Unless that is known when "
            "the decision is made, the audit says little about real use. If it is, name it in keep."
        )
        return replace(
            data,
            lines=[
                warning * bool(leaks),
                numbers_as_classes("y", rows.classes, "amount=True")
                * (len(rows.classes) > MANY_CLASSES),
            ],
            inputs=partial(python_inputs, rows),
            leaks=leaks,
            targets=targets,
        )


@dataclass(frozen=True)
class Changes:
    """The keywords that change the training data in other ways than by one person."""

    remove_by: Any
    remove: Any
    add: Any

    @property
    def flags(self) -> dict[str, object]:
        given: dict[str, object] = {k: True for k, v in vars(self).items() if v is not None}
        name = getattr(self.remove_by, "name", self.remove_by)
        return given | ({"remove_by": name} if isinstance(name, str) else {})

    def applied(self, data: AuditData, X_train: Any) -> AuditData:
        rows = data.rows
        if self.remove_by is not None:
            rows = replace(
                rows, cohorts=cohorts_of(self.remove_by, rows, Order(X_train, "X_train"))
            )
        if self.remove is not None:
            rows = with_listed(
                rows,
                np.ravel(
                    list(self.remove) if isinstance(self.remove, set) else self.remove
                ).tolist(),
                "remove",
            )
        if self.add is not None:
            rows = with_added_arrays(rows, self.add, data.targets or ())
        return replace(data, rows=rows)
