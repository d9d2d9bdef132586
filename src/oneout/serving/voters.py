"""Scoring new people with one stored model at a time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from oneout.data.dataset import Features
from oneout.data.encoding import Encoding
from oneout.errors import FitError, InputError
from oneout.learners.estimator import EstimatorLearner
from oneout.learners.network import NetworkLearner
from oneout.learners.protocol import Learner
from oneout.learners.refitting import RefittingLearner
from oneout.learners.scoring import Plain, Smoothed
from oneout.learners.user_code import Factory
from oneout.measures.decisions import Prediction, Threshold
from oneout.training.recipe import NO_WEIGHTS, Recipe


class StoredVoters:
    """The models that a manifest describes, ready to score these features."""

    def __init__(self, folder: Path, manifest: Mapping[str, Any], features: Features) -> None:
        self._folder, self._manifest, self._features = folder, manifest, features
        self.threshold = manifest["threshold"] and Threshold(**manifest["threshold"])
        self._last: tuple[int, Learner[Any]] | None = None

    def predict(self, voter: int, name: str) -> Prediction:
        # Voters that differ only in their seeds share one description.
        voter %= len(self._manifest["voters"])
        if self._last is None or self._last[0] != voter:
            self._last = voter, self._learner(self._manifest["voters"][voter])
        (_, learner), file = self._last, self._folder / name
        try:
            prediction = learner.predict(learner.load(file.read_bytes()), self._features)
        except Exception as error:
            versions = ", ".join(map(" ".join, self._manifest["libraries"].items()))
            raise InputError(
                f"{file} cannot score these rows. {type(error).__name__}: {error} "
                f"(It was made with {versions}.)"
            ) from error
        if not np.isfinite(prediction.scores).all():
            row = np.isfinite(prediction.scores).all(axis=1).argmin() + 1
            raise FitError(f"{file} gives row {row} a score that is not finite.")
        return self.threshold.apply(prediction) if self.threshold else prediction

    def _learner(self, described: Mapping[str, Any]) -> Learner[Any]:
        """Return the learner that loads the models."""
        inputs = self._manifest["inputs"]
        classes, are_pixels = len(self._manifest["classes"]), inputs["kind"] == "images"
        if described["kind"] == "estimator":
            targets = tuple(range(classes))
            return EstimatorLearner(object, targets, described["encodes"], are_pixels)
        encoding = None if are_pixels else Encoding(described["encoding"])
        # The files have all the weights, so no address or path that the folder names is followed.
        pretrained = described["recipe"]["pretrained"] and NO_WEIGHTS
        for_scoring = {"pretrained": pretrained, "privacy": None}
        learner = NetworkLearner(
            Recipe(**described["recipe"] | for_scoring),
            tuple(inputs["shape"]),
            classes,
            described["factory"] and Factory(*described["factory"].split(":")),
            scoring=Smoothed(**described["smoothing"]) if described["smoothing"] else Plain(),
        )
        return RefittingLearner(learner, encoding)
