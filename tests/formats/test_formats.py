"""What each released format stored, from a made-up table. Never write it anew."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

FIRST = Path(__file__).parent / "1"
FOLDERS = sorted(each.parent for each in Path(__file__).parent.glob("*/**/summary.json"))
pytestmark = pytest.mark.filterwarnings("ignore:Trying to unpickle")


def assert_decides_as(folder, file):
    unseen = pd.read_csv(folder / "people.csv", dtype={"id": str}).query("split == 'test'")
    scored = pd.read_csv(file, dtype={"id": str}).set_index("id").loc[unseen["id"]]
    columns = ["decision", "flips", "score"]
    pd.testing.assert_frame_equal(scored[columns], unseen.set_index("id")[columns], atol=1e-4)
    return unseen.set_index("id")


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: "-".join(folder.parts[-2:]))
def test_a_stored_audit_opens_and_its_models_decide_as_they_did(command, folder):
    assert (
        command("score", folder, FIRST / "loans.csv", "--out", "new.csv", "--trust-model")[0] == 0
    )
    unseen = assert_decides_as(folder, "new.csv")
    person = unseen["flips"].idxmax()
    assert f"flip it: {unseen['flips'].max()} of 3" in command("explain", folder, person)[1]
    assert command("report", folder, "--out", "export")[0] == 0
    assert f"of {len(unseen)} new people" in Path("export/report.html").read_text()


@pytest.mark.parametrize("folder", ["1/estimator", "2/network"])
def test_a_stored_audit_replays(command, folder):
    shutil.copy(FIRST / "loans.csv", "loans.csv")
    out = command("replay", FIRST.parent / folder, "001", "--without", "2")[1]
    assert out.endswith("decide as they did in the audit.\n")


def test_a_stored_search_scores_and_exports(command):
    command("score", FIRST / "search", FIRST / "loans.csv", "--out", "new.csv", "--trust-model")
    assert_decides_as(FIRST / "search/selected", "new.csv")
    assert command("report", FIRST / "search", "--out", "export")[0] == 0


def test_a_logged_model_decides_as_it_did(tmp_path):
    script = (
        "import sys, mlflow, pandas; people = pandas.read_csv(sys.argv[2], dtype=str); "
        "mlflow.pyfunc.load_model(sys.argv[1]).predict(people).to_csv('new.csv')"
    )
    arguments = [FIRST / "mlflow_model", FIRST / "loans.csv"]
    subprocess.run([sys.executable, "-B", "-c", script, *arguments], cwd=tmp_path, check=True)
    assert_decides_as(FIRST / "estimator", tmp_path / "new.csv")


def test_pickled_classifiers_decide_as_they_did():
    X, folder = pd.read_csv(FIRST / "loans.csv")[["income", "children"]], FIRST / "classifiers"
    partitioned, selective = (
        pickle.loads((folder / f"{name}.pickle").read_bytes())
        for name in ("partitioned", "selective")
    )
    found = {
        "partitioned": partitioned.predict(X),
        "radius": partitioned.certified_radius(X),
        "selective": selective.decide(X),
    }
    assert pd.DataFrame(found).to_csv(index=False) == (folder / "decisions.csv").read_text()
    assert partitioned.get_params()["frozen_unseen"] is False
