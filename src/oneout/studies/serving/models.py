"""The models in an audit's folder, and deciding about new people with them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from oneout.data.dataset import Features
from oneout.data.downloads import Download
from oneout.data.encoding import TableEncoder
from oneout.errors import FitError, InputError
from oneout.learners.estimator import EstimatorLearner
from oneout.learners.network import NetworkLearner
from oneout.learners.protocol import Learner
from oneout.learners.scoring import Plain, Smoothed
from oneout.learners.user_code import Factory, importing_from
from oneout.measures.decisions import Prediction, Threshold, confidence
from oneout.studies.search.folder import chosen_folder
from oneout.studies.serving.inputs import NewPeople, from_frame
from oneout.studies.stored.folder import MANIFEST, MODELS
from oneout.training.recipe import Recipe

FORMAT = 1
CODE = "code"
SCORE_COLUMNS = ["id", "decision", "confidence", "flips", "stable", "bound", "score", "unknown"]


@dataclass(frozen=True)
class SavedModels:
    """An audit's baseline, and its model for each removal."""

    folder: Path
    manifest: Mapping[str, Any]

    def score(self, people: pd.DataFrame) -> pd.DataFrame:
        """Return the columns of `oneout score` for each row.

        `people` has the audited file's feature columns, as text or as numbers and dates. For
        images, it has their files in a column `path`.
        """
        return self.decide(from_frame(self.manifest["inputs"], people)).set_axis(people.index)

    def decide(self, people: NewPeople) -> pd.DataFrame:
        manifest = self.manifest
        learner, features = self._learner(people.features)
        threshold = manifest["threshold"] and Threshold(**manifest["threshold"])
        # The audit scored on one thread, and more of them would round differently.
        with threadpool_limits(1), importing_from((self.folder / CODE).absolute()):
            each = (self._predict(learner, name, features) for name in manifest["files"])
            decided = map(threshold.apply, each) if threshold else each
            scores, decisions = next(decided)
            flips = np.zeros_like(decisions)
            for prediction in decided:
                flips += prediction.decisions != decisions
        values = (
            people.ids,
            np.array(manifest["classes"], object)[decisions],
            confidence(scores, threshold).round(6),
            flips,
            (flips == 0) & (not manifest["nearly_constant"]),
            "exact" if manifest["exhaustive"] else "lower bound",
            scores[np.arange(len(scores)), decisions].astype(float).round(6),
            people.unknown,
        )
        return pd.DataFrame(dict(zip(SCORE_COLUMNS, values, strict=True)))

    def _learner(self, features: Features) -> tuple[Learner[Any], Features]:
        """Return the learner that loads the models, and the features in the form that it takes."""
        inputs, described = self.manifest["inputs"], self.manifest["learner"]
        classes, are_pixels = len(self.manifest["classes"]), inputs["kind"] == "images"
        if described["kind"] == "estimator":
            targets = tuple(range(classes))
            return EstimatorLearner(object, targets, described["encodes"], are_pixels), features
        if not are_pixels:
            encoder = TableEncoder.restored(described["encoding"])
            features = np.ascontiguousarray(encoder.transform(features), np.float32)
        pretrained = described["recipe"]["pretrained"]
        learner = NetworkLearner(
            Recipe(**described["recipe"] | {"pretrained": pretrained and Download(**pretrained)}),
            tuple(inputs["shape"]),
            classes,
            described["factory"] and Factory(*described["factory"].split(":")),
            scoring=Smoothed(**described["smoothing"]) if described["smoothing"] else Plain(),
        )
        return learner, features

    def _predict(self, learner: Learner[Any], name: str, features: Any) -> Prediction:
        try:
            prediction = learner.predict(learner.load((self.folder / name).read_bytes()), features)
        except Exception as error:
            versions = ", ".join(map(" ".join, self.manifest["libraries"].items()))
            raise InputError(
                f"{self.folder / name} cannot score these rows. {type(error).__name__}: {error} "
                f"(It was made with {versions}.)"
            ) from error
        if not np.isfinite(prediction.scores).all():
            row = np.isfinite(prediction.scores).all(axis=1).argmin() + 1
            raise FitError(f"{self.folder / name} gives row {row} a score that is not finite.")
        return prediction


def load_models(folder: str | Path, *, trust_model: bool = False) -> SavedModels:
    """Open the models that `oneout audit` or `oneout search` kept in a folder.

    A scikit-learn model is a pickle, and a user's network is built by their code. Loading either
    runs code from the folder, so it takes `trust_model=True`.
    """
    path = (
        Path(folder) if (Path(folder) / MANIFEST).exists() else chosen_folder(Path(folder)) / MODELS
    )
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
        if manifest["format"] != FORMAT:
            raise ValueError(
                f"their format is {manifest['format']}, and this release reads {FORMAT}"
            )
        learner = manifest["learner"]
        runs_code = learner["kind"] == "estimator" or learner["factory"] is not None
    except FileNotFoundError:
        raise InputError(
            f"{folder} holds no models. An audit or a search keeps them once it has finished, "
            "unless keep_models=false."
        ) from None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The models in {folder} cannot be read: {error}.") from error
    if runs_code and not trust_model:
        raise InputError(
            f"Loading the models in {folder} runs code that is stored with them. If you trust "
            "where the folder came from, pass --trust-model (in Python, trust_model=True)."
        )
    return SavedModels(path, manifest)
