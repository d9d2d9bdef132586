"""Scoring new people with one stored model at a time."""

import pickle
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Features
from oneout.data.encoding import Encoding
from oneout.data.native import Native
from oneout.errors import FitError, InputError
from oneout.files import Files
from oneout.learners.network import NetworkLearner
from oneout.learners.protocol import Learner
from oneout.learners.refitting import RefittingLearner
from oneout.learners.scoring import Plain, Smoothed
from oneout.learners.user_code import Factory
from oneout.measures.changes import FlipStats
from oneout.measures.decisions import Prediction
from oneout.serving.manifest import Fields, Manifest, StoredVoter
from oneout.storage.folder import FACTORY
from oneout.training.recipe import NO_WEIGHTS, Recipe

LOADED_BYTES = 50_000_000
"""As stored, often a quarter of their size. Models past that are loaded for each call."""


class Decided(NamedTuple):
    """New people's predictions. Those `uncounted` may flip more often than the `stats` say."""

    stats: FlipStats
    radius: NDArray[np.int64] | None = None
    uncounted: NDArray[np.bool_] | bool = False


class StoredVoters:
    """The models that a manifest describes, which stay loaded while they are small.

    One that changes as it predicts, by drawing from a generator of its own, is loaded each time.
    """

    def __init__(self, files: Files, manifest: Manifest) -> None:
        self._files, self._manifest, self._room = files, manifest, LOADED_BYTES
        self._is_stateless: dict[int, bool] = {}
        self._models: dict[str, Any] = {}

    def predictor(self, features: Features) -> Callable[[int, str], Prediction]:
        """Take a voter's number and a model's name. A learner keeps rows, so none outlives this."""
        described = self._manifest["voters"]
        learner = lru_cache(maxsize=1)(lambda voter: self._learner(described[voter]))

        def predict(voter: int, name: str) -> Prediction:
            # Voters that differ only in their seeds share one description.
            voter %= len(described)
            return self._predict(learner(voter), features, voter, name)

        return predict

    def _predict(
        self, learner: Learner[Any], features: Features, voter: int, name: str
    ) -> Prediction:
        if name not in self._files:
            raise InputError(f"The models' file {name} is missing.")
        model = self._models.get(name)
        stored = self._files[name]() if model is None else None
        try:
            model = model if stored is None else learner.load(stored)
            before = None if voter in self._is_stateless else learner.dump(model)
            prediction = learner.predict(model, features)
            if before is not None:
                self._is_stateless[voter] = learner.dump(model) == before
        except Exception as error:
            versions = ", ".join(map(" ".join, self._manifest["libraries"].items()))
            raise InputError(
                f"The model {name} cannot score these rows. {type(error).__name__}: {error} "
                f"(It was made with {versions}.)"
            ) from error
        if stored is not None and self._is_stateless[voter] and len(stored) <= self._room:
            self._models[name], self._room = model, self._room - len(stored)
        if not np.isfinite(prediction.scores).all():
            row = np.isfinite(prediction.scores).all(axis=1).argmin() + 1
            raise FitError(f"The model {name} gives row {row} a score that is not finite.")
        return prediction

    def _learner(self, described: StoredVoter | None) -> Learner[Any]:
        """Return the learner that loads the models."""
        assert described is not None
        inputs = self._manifest["inputs"]
        classes, are_pixels = len(self._manifest["classes"]), inputs["kind"] == "images"
        if described["kind"] == "estimator":
            from oneout.learners.estimator import EstimatorLearner

            targets = tuple(range(classes))
            native = Native(**described["native"]) if "native" in described else None
            return EstimatorLearner(
                object, targets, described["encodes"], are_pixels, native=native
            )
        encoding = None if are_pixels else Encoding(described["encoding"])
        # The files have all the weights, so no address or path that the folder names is followed.
        pretrained = described["recipe"]["pretrained"] and NO_WEIGHTS
        for_scoring: Fields = {"pretrained": pretrained, "privacy": None}
        learner = NetworkLearner(
            Recipe(**described["recipe"] | for_scoring),
            tuple(inputs["shape"]),
            classes,
            self._factory(described["factory"]),
            scoring=Smoothed(**described["smoothing"]) if described["smoothing"] else Plain(),
        )
        return RefittingLearner(learner, encoding)

    def _factory(self, name: str | None) -> Any:
        if name == FACTORY:
            return pickle.loads(self._files[FACTORY]())
        return name and Factory(*name.split(":"))
