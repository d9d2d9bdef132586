"""What is retrained is the user's model, with nothing left over from the removed row."""

import pickle
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from xgboost import XGBClassifier

import oneout

from odd_models import FixedRule, Loaded, LoadedStep, Noisy, OwnSeed, Secretive, tree
from support import loans

pytestmark = pytest.mark.filterwarnings("ignore:.*takes no seed")
X, y = make_classification(400, 5, n_redundant=0, flip_y=0.3, random_state=0)
SPLIT = (X[:250], y[:250], X[250:], y[250:])
ALONE = {"controls": False, "reference": False, "workers": 1}
TREE, SCALER = tree().fit(X, y), StandardScaler().fit(X)
FLAGS = ("loans.csv", "--target", "repaid", "--id", "applicant", "--out", "out", "workers=1")


def on_top(step):
    return make_pipeline(step, LogisticRegression())


def closure(model):
    return FunctionTransformer(lambda rows: model.predict_proba(rows))


FROZEN = {
    "threshold": FixedThresholdClassifier(FrozenEstimator(TREE)),
    "calibrated": CalibratedClassifierCV(FrozenEstimator(make_pipeline(SCALER, TREE))),
    "scaler": on_top(FrozenEstimator(SCALER)),
    "stacked": StackingClassifier([("old", FrozenEstimator(TREE)), ("new", tree())]),
    "method": on_top(FunctionTransformer(SCALER.transform)),
    "closure": on_top(closure(TREE)),
    "global": on_top(FunctionTransformer(lambda rows: SCALER.transform(rows))),
}


@pytest.mark.parametrize("wrap", [oneout.PartitionedClassifier, oneout.SelectiveClassifier])
@pytest.mark.parametrize("model", FROZEN.values(), ids=FROZEN)
def test_the_two_classifiers_refuse_a_frozen_step_wherever_it_sits(wrap, model):
    with pytest.raises(oneout.InputError, match=r"fitted already.*frozen_unseen=True"):
        wrap(model).fit(X, y)


@pytest.mark.parametrize(
    ("name", "keys"),
    [("threshold", {}), ("calibrated", {"remedy": "partitioned"}), ("closure", {})],
)
def test_an_audit_refuses_a_frozen_step(name, keys):
    with pytest.raises(oneout.InputError, match=r"fitted already.*frozen_unseen=true"):
        oneout.audit(FROZEN[name], *SPLIT, 3, **ALONE, **keys)


def test_a_model_that_ignores_its_rows_is_refused_whatever_the_user_states(tmp_path):
    joblib.dump(TREE, file := str(tmp_path / "tree.pkl"))
    for model in (FixedRule(), Loaded(file), FROZEN["threshold"], Noisy(learns=False)):
        with pytest.raises(oneout.InputError, match="does not learn from its training rows"):
            oneout.audit(model, *SPLIT, 3, frozen_unseen=True, **ALONE)
        with pytest.raises(oneout.InputError, match="does not learn from its training rows"):
            oneout.PartitionedClassifier(model, frozen_unseen=True).fit(X, y)


@pytest.mark.parametrize(("step", "is_last"), [(TREE, True), (TREE, False), (SCALER, False)])
def test_a_model_that_a_fit_loads_counts_as_frozen(tmp_path, step, is_last):
    joblib.dump(step, file := str(tmp_path / "step.pkl"))
    model = Loaded(file, calibrates=True) if is_last else on_top(LoadedStep(file))
    with pytest.raises(oneout.InputError, match=f"no removal refits: {type(step).__name__}"):
        oneout.audit(model, *SPLIT, 3, **ALONE)
    with pytest.raises(oneout.InputError, match=f"no removal refits: {type(step).__name__}"):
        oneout.PartitionedClassifier(model).fit(X, y)


@pytest.mark.parametrize(
    "step", [lambda rows: rankdata(rows, axis=0), lambda rows: rows - rows.mean(0)]
)
def test_a_model_whose_scores_depend_on_the_company_is_refused(step):
    with pytest.raises(oneout.InputError, match="depends on who else is scored"):
        oneout.audit(on_top(FunctionTransformer(step)), *SPLIT, 3, **ALONE)


PRETRAINED = """
import torch
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def estimator():
    return make_pipeline(FrozenEstimator(StandardScaler().fit([[0], [5000]])), LogisticRegression())

def network(features, classes):
    first = torch.nn.Linear(features, 4)
    first.weight.data = torch.arange(4.0 * features).view(4, features) / 50
    return torch.nn.Sequential(first, torch.nn.ReLU(), torch.nn.Linear(4, classes))
"""


def test_every_output_repeats_the_word_that_a_frozen_step_never_saw_the_rows(command):
    loans(60).to_csv("loans.csv", index=False)
    Path("old.py").write_text(PRETRAINED)
    flags = (*FLAGS, "--feature", "income", "reference=false", "frozen_unseen=true")
    status, out, _ = command("audit", *flags, "--model", "old:estimator", "--max-luf", "1")
    scored = command("score", "out", "loans.csv", "--out", "new.csv", "--trust-model")[1]
    assert status == 0
    assert "never saw" in out.splitlines()[-1]
    pages = (Path(file).read_text() for file in ("out/report.html", "new.csv"))
    assert all(
        "never saw" in text for text in (scored, command("explain", "out", "007")[1], *pages)
    )
    status, _, err = command("audit", *FLAGS, "--network", "old:network")
    assert (status, "no removal refits: the layer 0." in err) == (2, True)


WEIGHTS = np.where(y[:250] == 1, 6.0, 1.0)
BOOSTED = LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1)


@pytest.mark.parametrize(
    "fitted",
    [
        clone(BOOSTED).fit(X[:250], y[:250], sample_weight=WEIGHTS),
        make_pipeline(StandardScaler(), RandomForestClassifier(30, random_state=0)).fit(X, y),
        RandomForestClassifier(9, random_state=1).fit(X[:240], y[:240]),
        Secretive().fit(X[:250], y[:250], WEIGHTS),
    ],
    ids=["weights", "other rows", "its seed is set", "no sign of its fit"],
)
def test_a_fitted_model_unlike_its_refit_leads_the_headline_and_leaves_a_gate_undecided(fitted):
    result = oneout.audit(fitted, *SPLIT, 3, max_luf=1, **ALONE)
    differ = np.sum(fitted.predict(X[250:]) != result.people["decision"][250:].astype(int))
    assert repr(result).startswith("<Audit: This audit is not of the fitted model")
    assert f"differently for {differ} of 150 new people" in repr(result)
    assert result.summary["gate"] == {"max_luf": 1, "passed": False, "undecided": True}


@pytest.mark.parametrize(
    "model", [BOOSTED, clone(BOOSTED).set_params(colsample_bytree=0.5), RandomForestClassifier(30)]
)
def test_a_fitted_model_that_differs_by_a_seed_at_most_is_the_audited_one(model):
    np.random.seed(1)
    result = oneout.audit(clone(model).fit(X[:250], y[:250]), *SPLIT, 3, max_luf=1, **ALONE)
    assert (result.summary["fitted"]["agrees"], result.summary["gate"]["passed"]) == (True, True)


NAMING_LABELS = {
    "class_weight": (LogisticRegression(class_weight={1: 10}), [1, 2]),
    "pos_label": (
        FixedThresholdClassifier(LogisticRegression(), threshold=0.1, pos_label=1),
        [1, 2],
    ),
    "words": (make_pipeline(LogisticRegression(class_weight={"bad": 10})), ["bad", "good"]),
}


@pytest.mark.parametrize("wrap", [oneout.PartitionedClassifier, oneout.SelectiveClassifier])
@pytest.mark.parametrize(("model", "labels"), NAMING_LABELS.values(), ids=NAMING_LABELS)
def test_a_wrapped_model_gets_the_users_own_labels(wrap, model, labels):
    own = np.array(labels)[y]
    plain, wrapped = (np.mean(m.fit(X, own).predict(X) == labels[0]) for m in (model, wrap(model)))
    assert min(plain, wrapped) > 0.85


def test_a_weight_stays_with_its_class_in_a_part_that_lacks_one():
    labels = np.where(np.arange(400) < 3, 1, 2 * y)
    heavy, plain = (
        oneout.PartitionedClassifier(LogisticRegression(class_weight=weights)).fit(X, labels)
        for weights in ({1: 1000}, None)
    )
    pairs = zip(heavy.estimators_, plain.estimators_, strict=True)
    lacking = [(a.coef_, b.coef_) for a, b in pairs if len(a.classes_) == 2]
    assert len(lacking) >= 8
    assert all(np.array_equal(*pair) for pair in lacking)
    words = np.array(["no", "yes"])[y]
    boosted = oneout.PartitionedClassifier(XGBClassifier(n_estimators=3), 3).fit(X, words)
    assert np.mean(pickle.loads(pickle.dumps(boosted)).predict(X) == words) > 0.7


def test_a_factory_that_names_a_files_labels_gets_those_or_is_refused(command):
    loans().replace({"repaid": {"no": "1", "yes": "2"}}).to_csv("loans.csv", index=False)
    source = "from sklearn.linear_model import LogisticRegression as L\n"
    source += "def both(): return L(class_weight={1: 50, 2: 1})\n"
    Path("mine.py").write_text(source + "def one(): return L(class_weight={1: 50})")
    flags = (*FLAGS, "--removals", "2", "reference=false", "--model")
    status, _, err = command("audit", *flags, "mine:one")
    assert (status, "could be the class 1 or 2" in err) == (2, True)
    assert (loans()["repaid"] == "no").mean() < 0.45
    assert command("audit", *flags, "mine:both")[0] == 0
    assert (pd.read_csv("out/people.csv")["decision"] == 1).mean() > 0.6


@pytest.mark.parametrize("source", ["numpy", "random"])
def test_a_model_whose_scoring_draws_gives_one_result_whatever_the_stack(source):
    first, second = (
        oneout.audit(Noisy(source), *SPLIT, 6, stack_size=size, **ALONE).people for size in (1, 7)
    )
    pd.testing.assert_frame_equal(first, second)
    assert first["largest_change"].max() < 0.05


@pytest.mark.parametrize(
    "model",
    [
        CatBoostClassifier(iterations=10, verbose=0),
        make_pipeline(StandardScaler(), CatBoostClassifier(iterations=10, verbose=0)),
        OwnSeed(),
        StackingClassifier(
            [("tree", LogisticRegression())], cv=KFold(2, shuffle=True, random_state=0)
        ),
    ],
    ids=["catboost", "in a pipeline", "another name", "folds"],
)
def test_the_seed_control_reaches_every_seed(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    summary = oneout.audit(model, *SPLIT, 5, controls=True, reference=False, workers=1).summary
    assert summary["controls"]["seed"]["all"] > 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("is_frame", [False, True])
def test_a_step_that_changes_its_input_in_place_changes_no_other_member(is_frame):
    def model(copy):
        return make_pipeline(StandardScaler(copy=copy), KNeighborsClassifier(3))

    random = np.random.default_rng(0)
    X = random.normal(50, [1, 9], size=(160, 2))
    y, X = X[:, 0] + random.normal(size=160) > 50, pd.DataFrame(X) if is_frame else X
    new, before = X[60:].copy(), X[60:].copy()
    found, votes = [], []
    for copy in (True, False):
        audit = oneout.audit(model(copy), X[:60], y[:60], new, y[60:], "all", reference=False)
        found.append([audit.people["flips"][60:].tolist(), audit.score(new)["flips"].tolist()])
        votes.append(oneout.PartitionedClassifier(model(copy), 3).fit(X[:60], y[:60]).votes(new))
    assert found[1] == found[0] == [found[0][0]] * 2 and any(found[0][0])
    assert np.array_equal(*votes) and np.array_equal(new, before)
