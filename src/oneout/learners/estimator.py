"""The learner for scikit-learn estimators: each member is a fresh copy, refitted whole."""

import pickle
import warnings
import zlib
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import cloudpickle
import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

from oneout.data.dataset import Dataset, Features
from oneout.data.encoding import Encoding
from oneout.data.native import Native
from oneout.fingerprints import code_fingerprint
from oneout.learners.copies import fresh_copy, own_copy
from oneout.learners.labels import renumbered
from oneout.learners.large_tables import suited
from oneout.learners.one_pass import last_step, predicts_top_class
from oneout.learners.protocol import SHARED_CODE, Advance
from oneout.learners.skorch_nets import make_picklable
from oneout.learners.table_encoder import TableEncoder
from oneout.learners.user_code import UserCode
from oneout.learners.weights import weight_arguments
from oneout.measures.amounts import as_amounts
from oneout.measures.decisions import Prediction
from oneout.members import Member, Stream, seed_globally, seeded
from oneout.training.devices import CPU

STACK_SECONDS = 2
MOST_MEMBERS = 100
CODE = (
    "data/edges",
    "data/encoding",
    "data/matrices",
    "data/native",
    "data/parts",
    "data/sparse_rows",
    "data/tables/spelling",
    "data/tables/words",
    "learners/built_in",
    "learners/cloning",
    "learners/copies",
    "learners/ensembles",
    "learners/estimator",
    "learners/function_model",
    "learners/labels",
    "learners/large_tables",
    "learners/linear_recipe",
    "learners/one_pass",
    "learners/scorecard",
    "learners/table_encoder",
    "learners/weights",
    "measures/means",
    "measures/votes",
)


@dataclass(frozen=True)
class Fitted:
    """A fitted estimator, and the class number of each label that it was trained with."""

    estimator: Any
    class_of: dict[Any, int]


@dataclass(frozen=True)
class EstimatorLearner:
    """Fits a fresh copy of a scikit-learn estimator for each member.

    `make` returns the estimator, and `targets` gives the label that it gets for each class.
    Amounts have none. With `encodes`, a TableEncoder goes before it, refitted too. With
    `takes_pixels`, byte features are scaled from 0 to 1. With `takes_width`, `make` gets the number
    of features. Without `sets_seeds`, an unset seed stays unset. `description` identifies the
    estimator and its parameters in the cache key. `fit_seconds` is how long a trial fit on
    `fit_rows` rows took, scoring included. A model that the shortcut knows has its `recipe`.
    Any other that takes the columns as they are gets them in their `native` kind. With
    `numbers_labels`, it gets 0, 1, … in the place of the `targets`.
    """

    make: Callable[..., Any]
    targets: tuple[Any, ...]
    encodes: bool = False
    takes_pixels: bool = False
    takes_width: bool = False
    sets_seeds: bool = True
    description: str = ""
    code: UserCode = field(default_factory=UserCode)
    fit_seconds: float = STACK_SECONDS
    fit_rows: int = 1
    recipe: dict[str, object] | None = None
    native: Native | None = None
    numbers_labels: bool = False

    stack_step = 1
    device = CPU
    model_ending = "pickle.z"

    @property
    def stack_size(self) -> int:
        return int(np.clip(STACK_SECONDS / self.fit_seconds, 1, MOST_MEMBERS))

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("numpy", "pandas", "scikit-learn", "scipy", *self.code.libraries)

    def identity(self) -> Any:
        code = code_fingerprint(*SHARED_CODE, *CODE)
        return [
            self.description,
            self.encodes,
            repr(self.native),
            list(map(str, self.targets)),
            code,
            self.code.identity(),
        ]

    def fit(self, data: Dataset, members: Sequence[Member], advance: Advance) -> list[Fitted]:
        models = []
        for member in members:
            with warnings.catch_warnings(action="ignore"):
                models.append(self.fit_one(data, member))
            advance(1)
        return models

    def fit_one(self, data: Dataset, member: Member) -> Fitted:
        """Fit on the rows that remain. A weight of 0 would still move boosting's bins."""
        rows = data.rows_for(member)
        if member.order:
            rows = member.random(Stream.ORDER, member.order).permutation(rows)
        raw, labels = data.take(rows), data.labels[rows]
        features, present = self._scaled(raw), np.unique(labels).tolist() if self.targets else []
        steps = [TableEncoder().fit(features)] if self.encodes else []
        width = Encoding(steps[0].columns_).width if steps else raw.shape[-1]
        seed_globally(member.seed)
        template = self.template(width)
        if steps:
            steps[0], template = suited(steps[0], template, len(rows), self.takes_width)
            features = steps[0].transform(features)

        fresh = partial(fresh_copy, template, member, self.sets_seeds)

        def fitted(estimator: Any, class_of: dict[Any, int]) -> Fitted:
            targets = labels
            if class_of:
                targets = np.array(list(class_of))[np.searchsorted(list(class_of.values()), labels)]
            # Only a fit that lacks a class can be a second try on the same table.
            given = features if len(present) == len(self.targets) else own_copy(features)
            estimator.fit(given, targets, **weight_arguments(estimator, data.weights_of(rows)))
            make_picklable(estimator)
            return Fitted(make_pipeline(*steps, estimator) if steps else estimator, class_of)

        all_classes = {k if self.numbers_labels else t: k for k, t in enumerate(self.targets)}
        if len(present) == len(self.targets):
            return fitted(fresh(), all_classes)
        # The removal took a class's last row.
        with suppress(Exception):
            model = fitted(fresh(), all_classes)
            self.predict(model, raw[:1])
            return model
        # Many models refuse a single class, and XGBoost allows no gap in its labels.
        if len(present) == 1:
            return fitted(DummyClassifier(), dict(enumerate(present)))
        left = [self.targets[k] for k in present]
        estimator = renumbered(fresh(), left, self.targets)
        return fitted(estimator, dict(enumerate(present)))

    def template(self, width: int = 0) -> Any:
        return self.make(width) if self.takes_width else self.make()

    def predict(self, model: Fitted, features: Features) -> Prediction:
        """Take decisions from `predict`, since a model may apply a custom threshold."""
        features = self._scaled(features)
        # All members get the same draws, so that randomness in predict is not taken for a flip.
        with warnings.catch_warnings(action="ignore"), seeded(0):
            last, inputs = last_step(model.estimator, features)
            if not self.targets:
                return as_amounts(last.predict(own_copy(inputs)))
            scores = np.zeros((features.shape[0], len(self.targets)), np.float32)
            if has_scores := hasattr(last, "predict_proba"):
                columns = [
                    _class(model, k) for k in getattr(last, "classes_", sorted(model.class_of))
                ]
                scores[:, columns] = given = last.predict_proba(own_copy(inputs))
                if predicts_top_class(last):
                    return Prediction(scores, np.array(columns)[given.argmax(axis=1)])
            said = np.ravel(last.predict(own_copy(inputs)))
            labels, position = np.unique(said, return_inverse=True)
            decisions = np.array([_class(model, label) for label in labels.tolist()])[position]
            if not has_scores:
                scores[np.arange(len(decisions)), decisions] = 1
        return Prediction(scores, decisions)

    def _scaled(self, features: Features) -> Features:
        if self.native is not None and not self.encodes:
            return self.native.restored(features)
        return features / np.float32(255) if self.takes_pixels else features

    def workload(self, train_rows: int) -> Hashable:
        return self.fit_seconds, train_rows.bit_length()

    def seconds(self, data: Dataset, stack: int) -> float:
        # Scoring everyone, and much of a fit, take as long on a subset of the training rows.
        return self.fit_seconds * min(0.25 + data.train_rows / self.fit_rows, 1)

    def dump(self, model: Fitted) -> bytes:
        return zlib.compress(cloudpickle.dumps((model.estimator, model.class_of)), level=1)

    def load(self, stored: bytes) -> Fitted:
        return Fitted(*pickle.loads(zlib.decompress(stored)))


def _class(model: Fitted, label: Any) -> int:
    if label not in model.class_of:
        raise TypeError(f"it predicts {label!r}, which is no class: use a classifier, or --amount")
    return model.class_of[label]
