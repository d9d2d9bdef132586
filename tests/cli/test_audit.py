"""`oneout audit`, `explain`, `replay` and `score` on a user's file."""

import gzip
import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import loans, logged_runs, only_audit

FLAGS = ("--target", "repaid", "--favourable", "yes", "--id", "applicant", "--group", "sex")
MARKER = "zebra8731"
FACTORY = """
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

import helper

def make():
    pick = FunctionTransformer(lambda frame: helper.numbers(frame))
    return make_pipeline(pick, DecisionTreeClassifier(max_depth=4, random_state=0))
"""
NETWORK = """
from torch import nn

def make(features, classes):
    return nn.Sequential(nn.Linear(features, 8), nn.ReLU(), nn.Dropout(0.2), nn.Linear(8, classes))
"""


@pytest.fixture
def audit(command, workspace):
    loans().to_csv(workspace / "loans.csv", index=False)
    return lambda *more: command("audit", "loans.csv", *FLAGS, "workers=1", *more)


def people(folder):
    return pd.read_csv(Path(folder, "people.csv"), dtype={"id": str, "caused_by": str})


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


def assert_replays(command, folder):
    person = people(folder).query("luf == 1 and split == 'test'")["id"].iloc[0]
    status, out, _ = command("explain", folder, person)
    (replay,) = [line for line in out.splitlines() if "oneout replay" in line]
    status, out, err = command(*shlex.split(replay)[1:])
    assert (status, err) == (0, "")
    assert ("gets “yes”" in out, "gets “no”" in out) == (True, True)


def assert_scores_agree(command, folder, *more):
    """Score the test rows, reordered and saved in another form, against the audit."""
    unseen = people(folder).query("split == 'test'").set_index("id")
    rows = pd.read_csv("loans.csv", dtype=str).set_index("applicant").loc[unseen.index[::-1]]
    rows.drop(columns="repaid").rename_axis("applicant").to_csv("new.tsv", sep="\t")
    assert command("score", folder, "new.tsv", "--out", "scored.csv", *more)[0] == 0
    scored = pd.read_csv("scored.csv", dtype={"id": str}).set_index("id").loc[unseen.index]
    columns = ["decision", "confidence", "flips"]
    pd.testing.assert_frame_equal(scored[columns], unseen[columns])
    assert list(scored["status"] == "no flip found") == list(unseen["flips"] == 0)
    return scored


def test_the_default_network_from_audit_to_served_model(audit, command, workspace):
    frame = loans().assign(comment=[f"{MARKER} {row}" for row in range(240)])
    frame.replace("student", MARKER).to_csv("loans.csv", index=False)
    small = ("--removals", "6", "trainer.max_epochs=8", "trainer.learning_rate=0.03")
    status, out, err = audit(*small)
    assert (status, err) == (0, "")
    before, _, after = out.partition("Training 32 models should take about")
    assert "Used as numbers: income, children" in before
    assert "Left out: comment (its 240 different values" in before
    assert after.endswith("trained 34, reused 0\n")
    folder = only_audit(workspace / "audits")
    assert list(summary(folder)["controls"]) == ["order", "rounding", "seed"]
    assert list(summary(folder)["beside"]) == ["held", "logistic", "logistic_exact"]
    assert len(logged_runs(workspace, "loans")[2]) == 7

    for file in [workspace / "mlflow.db", *filter(Path.is_file, workspace.glob("mlruns/**/*"))]:
        content = file.read_bytes()
        content = gzip.decompress(content) if file.suffix == ".gz" else content
        assert MARKER.encode() not in content
        assert f",{frame['income'][0]},".encode() not in content

    table, stored = people(folder), np.load(folder / "scores.npz")
    flips = stored["without_decision"] != stored["baseline_decision"]
    steady = (table["order_flips"] + table["rounding_flips"] == 0).to_numpy()
    caused = flips & (stored["held_decision"] == stored["without_decision"]) & steady
    unseen = (table["split"] == "test").to_numpy()
    assert list(table["caused_by"].notna()[unseen]) == list(caused.any(axis=0)[unseen])

    assert_replays(command, folder)
    scored = assert_scores_agree(command, folder)
    assert {file.suffix for file in (folder / "models").iterdir()} == {".json", ".safetensors"}

    _, out, _ = audit(*small, "--log-model")
    assert out.endswith("trained 0, reused 34\n")
    (uri,) = [line.split()[-1] for line in out.splitlines() if line.startswith("MLflow model")]
    script = (
        f"import mlflow, pandas; model = mlflow.pyfunc.load_model('{uri}'); "
        "model.predict(pandas.read_csv('new.tsv', sep='\\t')).to_csv('served.csv')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    served = pd.read_csv("served.csv")[::-1]
    assert list(served["decision"]) == list(scored["decision"])
    assert list(served["status"]) == list(scored["status"])


def test_a_users_pipeline_is_retrained_when_its_code_changes(audit, command, workspace):
    Path("mine.py").write_text(FACTORY)
    Path("helper.py").write_text("def numbers(frame): return frame[['income', 'children']]")
    flags = ("--model", "mine:make", "--removals", "9", "--out", "out", "controls=false")
    assert audit(*flags)[1].endswith("trained 12, reused 0\n")
    assert audit(*flags, "--threshold", "0.6")[1].endswith("trained 0, reused 12\n")
    Path("helper.py").write_text("def numbers(frame): return frame[['income']].round(-1)")
    assert audit(*flags, "--threshold", "0.6")[1].endswith("trained 10, reused 2\n")
    assert not (workspace / "index.json").exists()
    stored = np.load("out/scores.npz")
    assert np.array_equal(stored["baseline_decision"], stored["baseline"][:, 1] >= np.float32(0.6))
    assert_replays(command, "out")

    for name in ("mine.py", "helper.py"):
        Path(name).unlink()
    status, _, err = command("score", "out", "loans.csv", "--out", "scored.csv")
    assert (status, "--trust-model" in err) == (2, True)
    assert_scores_agree(command, "out", "--trust-model")
    pd.read_csv("new.tsv", sep="\t").assign(job="preflight").to_csv("odd.csv")
    assert (
        "unlike any"
        in command("score", "out", "odd.csv", "--out", "scored.csv", "--trust-model")[1]
    )
    assert set(pd.read_csv("scored.csv")["unknown"]) == {"job"}
    assert "helper" not in sys.modules
    status, _, err = command("score", "out", "new.tsv", "--out", "loans.csv", "--trust-model")
    assert (status, "left as it is" in err) == (2, True)


def test_a_users_network_is_audited_and_scores(audit, command):
    Path("nets.py").write_text(NETWORK)
    keys = (
        "controls=false",
        "reference=false",
        "trainer.max_epochs=9",
        "trainer.learning_rate=0.03",
    )
    assert audit("--network", "nets.py:make", "--removals", "3", "--out", "out", *keys)[0] == 0
    assert summary("out")["accuracy"]["test"] > 0.7
    assert_scores_agree(command, "out", "--trust-model")


@pytest.mark.parametrize("method", ["pgd", "smoothing"])
def test_a_robust_network_takes_its_radius_from_the_rows(audit, command, method):
    keys = (
        "controls=false",
        "reference=false",
        "trainer.max_epochs=4",
        "trainer.learning_rate=0.03",
    )
    _, out, _ = audit(f"robustness={method}", "--removals", "3", "--out", "out", *keys)
    found = summary("out")
    assert "Under attack (20 steps of PGD within an ℓ2 radius of" in out
    assert 0 < found["under_attack"]["accuracy"] < found["accuracy"]["test"]
    assert_scores_agree(command, "out")


def test_the_gate(audit, command):
    loans(40, seed=3).to_csv("loans.csv", index=False)
    flags = ("--model", "logistic", "--removals", "all", "--out", "out", "--max-luf")
    status, _, err = audit(*flags, "0")
    luf = summary("out")["luf"]["test"]
    assert (status, err) == (3, f"Gate failed: luf.test is {luf:.4g}, which is over --max-luf 0.\n")
    assert "controls" not in summary("out")
    assert summary("out")["gate"] == {"max_luf": 0, "passed": False}
    assert err.strip() in Path("out/report.html").read_text()
    scoring = ("score", "out", "loans.csv", "--out", "scored.csv", "--trust-model")
    assert "failed its gate" in command(*scoring)[1]
    assert audit(*flags, str(luf))[0] == 0
    assert "gate" not in command(*scoring)[1]

    status, out, err = audit(*flags, "1", "--threshold", "1e-30")
    assert (status, "nearly everyone" in err) == (3, True)
    assert "\n\nThis model gives 100.0% of new people the same decision" in out
    command("score", "out", "loans.csv", "--out", "scored.csv", "--trust-model")
    assert not pd.read_csv("scored.csv")["stable"].any()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--max-flip-rate -1", "--max-flip-rate is a share"),
        ("--keep job --drop job", "no feature: --drop names it"),
        ("--max-luf 5", "a share from 0 to 1"),
        ("--drop first name", "needs quotes"),
        ("robustness.options.scale=1", "objective of your own"),
        ("--removals some", "1 or more, or all"),
        ("--model tree", "must be network, logistic"),
        ("--model forest --network nets:make", "takes no --model"),
        ("--model forest trainer.max_epochs=3", "does not apply"),
        ("--model nowhere:make", "No module named 'nowhere'"),
        ("--model math:pi", "not callable"),
        ("--drop incom", "Did you mean income"),
        ("--threshold 1.5", "between 0 and 1"),
        ("--test gone.csv", "no file gone.csv"),
        ("--out .", "left as it is"),
        ("--model forest robustness=pgd", "does not apply"),
        ("--log-model keep_models=false", "needs the models"),
        ("loo_index=3", "no key loo_index"),
    ],
)
def test_bad_input_stops_before_training(audit, workspace, arguments, cause):
    status, _, err = audit(*arguments.split())
    assert (status, len(err.splitlines())) == (2, 1)
    assert cause in err
    assert sorted(file.name for file in workspace.iterdir()) == ["loans.csv", "mlflow.db"]
