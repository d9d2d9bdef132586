"""Bagged models and the mean of parts, against their classifiers refitted for every removal."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

import oneout
from oneout.data.parts import bags_of
from oneout.measures.bands import Bands
from oneout.measures.means import mean_of, mean_radius
from oneout.measures.rules import TOP_CLASS, Threshold

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(160, 3)).round(3), columns=list("abc"))
y = pd.Series(np.where(X["a"] + random.normal(size=160) > 0, "good", "bad"))
IDS, WEIGHTS = np.arange(60) // 2, random.exponential(size=60)
DATA, PLAIN = (X[:60], y[:60], X[60:], y[60:]), {"reference": False, "workers": 1}
TREE = DecisionTreeClassifier(max_depth=3, max_features=2)
MEANS = {
    "bagged": (oneout.BaggedClassifier(TREE, 6), {"remedy.n_bags": 6}),
    "partitioned": (
        oneout.PartitionedClassifier(TREE, 5, voting="soft"),
        {"remedy.n_parts": 5, "remedy.voting": "soft"},
    ),
}


@pytest.mark.parametrize("cuts", [[0.6], [0.3, 0.7]])
@pytest.mark.parametrize("remedy", MEANS)
def test_an_audit_is_of_the_classifier_refitted_without_each_person(
    remedy, cuts, tallying, tmp_path
):
    if len(cuts) > 1:
        tallying()
    model, settings = MEANS[remedy]

    def scores(person):
        kept = np.flatnonzero(person != IDS)
        fitted = clone(model).fit(X.iloc[kept], y.iloc[kept], IDS[kept], WEIGHTS[kept])
        return fitted.predict_proba(X[60:])[:, 1].astype(np.float32)

    first, *others = (np.digitize(scores(p), np.float32(cuts)) for p in [None, *range(30)])
    flips = (np.array(others) != first).sum(axis=0)
    more = {"bands": cuts} if len(cuts) > 1 else {"threshold": cuts[0]}
    more |= {"ids": (IDS, range(100, 200)), "sample_weight": WEIGHTS, "settings": settings}
    audit = oneout.audit(TREE, *DATA, "all", remedy=remedy, **more, **PLAIN)
    audit = oneout.load(audit.save(tmp_path / "audit"), trust_model=True)
    assert np.array_equal(audit.scores.baseline.scores[60:, 1], scores(None))
    for found in (audit.people[60:], audit.score(X[60:])):
        assert flips.any() and found["flips"].tolist() == flips.tolist()
        if remedy == "partitioned":
            is_certified = found["certified_radius"].to_numpy() > 0
            assert is_certified.any() and not flips[is_certified].any()
    assert b"in the votes" not in audit.report


@pytest.mark.parametrize(
    ("classes", "rule"),
    [(2, TOP_CLASS), (3, TOP_CLASS), (2, Threshold(0, 0.8)), (2, Bands(1, [0.2, 0.7]))],
)
def test_the_radius_is_that_of_the_worst_change_to_any_models(classes, rule):
    scores = np.random.default_rng(1).dirichlet([0.3] * classes, (5, 300)).astype(np.float32)
    baseline, expected = rule.apply(mean_of(scores)), np.full(300, 5)
    for size in (4, 3, 2, 1):
        for models, rivals in product(
            combinations(range(5), size), product(range(classes), repeat=size)
        ):
            changed = scores.copy()
            changed[list(models)] = np.eye(classes)[list(rivals), None]
            expected[rule.changed(baseline, rule.apply(mean_of(changed)))] = size - 1
    assert mean_radius(scores, rule).clip(max=4).tolist() == expected.clip(max=4).tolist()


def test_bags_have_their_share_and_differ_and_a_removal_moves_nobody():
    table, labels = pd.DataFrame({"a": np.arange(4000)}), np.zeros(4000)
    bags = bags_of(table, labels, None, 12, 0.8)
    marks = np.array([np.isin(range(4000), bag) for bag in bags])
    assert np.abs(marks.mean(axis=1) - 0.8).max() < 0.03
    assert np.abs(np.corrcoef(marks) - np.eye(12)).max() < 0.07
    for bag, rest in zip(bags, bags_of(table[1:], labels[1:], None, 12, 0.8), strict=True):
        assert np.array_equal(bag[bag > 0], rest + 1)


def test_bags_average_amounts_and_take_cohorts_a_quota_and_a_network():
    amounts, tree = X["a"] * 100 + X["b"] ** 2, DecisionTreeRegressor(max_depth=2)
    few = {"remedy": "bagged", "settings": {"remedy.n_bags": 3}, **PLAIN}

    def audit(rows, **more):
        return oneout.audit(tree, X.loc[rows], amounts[rows], X[60:], amounts[60:], **few, **more)

    cohorts = audit(range(60), remove_by=np.arange(60) // 20)
    rest = audit(np.flatnonzero(np.arange(60) // 20 != int(cohorts.removals["id"][0])), removals=1)
    assert np.array_equal(next(cohorts.scores.dense())[60:], rest.scores.baseline.scores[40:])
    quota = oneout.audit("network", *DATA, 2, top=10, **few)
    assert (quota.score(X[60:])["decision"] == "good").sum() == 10


@pytest.mark.parametrize(
    ("model", "keywords", "cause"),
    [
        (LinearSVC(), {"remedy": "bagged"}, "averages probabilities"),
        (TREE, {"remedy": "bagged", "bootstrap": 3}, "removals only"),
        (
            TREE,
            {"remedy": "partitioned", "top": 3, "settings": {"remedy.voting": "soft"}},
            "about a quota",
        ),
    ],
)
def test_what_cannot_work_stops_before_training(model, keywords, cause):
    with pytest.raises(oneout.InputError, match=cause):
        oneout.audit(model, *DATA, **keywords, **PLAIN)


@pytest.mark.parametrize(
    "model",
    [
        oneout.BaggedClassifier(LogisticRegression(), 3),
        oneout.PartitionedClassifier(LogisticRegression(), 2, voting="soft"),
    ],
)
def test_they_pass_the_checks_of_scikit_learn(model):
    checks = (f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse"))
    expected = dict.fromkeys(checks, "Rows of weight 0 still give their subset its classes.")
    results = check_estimator(model, expected_failed_checks=expected, on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


@pytest.mark.parametrize("remedy", MEANS)
def test_a_cut_off_inside_the_model_must_be_fixed_beforehand(remedy):
    inner, (model, settings) = (
        FixedThresholdClassifier(LogisticRegression(), threshold=0.3),
        MEANS[remedy],
    )
    more = {"remedy": remedy, "settings": settings, **PLAIN}
    with pytest.raises(oneout.InputError, match=r"--threshold 0\.3"):
        oneout.audit(inner, *DATA, **more)
    with pytest.raises(oneout.InputError, match="cut-off of its own"):
        clone(model).set_params(estimator=inner).fit(*DATA[:2])
    people = oneout.audit(inner, *DATA, 1, threshold=0.3, **more).people
    fitted = clone(model).set_params(estimator=inner, threshold=0.3).fit(*DATA[:2])
    assert people["decision"].tolist() == fitted.predict(X).tolist()
    if remedy == "partitioned":
        assert people["certified_radius"].tolist() == fitted.certified_radius(X).tolist()
