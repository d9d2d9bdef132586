"""Loading a model that the user logged to MLflow."""

import os
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

from mlflow.artifacts import download_artifacts
from mlflow.models import Model

from oneout.tracking.backend import open_backend

FLAVOURS = ("sklearn", "lightgbm", "xgboost", "catboost", "statsmodels", "keras")


def load_logged(address: str, folder: Path) -> tuple[Any, str]:
    """Return the model as its own library has it, or else as MLflow's general one, and its id."""
    is_tracked = address.startswith(("runs:/", "models:/"))
    uri = open_backend(folder, create=False).uri if is_tracked else None
    # MLflow looks a registered model up in its default store, whichever one the call names.
    default = {"MLFLOW_TRACKING_URI": uri} if uri else {}
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, default):
        local = download_artifacts(address, dst_path=scratch, tracking_uri=uri)
        described = Model.load(local)
        flavour = next((name for name in FLAVOURS if name in described.flavors), "pyfunc")
        return import_module(f"mlflow.{flavour}").load_model(local), str(described.model_uuid)
