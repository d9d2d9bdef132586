"""The partitioned classifier's proof by brute force, and the selective classifier's test."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from oneout import InputError, PartitionedClassifier, SelectiveClassifier
from oneout.measures.votes import certified_radius, is_referred

ESTIMATORS = [ExtraTreeClassifier(), make_pipeline(StandardScaler(), KNeighborsClassifier(1))]
PEOPLE = np.array(list(product(np.arange(0, 4, 0.4), repeat=2)))


def coarse_table(seed, classes, rows=24):
    """Few distinct values give duplicate rows and ties. Class 0 has a single row."""
    random = np.random.default_rng(seed)
    X = random.integers(4, size=(rows, 2)).astype(float)
    y = (
        1
        + np.where(random.random(rows) < 0.7, X[:, 0] // 2, random.integers(9, size=rows)).astype(
            int
        )
        % classes
    )
    y[:3] = [0, 1, 2]
    return X, y, random.integers(rows // 2, size=rows)


def flipped_without(model, X, y, ids, removals):
    baseline, flipped = model.predict(PEOPLE), np.zeros(len(PEOPLE), bool)
    for removed in removals:
        kept = ~np.isin(np.arange(len(y)) if ids is None else ids, removed)
        again = clone(model).fit(X[kept], y[kept], None if ids is None else ids[kept])
        flipped |= again.predict(PEOPLE) != baseline
    return flipped


def test_no_certified_person_flips_under_any_removal():
    seen = {"certified": 0, "flipped": 0}

    @settings(max_examples=20)
    @given(
        st.integers(0, 10**6),
        st.integers(2, 4),
        st.integers(2, 6),
        st.sampled_from(ESTIMATORS),
        st.booleans(),
    )
    def check(seed, classes, parts, estimator, has_ids):
        X, y, ids = coarse_table(seed, classes)
        ids = ids if has_ids else None
        model = PartitionedClassifier(estimator, parts).fit(X, y, ids)
        flipped = flipped_without(model, X, y, ids, set(ids) if has_ids else range(len(y)))
        certified = model.certified_radius(PEOPLE) >= 1
        assert not (flipped & certified).any()
        seen.update(
            certified=seen["certified"] + certified.sum(), flipped=seen["flipped"] + flipped.sum()
        )

    check()
    assert min(seen.values()) > 100


def test_a_radius_of_two_survives_every_pair_of_removals():
    X, y, _ = coarse_table(1, 2, rows=60)
    ids = np.arange(60) % 12
    model = PartitionedClassifier(ESTIMATORS[0], 7).fit(X, y, ids)
    flipped, radius = (
        flipped_without(model, X, y, ids, combinations(range(12), 2)),
        model.certified_radius(PEOPLE),
    )
    assert (radius[flipped].max(), radius.max() >= 2) == (1, True)


def test_the_radius_is_the_most_votes_that_can_move():
    for votes in map(np.array, product(range(5), repeat=3)):
        winner, (radius,) = votes.argmax(), certified_radius(votes[None])

        def survives(moved, votes=votes, winner=winner):
            return all(
                (votes + moved * (to - np.eye(3)[winner])).argmax() == winner for to in np.eye(3)
            )

        assert (survives(radius), survives(radius + 1)) == (True, False)


def test_the_order_and_the_index_of_the_rows_have_no_say():
    X, y, _ = coarse_table(0, 3, rows=60)
    frame, order = (
        pd.DataFrame({"x": X[:, 0], "job": [f"job {v}" for v in X[:, 1]]}),
        np.arange(60)[::-1],
    )
    model = PartitionedClassifier(make_pipeline(OneHotEncoder(), ExtraTreeClassifier()), 9)
    first = model.fit(frame, y).votes(frame)
    assert np.array_equal(
        model.fit(frame.iloc[order].astype({"x": int}), y[order]).votes(frame), first
    )


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.5])
def test_a_referral_is_scipys_binomial_test(alpha):
    votes = np.array([[b, a, b // 2] for a in range(1, 16) for b in range(a + 1)])
    expected = [binomtest(a, a + b).pvalue > alpha + 1e-12 for b, a, _ in votes]
    assert list(is_referred(votes, alpha)) == expected


def test_an_estimator_with_no_seed_refers_nobody_and_says_so():
    with pytest.warns(UserWarning, match="takes no seed"):
        model = SelectiveClassifier(KNeighborsClassifier()).fit(*coarse_table(0, 2)[:2])
    assert not model.referred(PEOPLE).any()


def test_a_seed_of_the_estimators_own_does_not_make_the_models_agree():
    X, y, _ = coarse_table(0, 2)
    model = SelectiveClassifier(ExtraTreeClassifier(random_state=1), 10).fit(X, y)
    referred = model.referred(PEOPLE)
    assert list(referred) == list(pd.isna(model.decide(PEOPLE)))
    assert 0 < referred.mean() < 1
    assert list(model.decide(PEOPLE)[~referred]) == list(model.predict(PEOPLE)[~referred])


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (SelectiveClassifier(ExtraTreeClassifier(), 5, 0.05), "at least 6"),
        (PartitionedClassifier(LogisticRegression(), 25), "the 24 people"),
    ],
)
def test_an_ensemble_that_cannot_work_is_refused(model, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(*coarse_table(0, 2)[:2])


@pytest.mark.parametrize(
    "model",
    [PartitionedClassifier(LogisticRegression(), 3), SelectiveClassifier(LogisticRegression(), 6)],
)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_estimator_checks_pass(model):
    reason = "A repeated row is another person, who may fall in another part."
    expected = {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }
    results = check_estimator(model, expected_failed_checks=expected, on_fail=None)
    assert [
        (each["check_name"], each["exception"]) for each in results if each["status"] == "failed"
    ] == []
    assert len(results) > 40
