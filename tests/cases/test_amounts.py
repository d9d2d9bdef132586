"""Amounts, against a plain refit loop."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import mean_absolute_error, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

import oneout

from linear_cases import ENCODINGS, by_kind, fill, one_hot, table

PLAIN = {"controls": False, "reference": False, "workers": 1}
BOOSTED = LGBMRegressor(n_estimators=25, min_child_samples=4, verbose=-1)
NUMBERS = ["income", "debt", "children"]


def limits(seed=0, rows=100):
    random = np.random.default_rng(seed)
    X = table(random, rows)[0]
    y = 900 * X["income"] - 700 * X["debt"].fillna(1).clip(upper=5) + 4000 * (X["job"] == "a")
    return X, (y + 3000 * random.normal(size=rows)).round(2), random


def by_loop(model, X, y, ids, weights):
    def without(person):
        kept = np.flatnonzero(ids != person)
        last = f"{model.steps[-1][0]}__" if hasattr(model, "steps") else ""
        more = {} if weights is None else {f"{last}sample_weight": weights[kept]}
        return clone(model).fit(X.iloc[kept], y.iloc[kept], **more).predict(X[len(ids) :])

    return without(None), np.array([without(person) for person in np.unique(ids)])


def check(audit, X_test, baseline, others, margins):
    flips = (np.abs(others - baseline) > margins).sum(axis=0)
    assert flips.any()
    for found in (audit.people.query("split == 'test'"), audit.score(X_test)):
        assert found["flips"].tolist() == flips.tolist()
        assert np.allclose(found["decision"], baseline) and np.allclose(found["margin"], margins)
        assert (found["score_low"] <= others.min(axis=0) + 1e-3).all()
        assert (found["score_high"] >= others.max(axis=0) - 1e-3).all()
    for key, sign in (("to_lower", -1), ("to_higher", 1)):
        assert audit.summary[key]["test"] == (sign * (others - baseline) > margins).any(0).sum()


@pytest.mark.parametrize("seed", range(16))
def test_the_shortcut_flips_whom_a_refit_loop_flips(seed, tallying, tmp_path):
    if seed % 3 == 1:
        tallying()
    X, y, random = limits(seed)
    y = y * [1, 1e-6, 1e4][seed % 3] + [0, 0, 0, 1e7][seed % 4] * (seed % 3 != 1)
    ids = np.arange(70) // [1, 3][seed % 2 and seed > 7]
    weights = random.exponential(size=70).round(1) if seed % 5 < 2 else None
    model = make_pipeline(*ENCODINGS[seed % len(ENCODINGS)](), Ridge([0.1, 1, 30][seed % 3]))
    model.set_params(**{key: False for key in model.get_params() if key.endswith("sparse_output")})
    built_in = seed % len(ENCODINGS) == 0
    model = model.set_params(ridge__alpha=1) if built_in else model
    baseline, others = by_loop(model, X, y, ids, weights)
    # One pair lies a hair inside or outside of the margin.
    moves = np.sort(np.abs(others - baseline).ravel())
    within = moves[-40] * (1 + (-1) ** seed * 1e-7)
    more = {"within": within, "sample_weight": weights, "ids": (ids, range(100, 130))}
    data = X[:70], y[:70], X[70:], y[70:]
    audit = oneout.audit("ridge" if built_in else model, *data, **more, **PLAIN)
    audit = oneout.load(audit.save(tmp_path / "audit"))
    # Where all values tie for the mode, nearly any removal may change it.
    assert audit.summary["shortcut"]["refitted"] < 12 or seed % len(ENCODINGS) == 4
    check(audit, X[70:], baseline, others, within)

    person = np.abs(others - baseline).max(axis=0).argmin()
    found = audit.explain(100 + person)
    together = np.isin(ids, list(map(int, found.flipping_set)))
    moved = by_loop(model, X, y, together.astype(int), weights)[1][1, person] - baseline[person]
    assert abs(moved) > within and 2 <= found.fewest_removals <= len(found.flipping_set)


@pytest.mark.parametrize("within", [None, "2%", 500])
@pytest.mark.parametrize("model", [LinearRegression(), BOOSTED], ids=["linear", "boosted"])
def test_each_margin_with_weights(model, within, tmp_path):
    X, y, random = limits()
    X, weights = X[NUMBERS].fillna(0), random.exponential(size=70)
    baseline, others = by_loop(model, X, y, np.arange(70), weights)
    data = X[:70], y[:70], X[70:], y[70:]
    audit = oneout.audit(model, *data, "all", within=within, sample_weight=weights, **PLAIN)
    audit = oneout.load(audit.save(tmp_path / "audit"), trust_model=True)
    assert ("shortcut" in audit.summary) == (model is not BOOSTED)
    margins = {None: y[:70].std(ddof=0) / 10, "2%": 0.02 * np.abs(baseline), 500: 500}[within]
    check(audit, X[70:], baseline, others, margins)
    assert audit.summary["rmse"]["test"] == pytest.approx(root_mean_squared_error(y[70:], baseline))
    assert audit.summary["mae"]["test"] == pytest.approx(mean_absolute_error(y[70:], baseline))
    assert (b"a tenth of the standard deviation" in audit.report) == (within is None)
    found = audit.explain(70)
    assert found.decision == pytest.approx(baseline[0]) and "its margin is" in repr(found)
    assert np.allclose(np.sort(found.removals["score"]), np.sort(others[:, 0]))
    assert (
        sum(len(each.get_segments()) for each in audit.figure("confidence").axes[0].collections[1:])
        == 30
    )

    outside = oneout.from_scores(
        baseline, others, labels=y[70:].to_numpy(), within=within or margins
    )
    assert outside.people["flips"].tolist() == audit.people["flips"][70:].tolist()
    assert b"RMSE" in outside.report


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (make_pipeline(by_kind([fill("mean")], [one_hot()]), Ridge()), "sparse_output=False"),
        (
            make_pipeline(
                by_kind([fill("mean")], [one_hot(sparse_output=False)]), Ridge(solver="lsqr")
            ),
            "cholesky",
        ),
        (
            make_pipeline(
                by_kind([fill("mean")], [one_hot(sparse_output=False)]), LinearRegression()
            ),
            "collinear",
        ),
    ],
)
def test_an_inexact_solver_is_refitted(model, reason):
    X, y, _ = limits()
    summary = oneout.audit(model, X[:30], y[:30], X[70:], y[70:], **PLAIN).summary
    assert "shortcut" not in summary and reason in summary["no_shortcut"]


def own_module():
    def build(features, outputs):
        return nn.Sequential(nn.Linear(features, 8), nn.Tanh(), nn.Linear(8, outputs))

    return build


@pytest.mark.parametrize(
    ("model", "is_weighted"), [("network", False), ("network", True), (own_module(), False)]
)
def test_a_network_learns_amounts_and_really_forgets_a_row(model, is_weighted):
    X, y, random = limits(rows=200)
    X = X[NUMBERS]
    weights = pd.Series(random.uniform(0.5, 2, 150)) if is_weighted else None
    more = {"amount": True, "settings": {"trainer.max_epochs": 30, "trainer.learning_rate": 0.01}}

    def audit(rows):
        kept = {"sample_weight": None if weights is None else weights[rows]}
        return oneout.audit(
            model, X.loc[rows], y[rows], X[150:], y[150:], 2, **more, **kept, **PLAIN
        )

    whole = audit(X.index[:150])
    assert whole.summary["rmse"]["test"] < 0.7 * y.std()
    rest = audit(X.index[:150].drop(int(whole.removals["id"][1])))
    # A user's layer with one output rounds by the row's place among those scored.
    slack = 0 if model == "network" else 1e-6
    assert np.allclose(
        list(whole.scores.dense())[1][150:], rest.scores.baseline.scores[149:], slack, 0
    )
    scored = whole.score(X[150:])
    assert scored["flips"].tolist() == whole.people["flips"][150:].tolist()
    assert np.allclose(scored["decision"], whole.people["decision"][150:])


def test_a_training_function_is_held_against_the_deployed_regressor():
    def train(X, y):
        return make_pipeline(StandardScaler(), clone(BOOSTED)).fit(X, y)

    X, y, _ = limits()
    X = X[NUMBERS]
    data, more = (X[:70], y[:70], X[70:], y[70:]), {"fit": train, "within": "5%", **PLAIN}
    for rows, agrees in ((70, True), (69, False)):
        deployed = clone(train(X, y)).fit(X[:rows], y[:rows])
        audit = oneout.audit(None, *data, 2, deployed=deployed, **more)
        assert audit.summary["fitted"]["agrees"] == agrees and b"amounts differ by" in audit.report


def test_a_file_with_groups_and_a_gate_replays_and_scores(command):
    X, y, random = limits(rows=160)
    X = X.assign(limit=y.map("${:,.2f}".format), sex=random.choice(["f", "m"], 160))
    X.loc[3, "limit"] = "n/a"
    X.to_csv("limits.csv", index=False)
    flags = [
        "--target",
        "limit",
        "--amount",
        "--within",
        "3%",
        "--group",
        "sex",
        "--model",
        "boosting",
    ]
    status, out, _ = command("audit", "limits.csv", *flags, "--max-luf", "0", "--out", "out")
    assert status == 3 and "Test RMSE is" in out and "A plain ridge model flips" in out
    audit = oneout.load("out")
    assert audit.people["label"].sum() == pytest.approx(y.drop(3).sum())
    assert len(audit.summary["groups"]) == 2
    person = audit.people.set_index("id")["flips"].idxmax()
    first = audit.explain(person).flipping["loo_index"].iloc[0]
    assert command("replay", "out", person, "--without", first)[0] == 0
    for _ in range(2):
        assert command("score", "out", "limits.csv", "--out", "new.csv", "--trust-model")[0] == 0
    assert pd.read_csv("new.csv")["flips"][int(person) - 1] >= audit.explain(person).flips
    assert command("report", "out", "--out", "exported")[0] == 0


def test_a_grade_is_taken_for_classes_and_the_run_names_the_flag(command):
    X, y, _ = limits(rows=200)
    X.assign(grade=pd.qcut(y, 17, labels=False)).to_csv("grades.csv", index=False)
    out = command(
        "audit", "grades.csv", "--target", "grade", "--model", "logistic", "--removals", "1"
    )[1]
    assert "The 17 numbers in grade are taken as classes. For a quantity, pass --amount." in out


def test_a_margin_that_covers_everyone_passes_no_gate():
    X, y, _ = limits()
    audit = oneout.audit("ridge", X[:70], y[:70], X[70:], y[70:], within=1e6, max_luf=0.1, **PLAIN)
    assert "one amount" in repr(audit) and not audit.summary["gate"]["passed"]
    narrow = oneout.audit("ridge", X[:70], y[:70], X[70:], y[70:], within=1, **PLAIN)
    assert not narrow.summary["nearly_constant"]


@pytest.mark.parametrize(
    ("model", "keywords", "cause"),
    [
        ("ridge", {"within": -1}, "0 or more"),
        ("ridge", {"within": "five"}, "such as 500 or 5%"),
        ("ridge", {"top": 5}, "Give one of them"),
        ("ridge", {"favourable": 1}, "an amount has none"),
        ("ridge", {"remedy": "partitioned"}, "prove nothing"),
        ("network", {"amount": True, "robustness": "pgd"}, "for classes"),
        (LogisticRegression(), {"amount": True}, "a classifier"),
        ("boosting", {}, "amount=True"),
    ],
)
def test_what_cannot_work_stops_before_training(model, keywords, cause):
    X, y, _ = limits(rows=400)
    with pytest.raises(oneout.InputError, match=cause):
        oneout.audit(model, X[:300], y[:300], X[300:], y[300:], **keywords, **PLAIN)
