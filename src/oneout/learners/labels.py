"""The parameters of an estimator that name labels, such as `class_weight` and `pos_label`."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from oneout.errors import InputError
from oneout.learners.function_model import FunctionModel

WEIGHTS = ("class_weight", "class_weights")


def named_labels(estimator: Any) -> list[Any]:
    values = _naming(estimator).values()
    return [label for each in values for label in (each if isinstance(each, Mapping) else [each])]


def renumbered(estimator: Any, present: Sequence[Any], known: Sequence[Any]) -> Any:
    """Renumber the labels in the estimator's parameters, so that those `present` are 0, 1, ….

    Some models take no other labels, and scikit-learn takes no weight for an absent class.
    """
    if odd := [label for label in named_labels(estimator) if label not in known]:
        raise InputError(f"The model names the label {odd[0]!r}, and the labels are {list(known)}.")
    codes = {label: code for code, label in enumerate(present)}
    return estimator.set_params(
        **{
            key: {codes[label]: weight for label, weight in value.items() if label in codes}
            if isinstance(value, Mapping)
            else codes.get(value, -1)
            for key, value in _naming(estimator).items()
        }
    )


def labels_for(estimator: Any, classes: Sequence[str]) -> tuple[Any, ...]:
    """Return the labels that the estimator expects for a file's classes: by default 0, 1, ….

    A training function gets them as pandas reads them.

    >>> from sklearn.svm import SVC
    >>> labels_for(SVC(class_weight={2: 9}), ["1", "2"]), labels_for(SVC(), ["1", "2"])
    ((1, 2), (0, 1))
    """
    if isinstance(estimator, FunctionModel):
        text = pd.Series(classes).to_csv(index=False)
        return tuple(pd.read_csv(io.StringIO(text), keep_default_na=False).iloc[:, 0].tolist())
    readings: list[tuple[Any, ...]] = [tuple(range(len(classes))), tuple(classes)]
    if all(word.removeprefix("-").isdecimal() for word in classes):
        readings.append(tuple(map(int, classes)))
    named = named_labels(estimator)
    fitting = [labels for labels in readings if set(named) <= set(labels)] or readings[:1]
    for label in named:
        if len(meant := {classes[each.index(label)] for each in fitting if label in each}) > 1:
            raise InputError(
                f"The model names the label {label!r}, which could be the class "
                f"{' or '.join(sorted(meant))}, as labels count from 0 by default. Name the class "
                f"in quotes, as '{label}'."
            )
    return fitting[0]


def _naming(estimator: Any) -> dict[str, Any]:
    named = ((key.rpartition("__")[2], key, value) for key, value in estimator.get_params().items())
    return {
        key: value
        for name, key, value in named
        if (name in WEIGHTS and isinstance(value, Mapping))
        or (name == "pos_label" and value is not None)
    }
