"""An audit's saved models as an MLflow model."""

import hashlib
import json
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mlflow
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from oneout.files import Files, write_files
from oneout.fingerprints import code_fingerprint, fingerprint
from oneout.tracking.wheel import write_wheel

OUTPUTS = {
    "id": ("string", True),
    "decision": ("string", True),
    "confidence": ("double", True),
    "flips": ("long", True),
    "stable": ("boolean", False),
    "status": ("string", True),
    "bound": ("string", True),
    "score": ("double", True),
    "unknown": ("string", True),
    "certified_radius": ("long", False),
    "referral_moves": ("long", False),
    "assumes": ("string", False),
}
"""Each column's type, and whether it always has a value."""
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


def model_key(files: Files) -> str:
    """Hash all that the model is made of, oneout's own code too."""
    hashes = {name: hashlib.sha256(read()).hexdigest() for name, read in files.items()}
    return fingerprint(hashes, code_fingerprint("."))[:32]


@contextmanager
def packaged_model(files: Files) -> Iterator[Path]:
    """Yield a scratch folder that `mlflow.pyfunc.load_model` can open."""
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        script, copies, model = (
            Path(scratch, name) for name in ("audited_model.py", "models", "model")
        )
        script.write_text(SCRIPT)
        write_files(files, copies)
        manifest = json.loads((copies / "oneout-models.json").read_bytes())
        # An index knows no version such as 2.14.1+cpu, and the name oneout there is not ours.
        pins = [f"{n}=={number.partition('+')[0]}" for n, number in manifest["libraries"].items()]
        wheel = write_wheel(Path(scratch, "wheels"))
        mlflow.pyfunc.save_model(
            model,
            python_model=str(script),
            artifacts={"models": str(copies)},
            signature=_signature(manifest),
            # Given no requirements, MLflow spends seconds on finding them in another process.
            pip_requirements=[
                f"wheels/{wheel.name}",
                *(p for p in pins if not p.startswith("oneout=")),
            ],
        )
        wheel.parent.rename(model / "wheels")
        yield model


def _signature(manifest: Mapping[str, Any]) -> ModelSignature:
    """oneout reads each cell itself, be it text, a number or a date, so MLflow must cast none."""
    inputs = manifest["inputs"]
    features = [each["name"] for each in inputs.get("features", [{"name": "path"}])]
    ids = [name for name in [inputs.get("id")] if name and name not in features]
    columns = [ColSpec(AnyType(), name, required=name in features) for name in (*ids, *features)]
    outputs = [ColSpec(kind, name, required) for name, (kind, required) in OUTPUTS.items()]
    return ModelSignature(Schema([*columns]), Schema([*outputs]))
