"""Writing an audit's models to its folder."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from oneout.data.encoding import TableEncoder
from oneout.engine.store import Store
from oneout.files import write_json
from oneout.learners.estimator import EstimatorLearner
from oneout.learners.network import NetworkLearner
from oneout.learners.scoring import Smoothed
from oneout.measures.decisions import is_nearly_constant
from oneout.studies.audit.request import Request
from oneout.studies.serving.models import CODE, FORMAT
from oneout.studies.stored.folder import MANIFEST


def save_models(
    folder: Path,
    inputs: Mapping[str, Any],
    request: Request,
    encoder: TableEncoder | None,
    store: Store,
) -> None:
    """Write the baseline and each removal's model, with all that is needed to feed them."""
    setting, plan = request.main.setting, request.main.plan
    data, learner, entries = setting.data, setting.learner, [plan.reference, *plan.removals]
    assert isinstance(learner, NetworkLearner | EstimatorLearner)
    names = [f"{entry.name.replace(' ', '-')}.{learner.model_ending}" for entry in entries]
    decisions = request.decided(store.load, setting, plan.reference.member).decisions
    unseen = slice(data.train_rows, None)
    manifest = {
        "format": FORMAT,
        "inputs": {**inputs, "shape": data.shape},
        "learner": _describe(learner, encoder),
        "files": names,
        "classes": data.classes,
        "threshold": request.threshold and asdict(request.threshold),
        "exhaustive": len(plan.removals) == data.possible_removals,
        "nearly_constant": is_nearly_constant(decisions[unseen], data.labels[unseen]),
        "libraries": setting.versions,
    }
    write_json(folder / MANIFEST, manifest)
    for name, entry in zip(names, entries, strict=True):
        (folder / name).write_bytes(store.load_model(setting, entry.member))
    for path, source in learner.code.sources.items():
        (folder / CODE / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / CODE / path).write_bytes(source)


def _describe(
    learner: NetworkLearner | EstimatorLearner, encoder: TableEncoder | None
) -> dict[str, Any]:
    if isinstance(learner, EstimatorLearner):
        return {"kind": "estimator", "encodes": learner.encodes}
    return {
        "kind": "network",
        "recipe": asdict(learner.recipe),
        "factory": learner.factory and str(learner.factory),
        "encoding": encoder and encoder.columns_,
        "smoothing": asdict(learner.scoring) if isinstance(learner.scoring, Smoothed) else None,
    }
