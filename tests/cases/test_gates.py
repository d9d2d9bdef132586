"""A gate passes on proof only, and only a proved decision is called stable."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeClassifier

import oneout

from support import ROOT, loans

FLAGS = ("loans.csv", "--target", "repaid", "--id", "applicant", "--out", "out", "reference=false")
NEIGHBOURS = ("--model", "sklearn.neighbors:KNeighborsClassifier", "--feature", "income")
SCORE = ("score", "out", "loans.csv", "--out", "new.csv", "--trust-model")


def summary():
    return json.loads(Path("out/summary.json").read_text())


def brute_force(frame, people):
    """Return who flips among the test rows, as [removal in the file's order, row]."""
    X, y = frame[["income"]].astype(float).to_numpy(), frame["repaid"].to_numpy()
    train = np.flatnonzero(frame["applicant"].isin(people.query("split == 'train'")["id"]))
    test = np.delete(X, train, axis=0)
    fits = (np.delete(train, n) for n in [[], *range(len(train))])
    first, *others = (KNeighborsClassifier().fit(X[rows], y[rows]).predict(test) for rows in fits)
    return np.array(others) != first


def test_no_flags_pass_a_model_that_only_a_sample_keeps_under_the_limit(command):
    (frame := loans(1000)).to_csv("loans.csv", index=False)
    gate = ("audit", *FLAGS, *NEIGHBOURS, "--max-luf", "0.06")
    status, _, err = command(*gate, "--removals", "100")
    flips = brute_force(frame, pd.read_csv("out/people.csv", dtype=str))
    assert summary()["luf"]["test"] < 0.06 < flips.any(axis=0).mean()
    assert (status, err.startswith("Gate undecided"), "--removals all" in err) == (4, True, True)
    assert summary()["gate"] == {"max_luf": 0.06, "passed": False, "undecided": True}

    out, scored = command(*SCORE)[1], pd.read_csv("new.csv")
    assert set(scored["status"]) == {"no flip found", "unstable"}
    assert list(scored["stable"].isna()) == list(scored["flips"] == 0)
    assert ("left its gate undecided" in out, " stable" in out) == (True, False)

    undecided = [
        ("max_refits=30",),
        ("--removals", "1"),
        ("--removals", "100", "--max-flip-rate", "1"),
    ]
    assert [command(*gate, *more, "--log-model")[0] for more in undecided] == [4, 4, 4]
    status, out, err = command(*gate, "--log-model")
    assert (status, "MLflow model" in out, "chosen for their high loss" in out) == (3, False, True)
    assert summary()["removals"] < len(flips) / 2
    assert "flip_rate" not in summary()
    assert command(*gate, "--max-flip-rate", "0.5")[0] == 3


def test_a_gate_tries_every_removal_before_it_passes(command):
    (frame := loans(160, seed=1)).to_csv("loans.csv", index=False)
    status, out, _ = command("audit", *FLAGS, *NEIGHBOURS, "--max-luf", "0.9")
    flips = brute_force(frame, pd.read_csv("out/people.csv", dtype=str))
    assert (status, summary()["exhaustive"], summary()["removals"]) == (0, True, 120)
    assert f"trained 121, reused 0\nGate passed: luf.test is {flips.any(axis=0).mean():.4g}," in out
    assert summary()["flip_rate"]["test"] == pytest.approx(flips.mean())
    command(*SCORE)
    assert set(pd.read_csv("new.csv")["status"]) == {"stable", "unstable"}


def test_a_certificate_passes_a_gate_only_where_its_bound_meets_the_limit(command):
    loans(400).to_csv("loans.csv", index=False)
    gate = ("audit", *FLAGS, "--model", "logistic", "remedy=partitioned", "--removals", "2")
    assert command(*gate, "--max-luf", "0.5")[0] == 0
    found, bound = summary()["luf"]["test"], 1 - summary()["certified"]["test"]
    assert command(*gate, "--max-luf", (found + bound) / 2)[0] == 4
    command(*SCORE)
    scored = pd.read_csv("new.csv")
    assert list(scored["stable"].eq(True)) == list(scored["certified_radius"] > 0)


@pytest.mark.parametrize(("limit", "passed"), [(0.04, True), (0.0001, False)])
def test_a_sample_decides_the_flip_rate(limit, passed):
    frame = loans(1200)
    X, y = frame[["income"]].astype(float), frame["repaid"]
    model = KNeighborsClassifier(1)
    split = (X[:900], y[:900], X[900:], y[900:])
    result = oneout.audit(model, *split, max_flip_rate=limit, reference=False, controls=False)
    gate, rate = result.summary["gate"], result.summary["flip_rate"]["test"]
    assert (gate["passed"], "undecided" in gate) == (passed, False)
    assert gate["flip_rate"]["low"] < rate < gate["flip_rate"]["high"]
    assert result.summary["removals"] < 900


POPULATIONS = {
    "three flip everyone": np.r_[np.ones(3), np.zeros(297)],
    "a few flip many": np.r_[np.full(30, 0.9), np.zeros(970)],
    "a few and a floor": np.r_[np.ones(20), np.full(980, 0.01)],
    "skewed": np.random.default_rng(0).beta(0.1, 2, 1000),
}


@pytest.mark.parametrize("shares", POPULATIONS.values(), ids=POPULATIONS)
def test_a_growing_sample_errs_about_the_flip_rate_at_most_one_time_in_twenty(shares):
    from oneout.measures.limits import flip_rate_bounds

    random, sizes = np.random.default_rng(1), (50, 100, 150, 200, 280)
    looks = [
        [flip_rate_bounds(drawn[:size], len(shares)) for size in sizes]
        for drawn in (random.permutation(shares) for _ in range(300))
    ]
    low, high = np.moveaxis(np.array(looks), 2, 0)
    assert np.mean(high.min(axis=1) < shares.mean()) <= 0.05
    assert np.mean(low.max(axis=1) > shares.mean()) <= 0.05
    assert np.median(high[:, -1]) < shares.mean() + 0.05
    assert flip_rate_bounds(shares, len(shares)) == (shares.mean(), shares.mean())


def test_a_column_that_gives_away_the_target_leaves_a_gate_undecided(command):
    frame = loans(80)
    frame.assign(late=frame["repaid"].map({"yes": 0, "no": 90})).to_csv("loans.csv", index=False)
    gate = ("audit", *FLAGS, "--model", "logistic", "--max-luf", "0.5")
    status, _, err = command(*gate)
    assert (status, "--drop late" in err, "--keep late" in err) == (4, True, True)
    assert "left its gate undecided" in command(*SCORE)[1]
    assert not pd.read_csv("new.csv")["stable"].eq(True).any()
    assert command(*gate, "--drop", "late")[0] == 0
    status, out, _ = command(*gate, "--keep", "late")
    assert (status, "known at the time of the decision: late" in out) == (0, True)


def test_a_leak_leaves_a_gate_undecided_in_python_too():
    frame = loans(120)
    X = frame[["income"]].astype(float).assign(paid=(frame["repaid"] == "yes") * 1.0)
    split = (X[:90], frame["repaid"][:90], X[90:], frame["repaid"][90:])
    gates = [
        oneout.audit("logistic", *split, max_flip_rate=0.5, keep=keep).summary["gate"]
        for keep in ((), ["paid", "income"])
    ]
    assert [gate["passed"] for gate in gates] == [False, True]
    assert "paid" in gates[0]["giveaways"]


def test_a_stored_audit_is_held_to_todays_proof(command):
    """Format 1 passed a gate on a sample, and gave a network's removals one encoding."""
    shutil.copytree(ROOT / "tests/formats/1/network", "out")
    shutil.copy(ROOT / "tests/formats/1/loans.csv", "loans.csv")
    old = summary() | {"gate": {"max_luf": 0.9, "passed": True}}
    Path("out/summary.json").write_text(json.dumps(old))
    manifest = Path("out/models/oneout-models.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"exhaustive": True}))
    assert "left its gate undecided" in command(*SCORE)[1]
    assert "stable" not in set(pd.read_csv("new.csv")["status"])
    command("report", "out", "--out", "export")
    assert "Gate undecided" in Path("export/report.html").read_text()


def test_referring_people_hides_nothing_from_a_gate():
    frame = loans(100)
    X, y = frame[["income", "children"]].astype(float), frame["repaid"]
    limits = {"max_luf": 0.1, "max_flip_rate": 0.5, "remedy": "selective", "reference": False}
    summary = oneout.audit(ExtraTreeClassifier(), X[:40], y[:40], X[40:], y[40:], **limits).summary
    assert summary["luf"]["test"] < 0.1 < summary["changed"]["test"]
    assert summary["gate"]["flip_rate"]["low"] > summary["flip_rate"]["test"]
    assert (summary["gate"]["passed"], "undecided" in summary["gate"]) == (False, False)
