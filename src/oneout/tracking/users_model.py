"""Loading a model that the user logged to MLflow."""

import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

from mlflow.artifacts import download_artifacts
from mlflow.models import Model

from oneout.tracking.backend import open_backend

FLAVOURS = ("sklearn", "lightgbm", "xgboost", "catboost", "statsmodels", "keras")


def load_logged(address: str, folder: Path) -> tuple[Any, str]:
    """Return the model as its own library has it, or else as MLflow's general one, and its id."""
    is_tracked = address.startswith(("runs:/", "models:/"))
    uri = open_backend(folder, create=False).uri if is_tracked else None
    with tempfile.TemporaryDirectory() as scratch:
        local = download_artifacts(address, dst_path=scratch, tracking_uri=uri, registry_uri=uri)
        described = Model.load(local)
        flavour = next((name for name in FLAVOURS if name in described.flavors), "pyfunc")
        return import_module(f"mlflow.{flavour}").load_model(local), str(described.model_uuid)
