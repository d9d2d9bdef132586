"""Remedies and the search for stability, from a user's file to new decisions."""

import json
import shlex
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

from oneout.data.published import LAYOUTS
from oneout.errors import OneoutError
from oneout.searches.stability.selection import Tolerance, select

from support import GERMAN, loans, logged_runs

FLAGS = [
    "loans.csv",
    "--target",
    "repaid",
    "--favourable",
    "yes",
    "--id",
    "applicant",
    "--group",
    "sex",
]
SMALL = ["folds=2", "dev_removals=4", "removals=6", "workers=1", "grid.weight_decay=[0.01]"]


@pytest.fixture(autouse=True)
def file(command):
    loans(400).to_csv("loans.csv", index=False)


def stored(path):
    return json.loads(Path(path).read_text())


def scored(command, folder):
    """Score the audited people again, and check the result against the audit's."""
    assert command("score", folder, "loans.csv", "--out", "new.csv", "--trust-model")[0] == 0
    new = pd.read_csv("new.csv", dtype={"id": str}).set_index("id")
    audited = Path(folder, "selected") if Path(folder, "selected").exists() else Path(folder)
    people = pd.read_csv(audited / "people.csv", dtype={"id": str}).set_index("id")
    unseen = people.query("split == 'test'")
    shared = [name for name in new if name in unseen]
    pd.testing.assert_frame_equal(new.loc[unseen.index, shared], unseen[shared])
    return new


@pytest.mark.parametrize(
    ("keys", "statuses"),
    [
        (
            "remedy=partitioned remedy.n_parts=5 robustness=smoothing",
            "certified,no flip found,unstable",
        ),
        ("remedy=partitioned remedy.n_parts=100 --model logistic", "certified,no flip found"),
        ("remedy=selective --model forest --threshold 0.6 --removals 2", "referred,no flip found"),
        ("remedy=private remedy.epsilon=8 remedy.bounds=[[income,0,5000]]", "no flip found"),
    ],
)
def test_a_remedy_from_audit_to_served_model(command, workspace, keys, statuses):
    arguments = ["--removals", "30", "--out", "out", "--log-model", "workers=1", "reference=false"]
    status, out, err = command("audit", *FLAGS, *arguments, *keys.split(), "controls=false")
    assert (status, err) == (0, "")
    summary, new = stored("out/summary.json"), scored(command, "out")
    assert summary["accuracy"]["test"] > 0.65
    assert set(statuses.split(",")) <= set(new["status"])
    assert list(new["stable"].eq(True)) == list(new["status"] == "certified")
    if "certified" in summary:
        assert list(new["status"] == "certified") == list(new["certified_radius"] > 0)
        assert "as fixed beforehand" in Path("out/report.html").read_text()
    if "referred" in summary:
        with np.load("out/scores.npz") as arrays:
            assert np.mean(arrays["baseline_decision"] == -1) == summary["referred"]["all"]
        assert (
            "gets “referred”"
            in command("explain", "out", new.query("status == 'referred'").index[0])[1]
        )
    assert ("promises no privacy" in out) == ("private" in summary)
    client, (parent,), _ = logged_runs(workspace, "loans")
    served = mlflow.pyfunc.load_model(client.download_artifacts(parent.info.run_id, "model"))
    assert list(served.predict(loans(400))["status"]) == list(new["status"])
    surest = new["confidence"].to_numpy().argmax()
    assert list(served.predict(loans(400)[surest : surest + 1])["status"]) == [
        new["status"].iloc[surest]
    ]
    with pytest.raises(mlflow.MlflowException, match=r"missing inputs \['income'\]"):
        served.predict(loans(4).drop(columns="income"))


def test_a_model_that_fails_the_gate_is_not_logged(command, workspace):
    loans(40).to_csv("loans.csv", index=False)
    keys = ["--model", "logistic", "--max-luf", "0", "--log-model", "workers=1"]
    status, out, _ = command(
        "audit", *FLAGS, *keys, "remedy=partitioned", "remedy.n_parts=3", "reference=false"
    )
    client, (parent,), _ = logged_runs(workspace, "loans")
    assert (status, "MLflow model" in out) == (3, False)
    assert not client.list_artifacts(parent.info.run_id, "model")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ("remedy=annealed trainer.schedule=constant", "needs trainer.schedule=cosine"),
        ("remedy=selective remedy.n_models=5", "would refer everyone"),
        ("remedy=partitioned remedy.n_parts=101 dataset.test_share=0.75", "the 100 people"),
        ("remedy=partitioned remedy.n_parts=201", "at most 200"),
        ("remedy=private --model forest", "has no gradients"),
        ("remedy=annealed --model logistic", "has no gradients"),
        ("remedy=private robustness=pgd", "cannot train with robustness=pgd"),
        ("remedy=private batches=held", "does not apply"),
        ("remedy=private remedy.bounds=[[job,0,1]]", "income, children"),
        ("remedy=private remedy.bounds=[[income,5,1]]", "[COLUMN,LOW,HIGH]"),
        ("remedy=annealed remedy.n_parts=3", "applies to no"),
        ("remedy=partitioned remedy.n_parts=90 --model near.py:make", "the smallest of its 90"),
    ],
)
def test_a_remedy_that_cannot_work_is_refused_before_training(command, keys, cause):
    Path("near.py").write_text("from sklearn.neighbors import KNeighborsClassifier as make")
    status, _, err = command("audit", *FLAGS, *keys.split(), "workers=1", "reference=false")
    assert (status, cause in err) == (2, True), err
    assert not Path(".oneout").exists()


def test_the_suggested_search_selects_on_dev_rows_alone(command, workspace, page):
    frame = loans(400)
    frame[:300].to_csv("loans.csv", index=False)
    frame[300:].to_csv("test.csv", index=False)
    keys = ["controls=false", "reference=false", "workers=1", "trainer.learning_rate=0.02"]
    assert (
        command("audit", *FLAGS, "--test", "test.csv", "--removals", "6", "--out", "plain", *keys)[
            0
        ]
        == 0
    )
    page.goto(Path("plain/report.html").absolute().as_uri())
    program, *suggested = shlex.split(page.inner_text("main > :last-child"))
    search = [
        *suggested,
        *SMALL,
        "remedies=[annealed,partitioned,selective]",
        "grid.n_models=[5]",
        "grid.voting=[hard]",
        "--out",
        "out",
    ]
    status, out, err = command(*search)
    assert (program, status, err) == ("oneout", 0, "")
    first, table = stored("out/selection.json"), pd.read_csv("out/candidates.csv")
    assert first["typical"]["test"]["luf"] == stored("plain/summary.json")["luf"]["test"]
    assert out.endswith("reused 7\n")
    assert first["selected"]["dev"]["luf"] == pytest.approx(
        table.query("qualifies")["dev_changed"].min()
    )
    assert first["selected"]["dev"]["luf"] < first["typical"]["dev"]["luf"]
    assert "refer everyone" in first["refused"]["remedy=selective remedy.n_models=5"]
    assert sum(group["size"] for group in first["dev_groups"]["typical"]) == 300
    page.goto(Path("out/report.html").absolute().as_uri())
    assert page.locator("#candidates tbody tr").count() == len(table) == 7
    assert page.locator("#groups tbody tr").count() == 4
    frame.to_csv("loans.csv", index=False)
    scored(command, "out")
    frame[:300].to_csv("loans.csv", index=False)
    assert command("replay", "out/selected", "300", "--without", "0")[0] == 0
    _, parents, children = logged_runs(workspace, "loans")
    assert {run.info.status for run in parents + children} == {"FINISHED"}
    assert sum("dev.luf" in run.data.metrics for run in children) == 7

    frame[300:].assign(repaid=frame["repaid"][:100].to_numpy()).to_csv("test.csv", index=False)
    assert command(*search)[0] == 0
    assert pd.read_csv("out/candidates.csv").equals(table)
    assert stored("out/selection.json")["selected"]["test"] != first["selected"]["test"]


def test_a_search_with_no_winner_names_the_tolerance_in_the_way(command):
    keys = [
        "remedies=[partitioned]",
        "grid.n_parts=[21]",
        "tolerance.favourable_rate=0",
        "controls=false",
    ]
    loose = [
        "tolerance.accuracy=0.3",
        "tolerance.balanced_accuracy=0.3",
        "--model",
        "own_extra.py:make",
    ]
    Path("own_extra.py").write_text("from sklearn.tree import ExtraTreeClassifier as make")
    status, out, _ = command(
        "search", *FLAGS, "goal=stability", *SMALL, *keys, *loose, "--out", "out"
    )
    assert (status, stored("out/selection.json")["selected"]) == (0, None)
    assert (
        "remedy.n_parts=21 is more stable on the dev rows, but outside tolerance.favourable_rate"
        in out
    )
    odd = loans(4).assign(
        income=["", "900000", "2000", "2000"], job=["student"] * 3 + ["preflight"]
    )
    odd.to_csv("odd.csv", index=False)
    assert (
        "typical model"
        in command("score", "out", "odd.csv", "--out", "new.csv", "--trust-model")[1]
    )
    assert list(pd.read_csv("new.csv")["unknown"].fillna("")) == ["income", "income", "", "job"]


PICKY = """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import helper

def make():
    return make_pipeline(FunctionTransformer(helper.numbers), LogisticRegression())
"""
HELPER = """
import yaml

def numbers(frame):
    if len(frame) < 40:
        raise KeyError(frame["job"].iloc[0])
    return frame[["income"]] / 1000
"""


def test_a_search_keeps_all_of_a_users_code_and_none_of_its_messages(command):
    Path("picky.py").write_text(PICKY)
    Path("helper.py").write_text(HELPER)
    keys = ["remedies=[partitioned]", "grid.n_parts=[21]", "--model", "picky:make", "--out", "out"]
    status, out, err = command("search", *FLAGS, "goal=stability", *SMALL, *keys)
    assert (status, err) == (0, "")
    assert "KeyError in helper.py" in out
    assert "KeyError" not in Path("out/selection.json").read_text()
    assert Path("out/typical/models/code/helper.py").read_text() == HELPER
    assert "PyYAML" in stored("out/typical/summary.json")["environment"]


def test_searches_from_a_plain_and_a_robust_model_have_their_own_folders(command, monkeypatch):
    folders = []

    def stop(search, runner, folder, output):
        folders.append(folder)
        raise OneoutError("planned")

    monkeypatch.setattr("oneout.searches.stability.run.StabilitySearch.run", stop)
    for name in ("none", "pgd", "smoothing"):
        command("search", *FLAGS, "goal=stability", *SMALL, f"robustness={name}")
    assert len(set(folders)) == 3


def test_a_search_on_german_saves_a_model_that_reads_its_columns(command):
    keys = [
        "remedies=[annealed]",
        "grid.variants=[linear]",
        "tolerance.accuracy=0.1",
        "tolerance.balanced_accuracy=0.1",
        "tolerance.favourable_rate=0.2",
    ]
    assert (
        command("search", "goal=stability", "dataset=german", *SMALL, *keys, "--out", "out")[0] == 0
    )
    assert command("report", "out", "--out", "export")[0] == 0
    assert stored("export/summary.json") == stored("out/selection.json")
    table = pd.read_csv(GERMAN, sep=" ", names=[*LAYOUTS["german"].titles, "y"])
    table.to_csv("loans.csv", index=False)
    assert set(scored(command, "out")["decision"]) == {"good", "bad"}


def test_a_model_that_approves_or_refers_nearly_everyone_is_never_selected():
    typical = {
        "accuracy": 0.7,
        "balanced_accuracy": 0.52,
        "favourable_rate": 0.93,
        "changed": 0.2,
        "certified": 0,
        "removals": 25,
        "nearly_constant": False,
    }
    dev = {
        "typical": typical,
        "constant": typical | {"changed": 0, "nearly_constant": True},
        "inaccurate": typical | {"changed": 0, "accuracy": 0.68},
        "steadier": typical | {"changed": 0.1},
        "proved": typical | {"changed": 0.1, "certified": 0.8, "accuracy": 0.69},
    }
    assert select(dev, Tolerance(0.01, 0.02, 0.05, 0, 0, 0)) == "proved"
    assert (
        select({name: dev[name] for name in list(dev)[:3]}, Tolerance(0.01, 0.5, 0.5, 0, 0, 0))
        is None
    )
