"""Saved models and training functions, as their owners have them."""

import pickle
from pathlib import Path
from types import SimpleNamespace

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import sklearn
import skops.io
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import oneout

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(150, 2)).round(3), columns=["a", "b"])
y = pd.Series(np.where(X["a"] + random.normal(size=150) > 0, "good", "bad"))
DATA = X[:50], y[:50], X[50:], y[50:]
PLAIN = {"controls": False, "reference": False, "workers": 1}
AUDIT = ["audit", "past.csv", "--test", "new.csv", "--target", "y", "--removals", "3"]
AUDIT += ["controls=false", "reference=false", "workers=1", "--out", "out"]


@pytest.fixture
def files(command):
    for name, rows in (("past", slice(50)), ("new", slice(50, None))):
        X.assign(y=y)[rows].to_csv(f"{name}.csv", index=False)
    return command


def tree(rows=slice(50)):
    return DecisionTreeClassifier(max_depth=3, random_state=0).fit(X[rows], y[rows])


def functions():
    """They are local, so that they reach the workers by value."""

    def booster(X, y):
        settings = {"objective": "binary", "min_data_in_leaf": 3, "verbose": -1}
        return lightgbm.train(settings, lightgbm.Dataset(X, y == "bad"), 8)

    def labels_only(X, y, sample_weight):
        fitted = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y == "bad")
        return SimpleNamespace(predict=fitted.predict)

    def in_place(X, y):
        X["a"] *= 1.0
        return LogisticRegression().fit(X, y)

    return [
        (booster, lambda model: model.predict(X[50:]) > 0.5),
        (labels_only, lambda model: model.predict(X[50:])),
        (in_place, lambda model: model.predict(X[50:]) == "bad"),
    ]


@pytest.mark.parametrize(("function", "are_bad"), functions())
def test_a_training_function_flips_whom_its_own_loop_flips(function, are_bad, tmp_path):
    def trained(rows):
        more = [None] * (function.__name__ == "labels_only")
        return function(X[:50].drop(rows), y[:50].drop(rows), *more)

    baseline = are_bad(deployed := trained([]))
    flips = sum(are_bad(trained([row])) != baseline for row in range(50))
    audit = oneout.audit(None, *DATA, "all", fit=function, deployed=deployed, **PLAIN)
    assert (audit.people["decision"][50:] == "bad").tolist() == baseline.tolist()
    assert audit.people["flips"][50:].tolist() == flips.tolist() != [0] * 100
    assert audit.summary["fitted"]["agrees"] and audit.summary["fitted"]["differ"] == 0
    again = oneout.load(audit.save(tmp_path / "audit"), trust_model=True)
    assert again.score(X[50:])["flips"].tolist() == flips.tolist()


def test_a_function_that_ignores_its_rows_or_returns_nothing_is_refused():
    stored = pickle.dumps(DecisionTreeClassifier(max_depth=3).fit(X, y == "bad"))
    with pytest.raises(
        oneout.InputError, match=r"fitted already|does not learn from its training rows"
    ):
        oneout.audit(None, *DATA, fit=lambda X, y: pickle.loads(stored), **PLAIN)
    with pytest.raises(oneout.InputError, match="returned nothing"):
        oneout.audit(None, *DATA, fit=lambda X, y: None, **PLAIN)
    with pytest.raises(oneout.InputError, match="parameter sample_weight"):
        oneout.audit(None, *DATA, fit=lambda X, y: None, sample_weight=np.ones(50), **PLAIN)


def logged(model):
    import mlflow
    from mlflow.models import Model

    from oneout.tracking.backend import open_backend

    client = (backend := open_backend(Path.cwd())).client
    run = client.create_run(backend.experiment("theirs")).info.run_id
    mlflow.sklearn.save_model(model, "saved", mlflow_model=Model(), pip_requirements=[])
    client.log_artifacts(run, "saved", "model")
    return f"runs:/{run}/model"


SAVERS = {
    "joblib": lambda model: joblib.dump(model, "model.joblib", compress=3)[0],
    "pickle": lambda model: Path("model.pkl").write_bytes(pickle.dumps(model)) and "model.pkl",
    "skops": lambda model: skops.io.dump(model, "model.skops") or "model.skops",
    "mlflow": logged,
    "folder": lambda model: logged(model) and "saved",
}


@pytest.mark.parametrize("kind", SAVERS)
def test_a_saved_model_is_refitted_and_held_against_the_baseline(files, kind):
    model = LogisticRegression().fit(X[:50], y[:50])
    status, out, err = files(*AUDIT, "--model", SAVERS[kind](model))
    assert (status, err) == (0, "") and "decides differently for 0 of 100" in out
    assert files("replay", "out", "1", "--without", "0")[0] == 2
    assert files("replay", "out", "1", "--without", "0", "--trust-model")[0] == 0


def test_another_deployed_model_leads_the_headline_and_holds_the_gate(files):
    Path("own_training.py").write_text(
        "from sklearn.tree import DecisionTreeClassifier as Tree\n"
        "def train(X, y): return Tree(max_depth=3, random_state=0).fit(X, y)"
    )
    flags = ["--fit", "own_training:train", "--deployed", "model.joblib", "--max-flip-rate", "0.9"]
    for rows, status in ((slice(50), 0), (slice(30), 4)):
        joblib.dump(tree(rows), "model.joblib")
        found, out, _ = files(*AUDIT, *flags)
        assert (found, "This audit is not of the fitted model" in out) == (status, bool(status))


def test_a_file_that_will_not_serve_says_why(files):
    version = sklearn.__version__.encode()
    Path("old.pkl").write_bytes(pickle.dumps(tree()).replace(version, b"0" + version[1:]))
    Path("absent.pkl").write_bytes(b"cno_such_library\nModel\n.")
    joblib.dump({"weights": [1]}, "plain.joblib")
    causes = {"old.pkl": "saved with scikit-learn 0.", "absent.pkl": "no_such_library"}
    for name, cause in (causes | {"plain.joblib": "--fit", "none.pkl": "or a saved model"}).items():
        status, _, err = files(*AUDIT, "--model", name)
        assert status == 2 and cause in err


def codings():
    def wrapped(say):
        def train(X, y):
            inner = LogisticRegression().fit(X, y == "bad")
            return SimpleNamespace(
                predict_proba=inner.predict_proba, predict=lambda X: say(inner.predict(X))
            )

        return train

    yield wrapped(lambda is_bad: np.where(is_bad, "bad", "good"))
    yield wrapped(lambda is_bad: 1 - is_bad)
    yield wrapped(lambda is_bad: np.where(is_bad, "decline", "approve"))


@pytest.mark.parametrize("function", codings(), ids=["words", "approves", "renamed"])
def test_scores_and_labels_are_matched_each_by_themselves(function):
    plain = LogisticRegression().fit(*DATA[:2])
    people = oneout.audit(None, *DATA, 1, fit=function, **PLAIN).people[50:]
    assert people["decision"].tolist() == plain.predict(X[50:]).tolist()
    assert np.allclose(people["score"], plain.predict_proba(X[50:]).max(axis=1), atol=1e-4)


def test_three_classes_may_be_numbered_in_any_order():
    def train(X, y):
        return LogisticRegression().fit(X, y.map({"low": 0, "mid": 1, "high": 2}))

    grade = pd.qcut(X["a"], 3, ["low", "mid", "high"]).astype(str)
    people = oneout.audit(
        None, X[:50], grade[:50], X[50:], grade[50:], 1, fit=train, **PLAIN
    ).people
    assert (
        people["decision"].tolist()
        == LogisticRegression().fit(X[:50], grade[:50]).predict(X).tolist()
    )


def test_a_function_that_builds_on_an_earlier_model_is_refused(tmp_path):
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.frozen import FrozenEstimator
    from xgboost import XGBClassifier

    saved, boosted = str(tmp_path / "old.pickle"), str(tmp_path / "old.json")
    Path(saved).write_bytes(pickle.dumps(LogisticRegression().fit(*DATA[:2])))
    XGBClassifier(n_estimators=9).fit(X[:50], y[:50] == "bad").save_model(boosted)
    X.assign(y=y).to_csv(rows := str(tmp_path / "rows.csv"), index=False)

    def recalibrated(X, y):
        return CalibratedClassifierCV(FrozenEstimator(joblib.load(saved)), cv=2).fit(X, y)

    def topped_up(X, y):
        top_up = XGBClassifier(n_estimators=2, learning_rate=0.01, n_jobs=1)
        return top_up.fit(X, y == "bad", xgb_model=boosted)

    def with_more_rows(X, y):
        more = pd.read_csv(rows)[:20]
        return LogisticRegression().fit(pd.concat([X, more[["a", "b"]]]), pd.concat([y, more["y"]]))

    causes = {
        recalibrated: "FrozenEstimator",
        topped_up: "an earlier model",
        with_more_rows: "rows.csv",
    }
    for function, cause in causes.items():
        with pytest.raises(oneout.InputError, match=cause):
            oneout.audit(None, *DATA, 1, fit=function, **PLAIN)


def test_no_open_seed_explains_a_model_of_another_kind():
    from sklearn.ensemble import RandomForestClassifier

    def train(X, y):
        return RandomForestClassifier(3, min_samples_leaf=5).fit(X, y)

    other = LogisticRegression().fit(*DATA[:2])
    audit = oneout.audit(None, *DATA, 1, fit=train, deployed=other, **PLAIN)
    assert not audit.summary["fitted"]["agrees"]


def test_a_saved_model_may_have_one_for_bad_and_replay_notices_another_version(files):
    for strength in (1, 2):
        model = LogisticRegression(C=strength, solver="newton-cholesky", tol=1e-12)
        joblib.dump(model.fit(X[:50], (y[:50] == "bad").astype(int)), "model.joblib")
        if strength == 1:
            assert files(*AUDIT, "--model", "model.joblib", "--removals", "all")[0] == 0
            audit = oneout.load("out")
            assert (
                audit.summary["fitted"]["differ"] == 0 and audit.summary["accuracy"]["test"] > 0.6
            )
            assert audit.score(X[50:])["flips"].tolist() == audit.people["flips"][50:].tolist()
    status, _, error = files("replay", "out", "1", "--without", "0", "--trust-model")
    assert status and "SHA-256" in error


def test_a_function_that_keeps_what_it_learned_on_disk_is_refused_at_once(tmp_path):
    def train(X, y):
        if not (path := tmp_path / "rates").exists():
            path.write_text(str(y.tolist() * 9))
        path.read_text()
        return LogisticRegression().fit(X, y)

    with pytest.raises(oneout.InputError, match="the file rates"):
        oneout.audit(None, *DATA, 1, fit=train, **PLAIN)


def test_labels_may_be_numbered_in_the_order_that_they_come():
    def train(X, y):
        return LogisticRegression().fit(X, pd.factorize(y)[0])

    labels = y.mask(y.index == 0, "good").mask(y.index == 1, "bad")
    data = X[:50], labels[:50], X[50:], labels[50:]
    found, plain = (
        oneout.audit(None, *data, "all", fit=train, **PLAIN),
        oneout.audit(LogisticRegression(), *data, "all", **PLAIN),
    )
    assert found.people["flips"].equals(plain.people["flips"])
