"""The models in an audit's folder, and deciding about new people with them."""

import json
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from oneout.data.encoding import TableEncoder
from oneout.data.tables.cells import Cells, cells_of_frame
from oneout.data.tables.features import read_features
from oneout.data.tables.form import Form
from oneout.data.tables.kinds import Column
from oneout.data.tables.loading import Table
from oneout.engine.store import Store
from oneout.errors import FitError, InputError
from oneout.files import write_json
from oneout.learners.estimator import EstimatorLearner
from oneout.learners.network import NetworkLearner
from oneout.learners.protocol import Learner
from oneout.learners.user_code import Factory
from oneout.measures.decisions import Prediction, Threshold, confidence, is_nearly_constant
from oneout.studies.stored.folder import MANIFEST, MODELS
from oneout.studies.own.model import Prepared
from oneout.training.recipe import Recipe

FORMAT = 1
CODE = "code"
SCORE_COLUMNS = ["id", "decision", "confidence", "flips", "stable", "bound"]


def save_models(folder: Path, table: Table, prepared: Prepared, store: Store) -> None:
    """Write the baseline and each removal's model, with all that is needed to feed them."""
    request, arm, data = prepared.request, prepared.request.main, table.data
    learner, entries = arm.setting.learner, [arm.plan.reference, *arm.plan.removals]
    assert isinstance(learner, NetworkLearner | EstimatorLearner)
    ending = "safetensors" if isinstance(learner, NetworkLearner) else "pickle.z"
    names = [f"{entry.name.replace(' ', '-')}.{ending}" for entry in entries]
    decisions = request.decided(store.load, arm, arm.plan.reference.member).decisions
    unseen = slice(data.train_rows, None)
    manifest = {
        "format": FORMAT,
        "learner": _describe(learner, prepared.encoder),
        "files": names,
        "classes": data.classes,
        "id": table.roles.id,
        "features": [asdict(column) for column in table.selection.features],
        "threshold": request.threshold and asdict(request.threshold),
        "exhaustive": len(arm.plan.removals) == data.possible_removals,
        "nearly_constant": is_nearly_constant(decisions[unseen], data.labels[unseen]),
        "libraries": arm.setting.versions,
    }
    write_json(folder / MANIFEST, manifest)
    for name, entry in zip(names, entries, strict=True):
        (folder / name).write_bytes(store.load_model(arm.setting, entry.member))
    for path, source in learner.code.sources.items():
        (folder / CODE / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / CODE / path).write_bytes(source)


def _describe(learner: NetworkLearner | EstimatorLearner, encoder: TableEncoder) -> dict[str, Any]:
    if isinstance(learner, EstimatorLearner):
        return {"kind": "estimator", "encodes": learner.encodes}
    return {
        "kind": "network",
        "recipe": asdict(learner.recipe),
        "factory": learner.factory and str(learner.factory),
        "encoding": encoder.columns_,
    }


@dataclass(frozen=True)
class SavedModels:
    """An audit's baseline, and its model for each removal."""

    folder: Path
    manifest: Mapping[str, Any]

    @property
    def wanted(self) -> list[str]:
        """The columns that a table to score needs."""
        return [column["name"] for column in self.manifest["features"]]

    def score(self, people: pd.DataFrame) -> pd.DataFrame:
        """Return `id, decision, confidence, flips, stable, bound` for each row.

        `people` has the audited file's feature columns, as text or as numbers and dates.
        """
        scored = self.score_cells(cells_of_frame("The data frame", people), Form())
        return scored.set_axis(people.index)

    def score_cells(self, cells: Cells, form: Form) -> pd.DataFrame:
        manifest = self.manifest
        columns = [Column(c["name"], c["kind"], tuple(c["levels"])) for c in manifest["features"]]
        learner, features = self._learner(read_features(cells, columns, form))
        threshold = manifest["threshold"] and Threshold(**manifest["threshold"])
        # The audit scored on one thread, and more of them would round differently.
        with threadpool_limits(1):
            each = (self._predict(learner, name, features) for name in manifest["files"])
            decided = map(threshold.apply, each) if threshold else each
            baseline = next(decided)
            flips = np.zeros_like(baseline.decisions)
            for prediction in decided:
                flips += prediction.decisions != baseline.decisions
        values = (
            self._ids(cells),
            np.array(manifest["classes"], object)[baseline.decisions],
            confidence(baseline.scores, threshold).round(6),
            flips,
            (flips == 0) & (not manifest["nearly_constant"]),
            "exact" if manifest["exhaustive"] else "lower bound",
        )
        return pd.DataFrame(dict(zip(SCORE_COLUMNS, values, strict=True)))

    def _ids(self, cells: Cells) -> list[str]:
        if (name := self.manifest["id"]) is not None and cells.has(name):
            return list(cells.table[cells.find(name, "the id")])
        return [str(row + 1) for row in range(len(cells.table))]

    def _learner(self, frame: pd.DataFrame) -> tuple[Learner[Any], Any]:
        """Return the learner that loads the models, and the features in the form that it takes."""
        described, classes = self.manifest["learner"], len(self.manifest["classes"])
        code = str((self.folder / CODE).absolute())
        if described["kind"] == "estimator":
            if code not in sys.path:
                sys.path.insert(0, code)
            return EstimatorLearner(object, tuple(range(classes)), described["encodes"]), frame
        encoder = TableEncoder.restored(described["encoding"])
        factory = described["factory"] and Factory.named(described["factory"], Path(code))
        learner = NetworkLearner(Recipe(**described["recipe"]), encoder.width, classes, factory)
        return learner, encoder.transform(frame).astype(np.float32)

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
    """Open the models that `oneout audit` kept in a folder.

    A scikit-learn model is a pickle, and a user's network is built by their code. Loading either
    runs code from the folder, so it takes `trust_model=True`.
    """
    path = Path(folder) if (Path(folder) / MANIFEST).exists() else Path(folder) / MODELS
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
            f"{folder} holds no models. `oneout audit` keeps them, unless keep_models=false."
        ) from None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"The models in {folder} cannot be read: {error}.") from error
    if runs_code and not trust_model:
        raise InputError(
            f"Loading the models in {folder} runs code that is stored with them. If you trust "
            "where the folder came from, pass --trust-model (in Python, trust_model=True)."
        )
    return SavedModels(path, manifest)
