"""An `Audit` in Python: the same whether just made or loaded, and checked by refitting by hand."""

import importlib
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import oneout
from oneout.data.arrays import dataset_of

from odd_models import ByCodes
from support import ROOT, loans

PLAIN = {"controls": False, "reference": False, "workers": 1}
LIGHTGBM = LGBMClassifier(n_estimators=6, min_child_samples=3, random_state=0, verbose=-1)


def typed_loans(rows, seed=0):
    frame = loans(rows, seed).set_index("applicant")
    types = {"income": "float32", "children": "int16", "job": "category"}
    X = frame[list(types)].astype(types).assign(female=frame["sex"] == "f")
    return X, frame["repaid"]


def arrays(rows=90):
    X, y = make_classification(rows, 4, flip_y=0.3, random_state=0)
    return X[:60], y[:60], X[60:], y[60:]


@pytest.fixture(scope="module")
def audit():
    X, y = typed_loans(100)
    return oneout.audit(LIGHTGBM, X[:60], y[:60], X[60:], y[60:], "all", groups="female", **PLAIN)


def test_scores_and_explanations_equal_a_refit_loop(audit):
    (X, y), new = typed_loans(100), typed_loans(30, seed=5)[0]
    everyone = pd.concat([X, new])
    baseline = clone(LIGHTGBM).fit(X[:60], y[:60]).predict(everyone)
    flips = {
        name: clone(LIGHTGBM).fit(X[:60].drop(name), y[:60].drop(name)).predict(everyone)
        != baseline
        for name in X.index[:60]
    }
    counts = np.sum(list(flips.values()), axis=0)
    # Other categories and another order of the columns must not reach the model.
    recoded = new.assign(job=new["job"].cat.reorder_categories(new["job"].cat.categories[::-1]))
    scored = audit.score(recoded.iloc[:, ::-1])
    assert scored.index.equals(new.index)
    assert list(scored["decision"]) == list(baseline[100:])
    assert list(scored["flips"]) == list(counts[100:])
    assert list(scored["stable"]) == list(counts[100:] == 0)
    assert 0 < scored["stable"].mean() < 1
    for row in range(60, 100):
        found = audit.explain(X.index[row])
        assert (found.decision, found.flips) == (baseline[row], counts[row])
        assert flips[found.flipping_set[0]][row] if counts[row] else found.flipping_set is None


def test_a_loaded_audit_is_the_one_that_was_saved(audit, tmp_path):
    loaded = oneout.load(audit.save(tmp_path / "first"), trust_model=True)
    X, person = typed_loans(20, seed=3)[0], audit.people.nlargest(1, "flips")["id"].item()
    assert loaded.summary == audit.summary
    assert loaded.spec == audit.spec.changed(estimator="LGBMClassifier")
    pd.testing.assert_frame_equal(loaded.people, audit.people, check_dtype=False)
    pd.testing.assert_frame_equal(loaded.score(X), audit.score(X))
    assert repr(loaded.explain(person)) == repr(audit.explain(person))
    # Saving runs none of its code, and so takes no trust.
    oneout.load(tmp_path / "first").save(tmp_path / "second")
    for file in filter(Path.is_file, (tmp_path / "first").rglob("*")):
        copy = tmp_path / "second" / file.relative_to(tmp_path / "first")
        assert file.suffix == ".npz" or copy.read_bytes() == file.read_bytes()
    with (
        np.load(tmp_path / "first/scores.npz") as first,
        np.load(tmp_path / "second/scores.npz") as second,
    ):
        assert all(np.array_equal(first[name], second[name]) for name in {*first, *second})
    with pytest.raises(oneout.InputError, match="trust_model=True"):
        oneout.load(tmp_path / "first").score(X)


def test_the_command_scores_a_file_as_python_does(audit, command):
    X = typed_loans(40, seed=3)[0]
    X.to_csv("new.csv")
    assert command("score", audit.save("out"), "new.csv", "--out", "d.csv", "--trust-model")[0] == 0
    columns = ["decision", "flips", "score"]
    assert pd.read_csv("d.csv")[columns].values.tolist() == audit.score(X)[columns].values.tolist()
    assert "made in Python" in command("replay", "out", "070", "--without", "0")[2]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda X: X.drop(columns="job"), "one column 'job', and have 0"),
        (lambda X: X.astype({"income": str}), "'income' was float32"),
        (lambda X: X.to_numpy(), "one column 'income'"),
        (lambda X: X.astype({"female": int}), "'female' was bool"),
        (lambda X: X[:0], "nobody"),
    ],
)
def test_people_that_do_not_fit_are_refused(audit, change, cause):
    with pytest.raises(oneout.InputError, match=cause):
        audit.score(change(typed_loans(5)[0]))


def test_a_new_category_or_a_far_off_number_is_marked(audit):
    X = typed_loans(3)[0].astype({"job": str}).assign(job=["student", "pilot", "student"])
    assert list(audit.score(X.assign(income=[2000, 2000, 1e6]))["unknown"]) == ["", "job", "income"]


def test_a_folder_that_was_replaced_is_not_mixed_with_the_loaded_one(audit, tmp_path):
    loaded = oneout.load(audit.save(tmp_path / "out"), trust_model=True)
    unused = oneout.load(tmp_path / "out", trust_model=True)
    before = loaded.score(X := typed_loans(5)[0])
    oneout.audit(KNeighborsClassifier(), *arrays(), 2, **PLAIN).save(tmp_path / "out")
    pd.testing.assert_frame_equal(loaded.score(X), before)
    for use in (lambda: unused.score(X), lambda: loaded.explain("070")):
        with pytest.raises(oneout.InputError, match="has changed since it was loaded"):
            use()


def test_figures_are_the_reports_and_show_themselves(audit):
    for name in ("confidence", "removals", "growth", "groups"):
        assert audit.figure(name)._repr_svg_() in audit.report.decode()
    with pytest.raises(oneout.InputError, match="It has confidence, removals, growth, groups"):
        audit.figure("controls")


def test_a_person_with_several_rows_is_explained_row_by_row():
    found = oneout.from_scores([0.9, 0.6], [[0.8, 0.4]], ids=["<b>", "<b>"])
    with pytest.raises(oneout.InputError, match="row=1 to 2"):
        found.explain("<b>")
    assert [found.explain("<b>", row).flips for row in (1, 2)] == [0, 1]
    assert "Id &lt;b&gt;, row 2 of 2" in found.explain("<b>", 2)._repr_html_()
    with pytest.raises(oneout.InputError, match="kept no models"):
        found.score([[0]])


def test_a_network_from_a_function_scores_in_another_process(tmp_path):
    def network(features, classes):
        from torch import nn

        return nn.Sequential(nn.Linear(features, 4), nn.Tanh(), nn.Linear(4, classes))

    data = arrays()
    found = oneout.audit(network, *data, 2, settings={"trainer.max_epochs": 3}, **PLAIN)
    np.save(tmp_path / "X.npy", data[2])
    found.save(tmp_path / "out")
    script = (
        "import numpy, oneout; audit = oneout.load('out', trust_model=True); "
        "print(audit.score(numpy.load('X.npy'))['score'].tolist())"
    )
    scores = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
    assert scores == pytest.approx(list(found.people["score"][60:]), abs=2e-6)
    with pytest.raises(oneout.InputError, match="trust_model"):
        oneout.load_models(tmp_path / "out")


CACHED = """
import sys, oneout
from pathlib import Path
from sklearn.datasets import make_classification
from mine import Tree

X, y = make_classification(90, 4, flip_y=0.3, random_state=0)
keys = dict(controls=False, reference=False, workers=1, cache="cache")
found = oneout.audit(Tree(), X[:60], y[:60], X[60:], y[60:], int(sys.argv[1]), **keys)
found.save("out")
print(len(list(Path("cache").rglob("*.member"))), {"hydra", "mlflow"} & set(sys.modules))
"""
TREE = "from sklearn.tree import DecisionTreeClassifier\nclass Tree(DecisionTreeClassifier): pass\n"


def test_a_cache_grows_notices_a_change_of_code_and_loads_neither_hydra_nor_mlflow(tmp_path):
    def members(removals):
        done = subprocess.check_output([sys.executable, "-c", CACHED, str(removals)], cwd=tmp_path)
        return done.decode().strip()

    (tmp_path / "mine.py").write_text(TREE)
    assert [members(2), members(4)] == ["3 set()", "5 set()"]
    (tmp_path / "mine.py").write_text(TREE + "CHANGED = True\n")
    assert members(2) == "8 set()"


def test_a_search_for_stability_gives_audits_that_score_and_a_folder(tmp_path, command):
    X, y = make_classification(500, 5, flip_y=0.15, random_state=0)
    loose = {
        f"tolerance.{key}": 0.2 for key in ("accuracy", "balanced_accuracy", "favourable_rate")
    }
    keys = {
        "folds": 2,
        "dev_removals": 8,
        "grid.n_parts": [5],
        "grid.voting": ["hard"],
        "tolerance.auc": 0.2,
        **loose,
    }
    tree = DecisionTreeClassifier(random_state=0)
    found = oneout.search(
        tree,
        X[:400],
        y[:400],
        X[400:],
        y[400:],
        removals=5,
        remedies=["annealed", "partitioned"],
        settings=keys,
    )
    assert list(found.candidates["name"]) == ["typical", "remedy=partitioned remedy.n_parts=5"]
    assert all("no gradients" in reason for reason in found.selection["refused"].values())
    for audit, model in (
        (found.typical, tree),
        (found.selected, oneout.PartitionedClassifier(tree, 5)),
    ):
        expected = model.fit(X[:400], y[:400]).predict(X[400:])
        assert list(audit.score(X[400:])["decision"]) == list(map(str, expected))
    assert not Path(".oneout").exists()
    assert oneout.load(found.save("search")).summary == found.selected.summary
    assert command("report", "search", "--out", "export")[0] == 0


def test_a_search_for_fairness_audits_the_candidate_that_it_chose():
    frame = loans(700, seed=1).astype({"income": float})
    X, y, sex = frame[["income"]].to_numpy(), frame["repaid"], frame["sex"]
    grid = {"hidden": [[4]], "batch_size": [64], "activation": ["relu"], "dropout": [0.5]}
    keys = {f"grid.{key}": values for key, values in grid.items()}
    found = oneout.search(
        *("network", X[:500], y[:500], X[500:], y[500:], "fairness"),
        groups=(sex[:500], sex[500:]),
        removals=2,
        settings=keys | {"fairness.weights": [0.1], "dev_share": 0.3},
    )
    summary = found.typical.summary
    assert summary["accuracy"]["test"] == found.selection["typical"]["test"]["accuracy"]
    assert (summary["test_rows"], summary["train_rows"] + found.selection["rows"]["dev"]) == (
        200,
        500,
    )
    assert list(found.typical.score(X[500:])["decision"]) == list(
        found.typical.people["decision"][-200:]
    )


@pytest.mark.parametrize("name", ["estimator", "network", "vote", "search"])
@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_a_folder_of_format_1_loads_and_saves_whole(name, tmp_path):
    stored = oneout.load(ROOT / "tests/formats/1" / name, trust_model=True)
    people = pd.read_csv(ROOT / "tests/formats/1/loans.csv", dtype=str)
    copy = oneout.load(stored.save(tmp_path / "copy"), trust_model=True)
    assert (stored.spec, copy.summary) == (None, stored.summary)
    assert json.loads(copy.command)["file"] == "loans.csv"
    pd.testing.assert_frame_equal(copy.score(people), stored.score(people))


@pytest.mark.parametrize("levels", [[0.5, 2.5], list(pd.interval_range(0, 2))])
def test_a_category_keeps_the_code_that_it_had_in_training(levels):
    X, y = pd.DataFrame({("band", 1): pd.Categorical(levels * 10)}), np.arange(20) % 2
    keys = {"dataset.natural_repeats": True}
    found = oneout.audit(ByCodes(), X[:14], y[:14], X[14:], y[14:], 1, settings=keys, **PLAIN)
    assert list(found.score(X[1:2])["decision"]) == ["1"]
    alone = pd.DataFrame({("band", 1): pd.Categorical(levels[1:])})
    if isinstance(levels[0], float):
        assert list(found.score(alone)["decision"]) == ["1"]
    else:
        with pytest.raises(oneout.InputError, match="needs the categories"):
            found.score(alone)


CUT_OFF = """
from sklearn.linear_model import LogisticRegression
import lenders_limits

class Lender(LogisticRegression):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > lenders_limits.CUT_OFF).astype(int)
"""


def test_an_audit_scores_with_the_code_that_it_audited_and_outlives_its_cache(
    tmp_path, monkeypatch
):
    (tmp_path / "lenders_model.py").write_text(CUT_OFF)
    (tmp_path / "lenders_limits.py").write_text("CUT_OFF = 0.5")
    monkeypatch.syspath_prepend(tmp_path)
    import lenders_limits
    from lenders_model import Lender

    data = arrays()
    found = oneout.audit(Lender(), *data, 2, cache=tmp_path / "cache", **PLAIN)
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "lenders_limits.py").write_text("CUT_OFF = 0.99")
    monkeypatch.setattr(lenders_limits, "CUT_OFF", 0.99)
    loaded = oneout.load(pickle.loads(pickle.dumps(found)).save(tmp_path / "out"), trust_model=True)
    loaded.save(tmp_path / "out")
    for audit in (found, loaded):
        assert list(audit.score(data[2])["decision"]) == list(found.people["decision"][60:])
        assert audit.explain(70).decision == found.people["decision"][70]


NETWORK = """
from torch import nn
RATE = 0.1
def make(features, classes):
    return nn.Sequential(nn.Linear(features, 8), nn.Dropout(RATE), nn.Linear(8, classes))
"""


@pytest.mark.parametrize("kind", ["estimator", "network"])
def test_a_module_that_differs_from_its_file_is_refused(kind, tmp_path, monkeypatch):
    (tmp_path / "changed_model.py").write_text(CUT_OFF.replace("lenders_", "changed_"))
    (tmp_path / "changed_limits.py").write_text("CUT_OFF = 0.5")
    (tmp_path / "changed_network.py").write_text(NETWORK)
    monkeypatch.syspath_prepend(tmp_path)
    if kind == "network":
        model, keys = importlib.import_module("changed_network").make, {"trainer.max_epochs": 1}
        assert oneout.audit(model, *arrays(), 1, settings=keys, **PLAIN).summary["code"]
        monkeypatch.setattr("changed_network.RATE", 0.5)
    else:
        model, keys = importlib.import_module("changed_model").Lender(), {}
        monkeypatch.setattr("changed_limits.CUT_OFF", 0.8)
    with pytest.raises(oneout.InputError, match="other scores in this process"):
        oneout.audit(model, *arrays(), 1, settings=keys, **PLAIN)


def test_an_index_of_names_that_repeats_is_not_dropped_in_silence():
    X, y = typed_loans(40)
    X = X.rename(index={"001": "000"})
    with pytest.raises(oneout.InputError, match="has '000' more than once"):
        oneout.audit(LIGHTGBM, X[:30], list(y[:30]), X[30:], list(y[30:]))


def test_the_training_rows_keep_the_codes_of_their_categories():
    train = pd.DataFrame({"band": pd.Categorical(["low", "high"] * 7, ["low", "high"], True)})
    test = pd.DataFrame({"band": pd.Categorical(["low", "high", "any"], ordered=True)})
    joined = dataset_of((train, test), ([0, 1] * 7, [0, 1, 0]), None, None, None, 0)[0].features
    assert list(joined["band"].cat.codes) == [0, 1] * 8 + [2]
    assert joined["band"].cat.ordered


def test_a_files_gaps_and_ids_become_what_they_were_in_python(command):
    X, y = typed_loans(100)
    X = pd.DataFrame({"job": X["job"].astype(object).where(y == "no", None)})
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier())
    keys = {"dataset.natural_repeats": True}
    found = oneout.audit(model, X[:60], y[:60], X[60:], y[60:], 1, settings=keys, **PLAIN)
    X.to_csv("new.csv")
    assert command("score", found.save("out"), "new.csv", "--out", "d.csv", "--trust-model")[0] == 0
    scored = pd.read_csv("d.csv", dtype=str).set_index("id")
    assert scored["decision"].to_dict() == y.to_dict()


def test_rows_that_change_in_place_are_scored_anew():
    X, y, X_test, y_test = arrays()
    people, settings = sparse.csr_matrix(X_test), {"trainer.max_epochs": 2}
    audit = oneout.audit(
        "network", sparse.csr_matrix(X), y, people.copy(), y_test, 1, settings=settings, **PLAIN
    )
    before = audit.score(people)
    people.data *= -1
    pd.testing.assert_frame_equal(audit.score(people), audit.score(people.copy()))
    assert not audit.score(people).equals(before)


def test_a_model_with_a_generator_of_its_own_scores_the_same_each_time():
    class Drawing(KNeighborsClassifier):
        def fit(self, X, y):
            self.random_ = np.random.default_rng(0)
            return super().fit(X, y)

        def predict(self, X):
            return self.classes_[self.random_.integers(2, size=len(X))]

    audit = oneout.audit(Drawing(), *arrays(), 2, **PLAIN)
    pd.testing.assert_frame_equal(audit.score(arrays()[2]), audit.score(arrays()[2]))
