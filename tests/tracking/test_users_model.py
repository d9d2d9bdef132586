import subprocess
import sys

REGISTER = """
import mlflow
from sklearn.dummy import DummyClassifier

mlflow.set_tracking_uri("sqlite:///mlflow.db")
model = DummyClassifier().fit([[0], [1]], ["no", "yes"])
mlflow.sklearn.log_model(model, name="m", registered_model_name="scorer", pip_requirements=[])
"""
LOAD = """
from pathlib import Path
from oneout.tracking.users_model import load_logged

model, _ = load_logged("models:/scorer/1", Path("project").absolute())
assert list(model.classes_) == ["no", "yes"]
"""


def test_a_registered_model_is_found_in_the_audits_folder_from_any_other(tmp_path):
    (tmp_path / "project").mkdir()
    for script, folder in ((REGISTER, tmp_path / "project"), (LOAD, tmp_path)):
        subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
    assert [each.name for each in tmp_path.iterdir()] == ["project"]
