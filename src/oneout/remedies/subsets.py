"""The base of the remedies whose models each train on some of the people, chosen by a hash."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.engine.rule import Part, Rule, Voter
from oneout.engine.setting import Keeping, Setting, for_voters
from oneout.errors import InputError
from oneout.learners.part import PartLearner
from oneout.members import Member
from oneout.methods.estimator import Estimator
from oneout.methods.model import Model
from oneout.methods.network import Network
from oneout.remedies.base import Remedy, TrialFit
from oneout.summary import Settings


class OnSubsets(Remedy):
    is_ensemble = fixes_rows = True
    noun: ClassVar[str]
    """What it calls a subset."""

    def settled(self, model: Model, data: Dataset) -> Model:
        """Each subset settles its own encoding, epochs, attack radius and penalised groups."""
        self._refuse_pairs(data)
        return model

    def trial_fits(self, model: Model, rule: Rule, data: Dataset) -> list[TrialFit]:
        """An estimator may need more rows than the smallest subset has."""
        if isinstance(model, Network):
            return []
        parts = [(len(v.part.rows), v.setting) for v in rule.voters if v.part and v.setting]
        rows, setting = min(parts, key=lambda part: part[0])
        which = f"the smallest of its {len(rule.voters)} {self.noun}s"
        name = f"{model.name}, on the {rows:,} rows of {which},"
        return [(name, partial(_try, setting))]

    def settings(self, model: Model | None = None) -> Settings:
        is_automatic = isinstance(model, Network) and model.steps is not None
        return ({"trainer.max_epochs": None} if is_automatic else {}) | super().settings()

    def _hashed(self, model: Model, data: Dataset) -> tuple[Any, NDArray[Any], NDArray[Any] | None]:
        """Return the training rows' features, labels and any ids, as a classifier gets them."""
        train = np.arange(data.train_rows)
        ids = np.array(data.ids[: data.train_rows], object) if data.has_ids else None
        labels = data.labels[train]
        return data.take(train), labels if data.is_amount else _labels(model, data)[labels], ids

    def _voters(
        self, model: Model, data: Dataset, subsets: Sequence[NDArray[np.intp]], keeping: Keeping
    ) -> tuple[Voter, ...]:
        try:
            voters = tuple(_voter(model, data, rows, for_voters(keeping)) for rows in subsets)
        except InputError as error:
            raise InputError(f"{error} Try larger {self.noun}s.") from error
        if not any(voter.setting for voter in voters):
            raise InputError(
                f"Of {len(voters)} {self.noun}s, none has two classes. Use larger ones."
            )
        return voters


def _labels(model: Model, data: Dataset) -> NDArray[Any]:
    """Return each class's label as `PartitionedClassifier` would get it, since parts depend on it.

    That is the label of a Python call, or what pandas reads from a file. The papers' are 0, 1, ….
    """
    if isinstance(model, Estimator) and model.targets is not None:
        return np.array(model.targets)
    if data.encoded_once:
        return np.arange(len(data.classes))
    try:
        return np.array([{"false": 0, "true": 1}.get(c.lower(), c) for c in data.classes], float)
    except ValueError:
        return np.array(data.classes)


def _try(setting: Setting) -> None:
    (model,) = setting.learner.fit(setting.data, [Member(0)], lambda _: None)
    setting.learner.predict(model, setting.data.take(np.arange(2)))


def _voter(model: Model, data: Dataset, rows: NDArray[np.intp], keeping: Keeping) -> Voter:
    part = Part(rows, data.labels[rows])
    if len(set(part.labels.tolist())) < 2:
        return Voter(None, None, part)
    try:
        # The paper's scalings suit few rows badly, and its codebook comes from all of them.
        voter = model.voter(replace(data.split_anew(rows, rows[:0]), scaling=None), keeping, True)
    except InputError as error:
        raise InputError(f"In a part of {len(rows):,} rows: {error}") from error

    def on_everyone(setting: Setting | None) -> Setting | None:
        if setting is None:
            return None
        learner = PartLearner(setting.learner, rows)
        return Setting.here(data, learner, setting.keeping, on_everyone(setting.base))

    return Voter(on_everyone(voter.setting), voter.encoding, part)
