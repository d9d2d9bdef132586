"""Cohorts, listed people, added rows, bootstraps and jitter, against a plain refit loop."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import oneout
from oneout.data.dataset import Dataset
from oneout.data.jitter import jittered
from oneout.data.tables.form import Form
from oneout.data.tables.id_lists import read_ids

from linear_cases import table, tight

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(230, 3)).round(3), columns=list("abc"))
y = pd.Series(np.where(X["a"] + random.normal(size=230) > 0, "good", "bad"))
IDS, BRANCH = random.integers(60, size=100), random.choice(["n", "s", "{e}"], 100)
WEIGHTS, DATA = random.exponential(size=230), (X[:100], y[:100], X[100:200], y[100:200])
PLAIN = {"controls": False, "reference": False, "workers": 1}
BOOSTED = LGBMClassifier(n_estimators=25, min_child_samples=4, verbose=-1)
LISTED, NEW = np.unique(IDS)[:12], np.arange(200, 230)


def resample(ids, index, seed=0):
    """As docs/changes.md states it."""
    person, names = pd.factorize(np.asarray(ids))
    drawn = np.random.default_rng([seed, index]).integers(len(names), size=len(names))
    return np.repeat(np.arange(len(ids)), np.bincount(drawn, minlength=len(names))[person])


CHANGES = {
    "remove_by": (BRANCH, [np.flatnonzero(name != BRANCH) for name in set(BRANCH)]),
    "remove": (LISTED, [np.flatnonzero(~np.isin(IDS, LISTED))]),
    "add": ((X[200:], y[200:], WEIGHTS[200:]), [np.append(np.arange(100), NEW)]),
    "bootstrap": (7, [resample(IDS, index) for index in range(7)]),
}


@pytest.mark.parametrize("kind", CHANGES)
@pytest.mark.parametrize(
    ("model", "rule"),
    [
        (tight(), {}),
        (BOOSTED, {"bands": [0.3, 0.6]}),
        (HistGradientBoostingRegressor(), {"within": 0.1}),
    ],
    ids=["linear", "bands", "amount"],
)
def test_each_change_flips_whom_a_refit_loop_flips(model, rule, kind, tmp_path):
    given, samples = CHANGES[kind]
    target = X["a"] * X["b"] + (y == "good") if "within" in rule else y
    given = (X[200:], target[200:], WEIGHTS[200:]) if kind == "add" else given

    def outputs(rows):
        fitted = clone(model).fit(X.iloc[rows], target.iloc[rows], WEIGHTS[rows])
        if "bands" in rule:
            return np.digitize(fitted.predict_proba(X[100:200])[:, 1], rule["bands"])
        return fitted.predict(X[100:200])

    baseline, others = outputs(np.arange(100)), np.array([outputs(rows) for rows in samples])
    flips = np.abs(others - baseline) > 0.1 if "within" in rule else others != baseline
    more = {kind: given, "sample_weight": WEIGHTS[:100], "ids": (IDS, range(100, 200)), **rule}
    audit = oneout.audit(model, X[:100], target[:100], X[100:200], target[100:200], **more, **PLAIN)
    audit = oneout.load(audit.save(tmp_path / "audit"), trust_model=True)
    scored = audit.score(X[100:200])
    assert flips.any() and not scored["stable"].any()
    for found in (audit.people[100:], scored):
        assert found["flips"].tolist() == flips.sum(axis=0).tolist()
    assert sorted(audit.removals["test_flips"]) == sorted(flips.sum(axis=1))
    assert audit.summary["perturbation"] == kind and audit.summary["exhaustive"] == (
        kind != "bootstrap"
    )
    found = audit.explain(100 + flips.sum(axis=0).argmax())
    assert found.flipping_set is None and found.fewest_removals == 1
    page = re.sub(
        r"<(script|style).*?</\1>|<h2>What was run.*", "", audit.report.decode(), flags=re.S
    )
    said = re.sub(r"<[^>]*>", " ", page) + repr(found)
    wrong = "one other|one person|[Ll]eave-one-out|without id" + "|[Rr]emoval" * (
        kind in ("add", "bootstrap")
    )
    assert not re.findall(f".{{0,40}}(?:{wrong})", said)


@pytest.mark.parametrize("is_large", [False, True])
def test_the_measures_of_a_bootstrap_are_those_of_stable_cart(is_large, tallying, monkeypatch):
    from stable_cart import bootstrap_predictions, evaluation

    if is_large:
        tallying()
    audit = oneout.audit(BOOSTED, *DATA, bootstrap=20, **PLAIN)
    for method, column in (("predict_proba", "mape"), ("predict", "instability")):
        draws = (resample(range(100), index) for index in range(20))

        def same_rows(X, y, draws=draws, **_):
            return X.iloc[rows := next(draws)], y.iloc[rows]

        monkeypatch.setattr(evaluation, "resample", same_rows)
        theirs = bootstrap_predictions(
            lambda: clone(BOOSTED), *DATA[:3], "categorical", 20, 0, method
        )
        assert np.allclose(audit.people[column][100:], theirs["mape_per_point"], atol=1e-6)
        assert audit.summary[column]["test"] == pytest.approx(
            theirs["mape_per_point"].mean(), abs=1e-6
        )
    assert len(audit.figure("resamples").axes[0].collections[0].get_offsets()) == (
        300 if is_large else 2_000
    )


def loans(rows=190):
    frame, labels = table(random := np.random.default_rng(1), rows)
    ids = [f"p{n:03}" for n in np.append(np.sort(random.integers(90, size=120)), range(120, rows))]
    return frame.round(2).assign(applicant=ids, repaid=labels)


@pytest.mark.parametrize("kind", ["remove-by", "remove", "add", "bootstrap"])
@pytest.mark.parametrize(
    "more", [[], ["robustness=pgd", "model.dropout=0.1"]], ids=["compiled", "plain"]
)
def test_a_network_equals_the_same_command_on_the_edited_file(command, kind, more):
    rows = loans()
    past, added = rows[:120], rows[170:].assign(job="new trade")
    listed = past["applicant"].unique()[:9]
    Path("listed.csv").write_text("\n".join(["applicant", *listed]))
    rows[120:170].to_csv("test.csv", index=False)
    added.to_csv("added.csv", index=False)
    flags = ["--test", "test.csv", "--target", "repaid", "--id", "applicant", "--keep", "income"]
    flags += [
        "trainer.max_epochs=4",
        "trainer.batch_size=16",
        "controls=false",
        "reference=false",
        "workers=1",
        *more,
    ]

    def audit(frame, out, *change):
        frame.to_csv(f"{out}.csv", index=False)
        status, _, error = command("audit", f"{out}.csv", *flags, *change, "--out", out)
        assert status == 0, error
        return oneout.load(out)

    value = {"remove-by": "job", "remove": "listed.csv", "add": "added.csv", "bootstrap": "6"}[kind]
    whole = audit(past, "whole", f"--{kind}", value)
    last = whole.removals.iloc[-1]
    edited = {
        "remove-by": past[past["job"] != last["id"]],
        "remove": past[~past["applicant"].isin(listed)],
        "add": pd.concat([past, added]),
        "bootstrap": past.iloc[resample(past["applicant"], 5)],
    }[kind]
    again = audit(edited, "edited", "--removals", "1")
    assert np.array_equal(list(whole.scores.dense())[-1][-50:], again.scores.baseline.scores[-50:])
    if not more:
        assert command("replay", "whole", "p130", "--without", last["loo_index"])[0] == 0
        assert f"--{kind} {value}" in whole.summary["commands"]["audit"]


def test_cohorts_are_ranked_with_their_own_people_apart():
    branch = np.resize(BRANCH, 200)
    frame = X[:200].assign(branch=pd.factorize(branch)[0])
    audit = oneout.audit(
        BOOSTED, frame[:100], y[:100], frame[100:], y[100:200], remove_by="branch", **PLAIN
    )
    baseline, expected = clone(BOOSTED).fit(frame[:100], y[:100]).predict(frame[100:]), []
    for code in range(3):
        kept, is_own = frame["branch"][:100] != code, frame["branch"][100:] == code
        flips = (
            clone(BOOSTED).fit(frame[:100][kept], y[:100][kept]).predict(frame[100:]) != baseline
        )
        expected.append([str(code), (~kept).sum(), flips.sum(), is_own.sum(), flips[is_own].sum()])
    found = [list(each.values()) for each in audit.summary["cohorts"]]
    assert found == sorted(expected, key=lambda each: -each[2])
    assert "any one branch" in repr(audit) and audit.figure("cohorts")


def test_jitter_moves_continuous_values_alone_and_by_one_unit():
    frame = pd.DataFrame(
        {
            "income": random.integers(20_000, 90_000, 200) * (np.arange(200) % 9 > 0),
            "rate": random.uniform(2, 9, 200).round(2).astype(np.float32),
            "debt": pd.array([None, *random.integers(1, 9_000, 199)], "Int64"),
            "age": random.integers(18, 90, 200),
            "share": random.choice([0.25, 0.5], 200),
        }
    )
    moved = jittered(Dataset("", frame, np.zeros(200), (), ("a", "b"), 150), random)
    steps = (moved - frame).astype(float).round(4)
    assert moved.dtypes.equals(frame.dtypes) and not steps[150:].any(axis=None)
    assert [sorted(each.dropna().unique()) for _, each in steps.items()] == [
        [-1, 0, 1], [-0.01, 0, 0.01], [-1, 0, 1], [0], [0]
    ]  # fmt: skip
    assert (moved["income"] == 0).equals(frame["income"] == 0)


def test_jitter_is_the_default_control_of_a_model_with_no_randomness_and_no_shortcut():
    from oneout.members import Member, Stream

    model, coarse = BOOSTED, X[:200].round(1)
    data = coarse[:100], y[:100], coarse[100:], y[100:200]
    audit = oneout.audit(model, *data, 6, reference=False, workers=1)
    rows = Dataset("", coarse, np.zeros(200), (), ("a", "b"), 100)
    tables = [coarse, *(jittered(rows, Member(0).random(Stream.JITTER, n)) for n in range(6))]
    first, *others = (
        clone(model).fit(each[:100], y[:100]).predict(coarse[100:]) for each in tables
    )
    assert list(audit.summary["controls"]) == ["jitter"] and b"last recorded digit" in audit.report
    assert (
        audit.people["jitter_flips"][100:].tolist()
        == (np.array(others) != first).sum(axis=0).tolist()
    )
    assert audit.summary["controls"]["jitter"]["test"] > 0
    assert "controls" not in oneout.audit("logistic", *data, 6, workers=1).summary


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"remove": [3, 150, 999]}, "lacks 2 of the 3 ids.*1 of those are test rows"),
        ({"remove": []}, "lists no id"),
        ({"remove": range(100)}, "no row is left"),
        ({"remove": y[:100].index[y[:100] == "bad"]}, "'bad' would have no training row"),
        ({"remove_by": ["a"] * 100}, "one value"),
        ({"remove_by": y[:100].rename("outcome")}, "no training row without outcome"),
        ({"remove_by": "branch"}, "no column of X"),
        ({"add": (X[200:].assign(d=1), y[200:])}, "column 'd'"),
        ({"add": (X[195:], y[195:])}, "5 of the test people"),
        ({"add": (X[199:].to_numpy(), y[199:].to_numpy())}, "copies of test rows"),
        ({"add": (X[200:], y[200:].str.upper() + "!")}, "has the label|have the label"),
        ({"bootstrap": 0}, "1 or more"),
        ({"bootstrap": 5, "remove": [1]}, "Give one of them"),
        ({"bootstrap": 5, "removals": 5}, "no --removals"),
        ({"bootstrap": 5, "remedy": "partitioned"}, "does not cover"),
    ],
)
def test_what_cannot_work_stops_before_training(keywords, cause):
    with pytest.raises(oneout.InputError, match=cause):
        oneout.audit(DecisionTreeClassifier(), *DATA, **keywords, **PLAIN)


def test_files_that_do_not_fit_are_refused(command):
    rows = loans()
    rows[:120].to_csv("past.csv", index=False)
    rows[120:170].to_csv("test.csv", index=False)
    flags = ["audit", "past.csv", "--test", "test.csv", "--target", "repaid", "--id", "applicant"]
    for flag, frame, cause in (
        ("--add", rows[169:], "1 of the test people"),
        ("--add", rows[170:].drop(columns="debt"), "no column 'debt'"),
        ("--add", rows[170:].assign(more=1), "the column 'more'"),
        ("--add", rows[170:].assign(repaid="maybe"), "is no class"),
        ("--remove", rows[118:121], "lacks 1 of"),
        ("--remove", rows[["job", "town"]], "one titled applicant"),
    ):
        frame.to_csv("other.csv", index=False)
        status, _, error = command(*flags, flag, "other.csv")
        assert status and cause in error, error


def test_a_bootstrap_passes_no_limit_on_who_can_flip():
    gate = oneout.audit("logistic", *DATA, bootstrap=3, max_luf=0.9, **PLAIN).summary["gate"]
    assert gate["undecided"] and not gate["passed"]


@pytest.mark.parametrize(
    "text",
    [
        "007\nAnn Lee\n12",
        "Applicant\r\n007\r\nAnn Lee\r\n12\r\n",
        "007,\nAnn Lee,\n12,",
        "on;id\nMay;007\n;Ann Lee\nJune;12",
    ],
)
def test_a_list_of_ids_is_read_as_people_save_it(text, tmp_path):
    (path := tmp_path / "ids.csv").write_text(text)
    assert read_ids(path, "applicant", (), Form()) == ["007", "Ann Lee", "12"]


def test_a_removal_may_not_decide_how_the_columns_are_read(command):
    gaps = X[:100].mask((X.index[:100] < 2)[:, None] & (X.columns == "a"))
    with pytest.raises(oneout.InputError, match="No gap is left without the listed"):
        oneout.audit(KNeighborsClassifier(), gaps, *DATA[1:], remove=[0, 1], **PLAIN)
    grade = np.where(X.index < 3, "09", random.integers(11, 17, 230).astype(str))
    table = X.assign(
        y=y, grade=grade, site=np.where(X.index < 20, "old", BRANCH[0] + (X.index % 3).astype(str))
    )
    table[:150].to_csv("past.csv", index=False)
    table[150:].to_csv("test.csv", index=False)
    Path("ids.txt").write_text("1\n2\n3\n")
    for change in (["--remove", "ids.txt"], ["--remove-by", "site"]):
        status, _, error = command(
            "audit", "past.csv", "--test", "test.csv", "--target", "y", *change
        )
        assert status and "--category grade" in error


def test_the_explanation_of_an_erased_person_has_the_retraining_without_them(tmp_path):
    audit = oneout.audit(BOOSTED, *DATA, remove=range(30), **PLAIN)
    person = int(audit.people["self_flips"].idxmax())
    found, refit = audit.explain(person), clone(BOOSTED).fit(X[30:100], y[30:100])
    assert found.flips == 1 and "1 of 1" in repr(found)
    assert found.person["score_low"] == pytest.approx(
        refit.predict_proba(X[person : person + 1]).min()
    )
    assert "your own record" not in found.save(tmp_path / "statement.html").read_text()


def test_only_the_same_resamples_are_compared():
    first, same, other = (
        oneout.audit("logistic", *DATA, bootstrap=3, seed=n, **PLAIN) for n in (0, 0, 1)
    )
    assert oneout.compare(first, same).summary
    with pytest.raises(oneout.InputError, match="seed is 0"):
        oneout.compare(first, other)
