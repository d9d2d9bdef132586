"""`oneout search` on a user's file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from oneout.reports.fairness_wording import luck
from oneout.searches.fairness.candidates import Candidate
from oneout.searches.fairness.selection import best_typical, free

from support import loans, logged_runs

FLAGS = ("loans.csv", "--target", "repaid", "--id", "applicant", "--group", "sex", "--out", "out")
SMALL = (
    "grid.hidden=[[8]]",
    "grid.batch_size=[32]",
    "grid.activation=[relu]",
    "grid.learning_rate=[0.01]",
    "grid.weight_decay=[0]",
    "trainer.max_epochs=3",
    "removals=3",
    "workers=1",
)


@pytest.fixture
def search(command):
    frame = loans(600, seed=1)
    frame["sex"] = np.where(
        (frame["income"].astype(float) > 2500) ^ (frame.index % 4 == 0), "m", "f"
    )
    frame.loc[:9, "sex"] = "<i>x"
    frame.to_csv("loans.csv", index=False)
    return lambda *more: command("search", *FLAGS, *SMALL, *more)


def selection():
    return json.loads(Path("out/selection.json").read_text())


def test_a_search_selects_on_dev_rows_alone_and_keeps_its_model(search, command, workspace, page):
    weights = "fairness.weights=[0.02,0.05,0.1,0.2]"
    status, out, err = search(weights)
    assert (status, err) == (0, "")
    assert "do not set ε: <i>x (2)" in out.partition("Training 18 models")[0]
    assert out.endswith("trained 26, reused 0\n")
    first, table = selection(), pd.read_csv("out/candidates.csv")
    typical, selected = first["typical"]["dev"], first["selected"]["dev"]
    assert typical["accuracy"] == table.query("role == 'typical'")["dev_accuracy"].max()
    as_good = table[(table["role"] == "fair") & (table["dev_accuracy"] >= typical["accuracy"])]
    assert selected["epsilon"] == as_good["dev_epsilon"].min() < typical["epsilon"]
    for name, audit in first["audits"].items():
        assert audit["accuracy"]["test"] == first[name]["test"]["accuracy"]
        assert audit["fairness"]["epsilon"] == first[name]["test"]["epsilon"]
        assert audit["fairness"]["small_groups"] == first["small_groups"]
        assert sum(group[name]["errors"] for group in first["groups"]) == round(
            (1 - audit["accuracy"]["test"]) * audit["test_rows"]
        )
    assert first["curves"]["with"]["dev"]["accuracy"][-1] == selected["accuracy"]

    client, _, children = logged_runs(workspace, "loans")
    (run,) = [run for run in children if run.info.run_name == first["selected"]["name"]]
    logged = pd.read_csv(
        client.download_artifacts(run.info.run_id, "predictions.csv", "."), dtype=str
    )
    dev = logged.query("split == 'dev'")
    assert (
        (dev["label"] == dev["decision"]).mean()
        == run.data.metrics["dev.accuracy"]
        == selected["accuracy"]
    )
    assert "selected model" in command("score", "out", "loans.csv", "--out", "scored.csv")[1]
    scored = pd.read_csv("scored.csv", dtype=str).set_index("id")
    assert list(scored.loc[logged["id"], "decision"]) == list(logged["decision"])

    page.goto((workspace / "out/report.html").as_uri())
    expect(page.locator(".lead")).to_contain_text("the selected model takes ε")
    expect(page.locator("figure svg")).to_have_count(2)
    expect(page.locator("#errors")).to_contain_text("<i>x")

    for entry in sorted(workspace.glob(".oneout/*/*/*.member"))[::2]:
        entry.unlink()
    assert search(weights)[0] == 0
    assert (selection(), len(logged_runs(workspace, "loans")[2])) == (first, len(children))

    frame = pd.read_csv("loans.csv", dtype=str)
    is_test = frame["applicant"].isin(logged.query("split == 'test'")["id"])
    frame.loc[is_test, "repaid"] = frame["repaid"].map({"yes": "no", "no": "yes"})
    frame.to_csv("loans.csv", index=False)
    search(weights)
    second = selection()
    for name in ("typical", "selected"):
        assert (second[name]["name"], second[name]["dev"]) == (
            first[name]["name"],
            first[name]["dev"],
        )
        assert second[name]["test"]["accuracy"] == pytest.approx(
            1 - first[name]["test"]["accuracy"]
        )

    Path("out/selected/notes.txt").write_text("mine")
    status, out, _ = search("fairness.weights=[1000]", "strategy=stagewise", "measure=p_rule.SEX")
    assert (status, "No candidate qualified" in out, selection()["selected"]) == (0, True, None)
    assert {file.name for file in Path("out/selected").iterdir()} == {".gitignore", "notes.txt"}
    assert "typical model, as no" in command("score", "out", "loans.csv", "--out", "scored.csv")[1]


def test_the_rule_takes_the_fairest_of_the_as_accurate_and_no_constant_model():
    def figures(accuracy, p_rule, constant=False):
        return {"accuracy": accuracy, "p_rule.sex": p_rule, "beats_majority": not constant}

    values = [
        figures(0.8, 50),
        figures(0.8, 60),
        figures(0.79, 99),
        figures(0.8, 70),
        figures(0.9, 65),
        figures(0.8, 100, True),
        figures(0.9, 60),
    ]
    candidates = [Candidate((n,), 1, "relu", 1, 0, 0, weight=float(n > 1)) for n in range(7)]
    dev = dict(zip(candidates, values, strict=True))
    assert best_typical(dev, "p_rule.sex") == candidates[1]
    assert free(candidates, candidates[1], dev, "p_rule.sex") == candidates[3:5]


@pytest.mark.parametrize(
    ("typical", "control", "accuracy", "words"),
    [
        (0.1, -0.1, 0, "includes 0"),
        (-0.1, 0.1, 0, "no penalty does as well"),
        (-0.1, -0.1, 0.1, "No loss"),
        (-0.1, -0.1, -0.1, "not free"),
    ],
)
def test_a_gain_is_more_than_luck_only_beyond_both_intervals(typical, control, accuracy, words):
    intervals = {
        "selected - typical": {"epsilon": [-1, typical], "accuracy": [-1, accuracy]},
        "selected - control": {"epsilon": [-1, control]},
    }
    assert words in luck({"selected": {}, "measure": "epsilon", "intervals": intervals})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("dev_share=0.02", "two groups with 30 dev rows"),
        ("measure=delta.race", "one of epsilon, epsilon_all, delta.sex"),
        ("fairness=none", "differential or adversarial"),
        ("fairness=adversarial", "never apply in 3 epochs"),
        ("fairness.weight=2", "fairness.weights"),
        ("grid.dropout=[1]", "grid.dropout must be from 0 to under 1"),
        ("dataset=compas", "either a FILE or"),
        ("--out .", "left as it is"),
    ],
)
def test_bad_input_stops_before_training(search, workspace, arguments, cause):
    status, _, err = search(*arguments.split())
    assert (status, len(err.splitlines())) == (2, 1)
    assert cause in err
    assert not (workspace / ".oneout").exists()


def test_a_clear_loss_on_the_test_rows_is_called_that():
    intervals = {"selected - typical": {"p_rule.sex": [-9, -2]}}
    assert "less fair" in luck({"selected": {}, "measure": "p_rule.sex", "intervals": intervals})


def test_one_group_or_none_is_named(search, command):
    pd.read_csv("loans.csv").assign(sex="f").to_csv("loans.csv", index=False)
    assert "everyone is in 'f'" in search()[2]
    assert "needs --group" in command("search", "loans.csv", "--target", "repaid")[2]
    assert "needs protected groups" in command("train", "fairness=differential")[2]
