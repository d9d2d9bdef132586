"""One pass gives the decisions of `predict`, for each estimator that is known to allow it."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from oneout.learners.estimator import EstimatorLearner, Fitted
from oneout.learners.one_pass import last_step, predicts_top_class


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "model",
    [
        LGBMClassifier(n_estimators=5, verbose=-1),
        DecisionTreeClassifier(),
        ensemble.ExtraTreesClassifier(2),
        ensemble.RandomForestClassifier(2),
        make_pipeline(ensemble.HistGradientBoostingClassifier(max_iter=5)),
    ],
)
def test_it_decides_as_predict_does_also_in_a_tie(model, classes):
    random, labels = np.random.default_rng(0), ["z", "a", "m"][:classes]
    learner, class_of = (
        EstimatorLearner(object, tuple(labels)),
        {k: n for n, k in enumerate(labels)},
    )
    for X in (random.integers(4, size=(120, 2)), np.zeros((120, 2))):
        assert predicts_top_class(last_step(model.fit(X, np.resize(labels, 120)), X)[0])
        decisions = learner.predict(Fitted(model, class_of), X).decisions
        assert np.array(labels)[decisions].tolist() == model.predict(X).tolist()


def test_a_subclass_or_a_wrapper_is_asked_itself():
    class RandomForestClassifier(ensemble.RandomForestClassifier):
        pass

    assert not predicts_top_class(RandomForestClassifier())
    assert not predicts_top_class(FixedThresholdClassifier(DecisionTreeClassifier()))


def test_a_pipeline_transforms_once_and_leaves_the_rows_alone():
    X, calls = np.random.default_rng(0).normal(3, size=(40, 2)), []
    counted = FunctionTransformer(lambda rows: calls.append(1) or rows)
    inner = make_pipeline("passthrough", counted, GaussianNB())
    model = make_pipeline(StandardScaler(copy=False), inner).fit(X.copy(), np.resize([0, 1], 40))
    expected, before = (model.predict_proba(X.copy()), model.predict(X.copy())), X.copy()
    calls.clear()
    found = EstimatorLearner(object, (0, 1)).predict(Fitted(model, {0: 0, 1: 1}), X)
    assert np.array_equal(found.scores, expected[0].astype(np.float32))
    assert np.array_equal(found.decisions, expected[1])
    assert len(calls) == 1 and np.array_equal(X, before)
