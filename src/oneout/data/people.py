"""Who is in an audit, apart from their features."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.errors import InputError

MISSING_GROUP = "missing"


@dataclass(frozen=True, eq=False)
class People:
    """One entry for each scored row. Rows with one id are one person.

    `labels` and `favourable` are positions in `classes`. With no classes, the labels are amounts.
    `groups` maps a column's name to each row's group. In a report, `noun` names the rows
    ("applicants") and `unit` names what one removal takes out ("person").
    `marginalised` is the group that a study names as the worst off.
    After a search, `dev_sizes` has its dev rows in each group, by which it chose those that set ε.
    """

    ids: Sequence[str]
    labels: NDArray[Any] | None
    is_train: NDArray[np.bool_]
    classes: tuple[str, ...]
    groups: Mapping[str, NDArray[np.object_]] = field(default_factory=dict)
    favourable: int | None = None
    noun: str = "people"
    unit: str = "person"
    marginalised: Mapping[str, str] = field(default_factory=dict)
    dev_sizes: Mapping[str, int] = field(default_factory=dict)
    cohorts: NDArray[np.object_] | None = None

    @property
    def wanted(self) -> int | None:
        """The favourable class. Of two, it is the second unless the user names one."""
        return 1 if self.favourable is None and len(self.classes) == 2 else self.favourable


class Removal(NamedTuple):
    """One person left out, with their rows among those that are scored."""

    loo_index: int
    id: str
    rows: tuple[int, ...]


def noun_for(ids: Sequence[str] | NDArray[np.object_]) -> str:
    return "people" if len(set(ids)) == len(ids) else "cases"


def class_named(name: object, classes: Sequence[str]) -> int | None:
    """Return the position of the favourable class, if the user names one."""
    from oneout.data.tables.words import word_key

    if name is None:
        return None
    if not classes:
        raise InputError(
            "--favourable names a class, and an amount has none. Rises and falls are counted apart."
        )
    for spell in (str, word_key):
        if spell(str(name)) in (spelled := [spell(each) for each in classes]):
            return spelled.index(spell(str(name)))
    raise InputError(
        f"The favourable outcome {name!r} never occurs. The classes are {', '.join(classes)}."
    )


def numbers_as_classes(target: str, classes: Sequence[str], flag: str) -> str:
    """Say so if a target that may be a quantity is taken for classes."""
    numbers = all(re.fullmatch(r"[-+]?[\d.,]+", word) for word in classes)
    said = (
        f"The {len(classes)} numbers in {target} are taken as classes. For a quantity, pass {flag}."
    )
    return said if numbers and len(classes) > 2 else ""
