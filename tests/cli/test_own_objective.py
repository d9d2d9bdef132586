"""A researcher's own objective, from the command line."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from support import loans

METHODS = """
from oneout.training.objectives import cross_entropy

def scaled(scale):
    return lambda network, batch: scale * cross_entropy(network, batch)

def pooled(scale):
    return lambda network, batch: cross_entropy(network, batch).mean()

def forgetful(scale):
    pass

def broken(scale):
    return lambda network, batch: batch.label
"""
OWN = ("robustness.name=own", "robustness.options.scale=2", "trainer.max_epochs=1", "workers=1")


@pytest.fixture(autouse=True)
def methods(workspace):
    (workspace / "methods.py").write_text(METHODS)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("pooled", "one loss for each member"),
        ("forgetful", "must return the objective"),
        ("broken", "AttributeError in methods.py, line 14"),
    ],
)
def test_a_wrong_objective_is_refused_with_its_cause(command, name, cause):
    status, _, err = command("train", f"robustness.objective=methods:{name}", *OWN)
    assert status == 2
    assert cause in err


def test_two_versions_of_a_method_are_not_compared_as_two_seeds(command):
    Path("mine/robustness").mkdir(parents=True)
    Path("mine/robustness/own.yaml").write_text("name: own\nobjective: methods:scaled\n")
    sweep = ("train", "-m", "--config-dir", "mine", "loo_index=0:1", *OWN[1:])
    assert command(*sweep, "robustness=none,own")[0] == 0
    Path("methods.py").write_text(METHODS.replace("scale *", "scale * scale *"))
    assert command(*sweep, "robustness=own", "seed=1")[0] == 0
    command("report", "audits", "--out", "all")
    (german,) = json.loads(Path("all/comparison.json").read_text())["datasets"]
    assert german["seeds"] == []
    assert sum("code=" in row["label"] for row in german["audits"]) == 2


def test_an_objective_and_its_options_work_on_a_users_table(command):
    loans(60).to_csv("loans.csv", index=False)
    flags = ("--target", "repaid", "--group", "sex", "--removals", "1", "--out", "out")
    keys = ("robustness.objective=methods:scaled", "controls=false", "reference=false", *OWN)
    status, out, _ = command("audit", "loans.csv", *flags, *keys)
    settings = json.loads(Path("out/summary.json").read_text())["settings"]
    assert (status, settings["robustness.options.scale"]) == (0, 2)
    assert "Groups by sex: " in out
    women = pd.read_csv("out/people.csv").query("split == 'test' and `group:sex` == 'f'")
    rate = (women["decision"] == "yes").mean()
    assert re.search(f"sex: f<.*>{len(women)}<.*>{rate:.1%}<", Path("out/report.html").read_text())
