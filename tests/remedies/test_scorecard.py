"""The scorecard, and its proof against a refit for every removal."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import oneout
from oneout.data.edges import edges_of
from oneout.learners.scorecard import scorecard
from oneout.shortcut.edges import edges_without
from oneout.shortcut.removed import EachPerson

from linear_cases import table

PLAIN = {"controls": False, "reference": False, "workers": 1}


@pytest.mark.parametrize("seed", range(12))
def test_each_removal_has_the_edges_of_its_own_table(seed):
    random, rows = np.random.default_rng(seed), [65, 393, 569][seed % 3]
    values = (random.normal(size=rows) * 10.0 ** random.integers(-3, 7)).round(
        random.integers(0, 5)
    )
    values[random.random(rows) < [0, 0.5, 0.995, 0.1][seed % 4]] = [0, np.nan][seed % 2]
    owner = np.unique(
        random.integers(rows, size=rows) if seed > 5 else range(rows), return_inverse=True
    )[1]
    lists, which = edges_without(values, EachPerson(owner))
    assert [lists[n] for n in which] == [
        edges_of(values[owner != p]) for p in range(owner.max() + 1)
    ]


@pytest.mark.parametrize("seed", range(6))
def test_the_proof_flips_whom_a_refit_loop_flips_where_edges_move(seed, tallying, tmp_path):
    if seed % 2:
        tallying()
    random, rows = np.random.default_rng(seed), 100
    X, y = table(random, rows + 300)
    X = X.assign(
        since=pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=len(X)), "D")
    )
    ids = np.arange(rows) // (1 + (seed == 3))
    weights = random.exponential(size=rows) if seed == 2 else None
    rule = [
        {},
        {"threshold": 0.6},
        {"bands": [0.4, 0.6]},
        {},
        {"within": 1.0},
        {"favourable": "no"},
    ][seed]
    y = X["income"].to_numpy() + 5 * (y == "yes") if "within" in rule else y
    model = scorecard(is_amount=True) if "within" in rule else oneout.ScorecardClassifier()

    def without(person):
        kept = np.flatnonzero(ids != person)
        more = {} if weights is None else {"sample_weight": weights[kept]}
        return clone(model).fit(X.iloc[kept], y[kept], **more)

    def outputs(fitted):
        if "within" in rule:
            return fitted.predict(X[rows:])
        cuts = rule.get("bands", [rule.get("threshold", 0.5)])
        return np.digitize(
            fitted.predict_proba(X[rows:])[:, 1].astype(np.float32), np.float32(cuts)
        )

    first, *refits = map(without, [None, *np.unique(ids)])
    encodings = [str(getattr(each, "model_", each)[0].columns_) for each in refits]
    assert len(set(encodings)) > 1
    moves = np.abs(np.array(list(map(outputs, refits))) - outputs(first))
    flips = (moves > rule.get("within", 0)).sum(axis=0)
    given = ["scorecard", model, "forest"][seed % 3] if "within" not in rule else "scorecard"
    more = {"ids": (ids, range(1000, 1300)), "sample_weight": weights, **rule, **PLAIN}
    remedy = "scorecard" if given == "forest" else None
    audit = oneout.audit(given, X[:rows], y[:rows], X[rows:], y[rows:], remedy=remedy, **more)
    audit = oneout.load(audit.save(tmp_path / "audit"))
    assert audit.summary["shortcut"]["refitted"] < len(refits) and flips.any()
    for found in (audit.people[rows:], audit.score(X[rows:])):
        assert found["flips"].tolist() == flips.tolist()
    alone = pd.concat(audit.score(X[row : row + 1]) for row in range(rows, rows + 40))
    assert alone["flips"].tolist() == flips[:40].tolist()
    assert alone["stable"].tolist() == (flips[:40] == 0).tolist()

    points = audit.exhibits["points"]
    mean = (
        points["base"]
        + sum(r["points"] * r["rows"] for c in points["columns"].values() for r in c) / rows
    )
    expected = (
        first.predict(X[:rows])
        if "within" in rule
        else first.decision_function(X[:rows]) * 20 / np.log(2)
    )
    assert mean == pytest.approx(expected.mean() * (-1 if "favourable" in rule else 1))
    assert b"How does the scorecard decide?" in audit.report


def test_the_points_add_up_to_the_score():
    X = pd.DataFrame({"debt": [*range(0, 2000, 25), None], "job": [*"abc"] * 27})
    model = oneout.ScorecardClassifier().fit(X, (X["debt"] > 700) ^ (X["job"] == "c"))
    lines = {
        name: {r["values"]: r["points"] for r in rows}
        for name, rows in model.points_["columns"].items()
    }
    for person, debt, job in (
        ((1000, "a"), "over 500, up to 1,000", "a"),
        ((np.nan, "new"), "missing", "any other"),
    ):
        total = model.points_["base"] + lines["debt"][debt] + lines["job"][job]
        score = model.predict_proba(pd.DataFrame([person], columns=X.columns))[0, 1]
        assert expit(total * np.log(2) / 20) == pytest.approx(score)


def test_it_passes_the_checks_of_scikit_learn():
    expected = {"check_sample_weight_equivalence_on_dense_data": "The edges go by the rows."}
    results = check_estimator(
        oneout.ScorecardClassifier(), expected_failed_checks=expected, on_fail=None
    )
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


def test_an_array_of_a_mixed_table_gives_the_same_model():
    X, y = table(np.random.default_rng(0), 200)
    first, second = (
        oneout.ScorecardClassifier().fit(t, y).predict_proba(t) for t in (X, X.to_numpy())
    )
    assert np.allclose(first, second)
