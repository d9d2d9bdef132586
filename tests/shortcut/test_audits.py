"""Which way an audit takes, and what its users then get."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OrdinalEncoder, RobustScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import oneout
from oneout.errors import NoShortcutError
from oneout.learners.linear_recipe import built
from oneout.shortcut import screening
from oneout.shortcut.removed import EachPerson

from linear_cases import Case, one_hot, tight
from odd_models import Subclass
from support import awkward_loans, loans

AUDIT = ["audit", "loans.csv", "--target", "repaid", "--id", "applicant", "--model", "logistic"]
PICKING = make_column_transformer((StandardScaler(), [3]), remainder="passthrough")


def arrays(rows=160, noise=1.0, columns=3):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows + 200, columns))
    y = X[:, 0] + noise * random.normal(size=len(X)) > 0
    return X[:rows], y[:rows], X[rows:], y[rows:]


def with_columns(change, data=None):
    X, y, X_test, y_test = data or arrays()
    return change(X), y, change(X_test), y_test


def with_gaps(X):
    return np.where(X[:, [1, 2, 0]] > 1, np.nan, X)


def test_the_default_command_gives_what_refitting_everyone_gives(command, tallying):
    train, test, _ = awkward_loans(1)
    train.to_csv("loans.csv", index=False)
    test.to_csv("test.csv", index=False)
    audit = [*AUDIT, "--test", "test.csv", "--threshold", "0.55"]
    assert command(*audit, "--removals", "all", "shortcut=false", "--out", "refitted")[0] == 0
    status, out, _ = command(*audit, "--out", "solved")
    assert status == 0 and "by a proved bound" in out and "Exactly" in out
    tallying()
    assert command(*audit, "--out", "bounded")[0] == 0
    refitted, solved, bounded = map(oneout.load, ("refitted", "solved", "bounded"))
    pd.testing.assert_frame_equal(solved.people, refitted.people, atol=2e-6)
    exact = ["flips", "self_flips", "flipped_without"]
    pd.testing.assert_frame_equal(bounded.people[exact], refitted.people[exact])
    with np.load("solved/scores.npz") as first, np.load("refitted/scores.npz") as second:
        assert np.allclose(first["without"], second["without"], atol=1e-6)
    assert "shortcut" not in refitted.summary and bounded.summary["shortcut"]["refitted"] < 10

    loans(300, seed=5).to_csv("new.csv", index=False)
    scored = oneout.load("refitted", trust_model=True).score(loans(300, seed=5))
    assert set(scored["status"]) == {"stable", "unstable"}
    assert command("score", "bounded", "new.csv", "--out", "scored.csv")[0] == 0
    assert pd.read_csv("scored.csv")["flips"].tolist() == scored["flips"].tolist()
    assert not list(Path("bounded/models").glob("*pickle*"))


def test_a_named_removal_replays_and_a_set_flips_once_deleted_from_the_file(command, tallying):
    tallying()
    (table := loans(400))[:300].to_csv("loans.csv", index=False)
    table[300:].to_csv("test.csv", index=False)
    assert command(*AUDIT, "--test", "test.csv", "--out", "out")[0] == 0
    people = oneout.load("out").people
    for person in people.query("flips > 0")["id"][:2]:
        (line,) = [s for s in command("explain", "out", person)[1].splitlines() if "oneout" in s]
        status, out, _ = command(*shlex.split(line)[1:])
        assert status == 0 and "“yes”" in out and "“no”" in out

    stable = people.query("flips == 0 and split == 'test'").nsmallest(10, "confidence").iloc[-1]
    found, out = (
        oneout.load("out").explain(stable["id"]),
        command("explain", "out", stable["id"])[1],
    )
    assert "No one other person’s absence changes this." in out
    assert f"These {len(found.flipping_set)} together would" in out
    table[:300].query("applicant not in @found.flipping_set").to_csv("loans.csv", index=False)
    assert command(*AUDIT, "--test", "test.csv", "--out", "without")[0] == 0
    assert oneout.load("without").explain(stable["id"]).decision != stable["decision"]


@pytest.mark.parametrize(
    ("model", "data", "reason"),
    [
        (
            LogisticRegression(tol=1e-12),
            arrays(),
            'use LogisticRegression(solver="newton-cholesky"',
        ),
        (LogisticRegression(solver="newton-cholesky"), arrays(), "tol=0.0001"),
        (LogisticRegression(l1_ratio=1, solver="liblinear"), arrays(), "l1_ratio"),
        (Subclass(solver="newton-cholesky", tol=1e-12), arrays(), "Subclass"),
        (make_pipeline(PCA(2), tight()), arrays(), "PCA"),
        (make_pipeline(MinMaxScaler(clip=True), tight()), arrays(), "clip"),
        (tight(fit_intercept=False), arrays(), "fit_intercept"),
        (tight(max_iter=2), arrays(), "did not converge"),
        (tight(C=np.inf), arrays(noise=0), "not provably|did not converge|collinear"),
        (tight(C=np.inf), with_columns(lambda X: X[:, [0, 1, 1]]), "collinear|did not converge"),
        (tight(), with_columns(np.float32), "32-bit"),
        (
            make_pipeline(SimpleImputer(), RobustScaler(), tight()),
            with_columns(with_gaps),
            "RobustScaler",
        ),
        (make_pipeline(SimpleImputer(), one_hot(), tight()), with_columns(np.round), "median fill"),
        (
            make_pipeline(OrdinalEncoder(max_categories=3), tight()),
            with_columns(np.sign),
            "max_cat",
        ),
        (
            make_pipeline(one_hot(categories=[[-1, 1]] * 3, max_categories=3), tight()),
            with_columns(np.sign),
            "max_cat",
        ),
        (
            make_pipeline(one_hot(sparse_output=False), PICKING, tight()),
            with_columns(np.round),
            "their places",
        ),
        (tight(), with_columns(lambda X: np.add(X, [0, 0, 3000])), "Scale them"),
        (
            make_pipeline(StandardScaler(), SimpleImputer(), tight()),
            with_columns(with_gaps),
            "after a scaler",
        ),
    ],
)
def test_what_the_proof_does_not_cover_is_refitted_with_the_reason(model, data, reason, capsys):
    summary = oneout.audit(model, *data, reference=False, controls=False, workers=1).summary
    assert (summary["removals"], summary["bound"]) == (100, "lower bound")
    assert "shortcut" not in summary and summary["no_shortcut"] in capsys.readouterr().out
    assert any(each in summary["no_shortcut"] for each in reason.split("|"))


def test_the_word_nan_among_numbers_as_text_is_a_gap():
    model, data = make_pipeline(SimpleImputer(), tight()), with_columns(with_gaps)
    as_text = with_columns(lambda X: pd.DataFrame(X).map(str).astype(object), data)
    first, second = (oneout.audit(model, *each, reference=False) for each in (data, as_text))
    assert second.summary["shortcut"] == first.summary["shortcut"]


def test_a_refit_that_contradicts_the_bounds_ends_the_shortcut(monkeypatch):
    monkeypatch.setattr(EachPerson, "variance", lambda self, values, *_: np.full(160, values.var()))
    model = make_pipeline(StandardScaler(), tight(C=0.05))
    assert "a real refit" in oneout.audit(model, *arrays(), reference=False).summary["no_shortcut"]


def test_where_one_person_decides_a_column_the_default_is_a_sample(command):
    table = loans().assign(bonus="")
    table.loc[3, "bonus"] = "7"
    table.to_csv("loans.csv", index=False)
    loans(40, seed=1).assign(bonus="", applicant=range(900, 940)).to_csv("test.csv", index=False)
    status, out, _ = command(*AUDIT, "--test", "test.csv", "--out", "out")
    assert status == 0 and "one person decides" in out and "100 of 240" in out


def test_the_reference_has_its_figure_under_the_sample_and_under_all():
    data, tree = arrays(noise=3), DecisionTreeClassifier(max_depth=2)
    beside = oneout.audit(tree, *data, removals=5, controls=False).summary["beside"]
    for name, removals in (("logistic", 5), ("logistic_exact", "all")):
        refitted = oneout.audit("logistic", *data, removals, shortcut=False).summary
        assert beside[name]["flipped"] == refitted["flipped"]
    assert beside["logistic"]["flipped"]["test"] < beside["logistic_exact"]["flipped"]["test"]


def test_uncounted_flips_are_told_and_held_against_a_gate(monkeypatch, tallying):
    case = Case(1)
    rate = case.flips(case.X_test).mean()
    tallying()
    monkeypatch.setattr(screening, "SOLVED_CELLS", 0)
    monkeypatch.setattr(screening, "REFITTED_ROWS", 0)
    audit = case.audit(max_flip_rate=rate - 1e-9)
    gate = audit.summary["gate"]
    assert gate["flip_rate"]["low"] < rate <= gate["flip_rate"]["high"]
    assert gate["undecided"] and b"may lack up to" in audit.report
    assert set(audit.score(case.X_test).query("bound != 'exact'")["status"]) == {"unstable"}


def test_on_a_large_table_the_lower_bound_grows_and_stays_under_a_real_set():
    audit = oneout.audit(make_pipeline(StandardScaler(), tight()), *arrays(5000), reference=False)
    near = audit.people.query("split == 'test' and 0.03 < confidence < 0.1")["id"]
    for found in map(audit.explain, near[:5]):
        assert 5 < found.fewest_removals <= len(found.flipping_set) < 20 * found.fewest_removals


def test_a_saved_audit_keeps_pythons_types_and_runs_a_pickle_only_on_trust(tmp_path):
    case = Case(1)
    case.X, case.X_test = (X.astype({"job": "category"}) for X in (case.X, case.X_test))
    case.X_test["job"] = case.X_test["job"].cat.set_categories(case.X["job"].cat.categories)
    expected = (audit := case.audit()).score(case.X_test)
    pd.testing.assert_frame_equal(
        oneout.load(audit.save(tmp_path / "a")).score(case.X_test), expected
    )

    case.X, case.X_test = (X.assign(note=[1, "a"] * (len(X) // 2)) for X in (case.X, case.X_test))
    folder, stable = case.audit().save(tmp_path / "b"), expected.query("flips == 0").index[0]
    with pytest.raises(oneout.InputError, match="trust_model"):
        oneout.load(folder).score(case.X_test)
    assert "trust_model" in repr(oneout.load(folder).explain(stable))
    assert oneout.load(folder, trust_model=True).explain(stable).flipping_set


@pytest.mark.parametrize(
    "levels", [[True, False, np.nan], ["a", "b", None], [1, 2, None], ["a", None, np.nan]]
)
def test_gaps_among_objects_keep_their_kind_in_the_stored_rows(levels):
    X, y, X_test, y_test = with_columns(lambda X: pd.DataFrame(X).rename(columns=str))
    for frame in (X, X_test):
        frame["0"] = pd.Series(
            np.array(levels, object)[np.digitize(frame["0"], [0, 0.6])], dtype=object
        )
    model = make_pipeline(
        make_column_transformer((one_hot(), ["0"]), remainder="passthrough"), tight()
    )
    audit = oneout.audit(model, X, y, X_test, y_test, reference=False)
    scored, unseen = audit.score(X_test), audit.people[160:].reset_index()
    pd.testing.assert_frame_equal(scored[["score", "flips"]], unseen[["score", "flips"]])


def test_a_stored_recipe_can_name_nothing_else_and_other_rows_are_noticed(tmp_path):
    with pytest.raises(NoShortcutError):
        built({"Pipeline": {"steps": [], "memory": "somewhere"}})
    X, *others = arrays()
    manifest = oneout.audit(tight(), X, *others).save(tmp_path / "a") / "models/oneout-models.json"
    stored = json.loads(manifest.read_text())
    for recipe in ({"Popen": {"args": "true"}}, {"LogisticRegression": {"C": 0.01}}):
        stored["shortcut"]["recipe"] = recipe
        manifest.write_text(json.dumps(stored))
        with pytest.raises(oneout.InputError):
            oneout.load(tmp_path / "a").score(X)
