"""An audit's saved models as an MLflow model."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import mlflow

# MLflow runs this script when it loads the model, so the model itself needs no pickle. The script
# outlives the release that wrote it, and may therefore use only oneout's public names.
SCRIPT = """\
import mlflow
import pandas

import oneout


class AuditedModel(mlflow.pyfunc.PythonModel):
    def load_context(self, context):
        self.models = oneout.load_models(context.artifacts["models"], trust_model=True)

    def predict(self, context, model_input: pandas.DataFrame, params=None):
        try:
            return self.models.score(model_input)
        except oneout.InputError as error:
            # MLflow's server tells the client the cause of no other error.
            raise mlflow.MlflowException.invalid_parameter_value(str(error)) from error


mlflow.models.set_model(AuditedModel())
"""


@contextmanager
def packaged_model(models: Path, libraries: dict[str, str]) -> Iterator[Path]:
    """Yield a scratch folder that `mlflow.pyfunc.load_model` can open."""
    # Given no requirements, MLflow spends seconds on finding them in another process.
    pinned = {"oneout": version("oneout"), **libraries}
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        script = Path(scratch, "audited_model.py")
        script.write_text(SCRIPT)
        mlflow.pyfunc.save_model(
            Path(scratch, "model"),
            python_model=str(script),
            artifacts={"models": str(models)},
            pip_requirements=[f"{name}=={number}" for name, number in pinned.items()],
        )
        yield Path(scratch, "model")
