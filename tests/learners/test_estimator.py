"""Guarantees 1, 2 and 6 for a user's estimator."""

import os
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

from oneout.errors import InputError
from oneout.learners.built_in import built_in_estimator
from oneout.learners.estimator import EstimatorLearner
from oneout.learners.estimator_preflight import preflight_estimator
from oneout.members import Member

from support import make_data


def learner_of(estimator, data):
    return EstimatorLearner(lambda: estimator, tuple(range(len(data.classes))))


def predictions(learner, data, *members):
    return [learner.predict(m, data.features) for m in learner.fit(data, members, lambda _: None)]


def with_words(data):
    frame = pd.DataFrame(data.features).add_prefix("x")
    return replace(data, features=frame.assign(job=pd.Series(list("ab") * 25, dtype=object)))


def test_an_unseeded_warm_forest_is_fresh_and_seeded_for_each_member():
    data = make_data()
    forest = RandomForestClassifier(5, warm_start=True, n_jobs=-1).fit(
        data.features, 1 - data.labels
    )
    learner = learner_of(forest, data)
    first, without, again, other = predictions(
        learner, data, Member(0), Member(0, (1,)), Member(0), Member(1)
    )
    plain = RandomForestClassifier(5, random_state=0).fit(data.features[:20], data.labels[:20])
    assert np.array_equal(first.scores, plain.predict_proba(data.features).astype(np.float32))
    same = [np.array_equal(first.scores, each.scores) for each in (without, again, other)]
    assert same == [False, True, False]


def test_a_seed_of_the_users_own_stands_except_in_the_seed_control():
    data = make_data()
    learner = learner_of(make_pipeline(RandomForestClassifier(5, random_state=42)), data)
    members = (Member(0), Member(1), Member(0).with_other_seed(0))
    first, second, control = (each.scores for each in predictions(learner, data, *members))
    assert np.array_equal(first, second)
    assert not np.array_equal(first, control)


def test_a_boosted_models_row_is_really_deleted():
    data, model = make_data(60), LGBMClassifier(n_estimators=5, min_child_samples=2, verbose=-1)
    changed = replace(data, features=data.features.copy())
    changed.features[7] = 1e6
    learner = learner_of(model, data)
    first, second = (learner.fit_one(each, Member(0, (7,))) for each in (data, changed))
    assert first.estimator.booster_.model_to_string() == second.estimator.booster_.model_to_string()


@pytest.mark.parametrize("estimator", [LogisticRegression(), XGBClassifier(n_estimators=3)])
@pytest.mark.parametrize("classes", [2, 3])
def test_class_columns_stay_aligned_when_a_class_loses_its_last_row(estimator, classes):
    data = make_data(40, classes=classes)
    data.labels[:40] = np.maximum(data.labels[:40], 1)
    data.labels[0] = 0
    data.features[:] = 10 * data.labels[:, None]
    (without,) = predictions(learner_of(estimator, data), data, Member(0, (0,)))
    assert not without.scores[:, 0].any()
    assert np.array_equal(without.decisions[1:40], data.labels[1:40])
    assert np.array_equal(without.scores.argmax(axis=1), without.decisions)


@pytest.mark.parametrize(
    "estimator", [FixedThresholdClassifier(LogisticRegression(), threshold=0.7), LinearSVC()]
)
def test_decisions_are_the_models_own(estimator):
    data = make_data()
    (baseline,) = predictions(learner_of(estimator, data), data, Member(0))
    expected = estimator.fit(data.features[:20], data.labels[:20]).predict(data.features)
    assert np.array_equal(baseline.decisions, expected)


@pytest.mark.parametrize(
    ("name", "is_random"), [("logistic", False), ("forest", True), ("boosting", False)]
)
def test_the_preflight_finds_randomness_by_trying(name, is_random):
    data = make_data(100)
    preflight = preflight_estimator(learner_of(built_in_estimator(name, 3, 2), data), data, 0)
    assert preflight.is_random == is_random


def test_only_a_model_that_needs_it_gets_encoded_columns():
    data = with_words(make_data())
    words = make_column_selector(dtype_include=object)
    own = make_column_transformer((OneHotEncoder(), words), remainder=StandardScaler())
    raw, encoded = (
        preflight_estimator(learner_of(make_pipeline(first, LogisticRegression()), data), data, 0)
        for first in (own, StandardScaler())
    )
    assert (raw.learner.encodes, raw.notes, encoded.learner.encodes) == (False, [], True)
    assert "one-hot" in encoded.notes[0]


class Restless(LogisticRegression):
    def fit(self, X, y):
        return super().fit(X, y, sample_weight=1 + np.frombuffer(os.urandom(len(y)), np.uint8) / 9)


def test_a_model_that_does_not_repeat_itself_is_refused():
    with pytest.raises(InputError, match="Two fits of the model"):
        preflight_estimator(learner_of(Restless(), make_data()), make_data(), 0)


def test_a_regressor_is_refused():
    with pytest.raises(InputError, match="pass --amount"):
        preflight_estimator(learner_of(LinearRegression(), make_data()), make_data(), 0)


def test_the_key_covers_parameters_wherever_a_factory_reads_them():
    data = make_data()
    first, same, other = (
        preflight_estimator(
            learner_of(make_pipeline(LogisticRegression(C=c)), data), data, 0
        ).learner
        for c in (1, 1, 2)
    )
    assert first.identity() == same.identity() != other.identity()


@pytest.mark.parametrize("encoder", [OneHotEncoder(), OrdinalEncoder()])
def test_a_category_that_only_the_removed_row_has_is_no_crash(encoder):
    data = with_words(make_data())
    data.features.loc[[3, 40], "job"] = ["preflight", "diver"]
    columns = make_column_transformer((encoder, ["job"]), remainder="passthrough")
    learner = learner_of(make_pipeline(columns, LogisticRegression()), data)
    assert not preflight_estimator(learner, data, 0).learner.encodes
    assert np.isfinite(predictions(learner, data, Member(0, (3,)))[0].scores).all()
    assert encoder.handle_unknown == "error"


def test_two_nameless_functions_give_two_keys():
    data = make_data()
    steps = [FunctionTransformer(lambda x: x), FunctionTransformer(lambda x: x[:, :1])]
    first, second = (learner_of(make_pipeline(s, LogisticRegression()), data) for s in steps)
    assert (
        len({str(preflight_estimator(e, data, 0).learner.identity()) for e in (first, second)}) == 2
    )
