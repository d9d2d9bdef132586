"""Tables whose one-hot matrix is not held dense. The limits are lowered, so these are small."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from oneout.data import encoding
from oneout.data.arrays import dataset_of
from oneout.data.encoding import Encoding
from oneout.data.sparse_rows import SparseRows
from oneout.learners import large_tables
from oneout.learners.built_in import built_in_estimator
from oneout.learners.estimator import EstimatorLearner
from oneout.members import Member, as_on_a_worker

from support import assert_same_bits, network_of

TRAIN = 150
MEMBERS = [Member(0), *(Member(0, (row,)) for row in range(5))]


def codes():
    """Row 1 has the only gap in a number, row 2 a level of its own, and the last a new level."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(25, size=(200, 8))).map("v{}".format).add_prefix("c")
    X.insert(3, "age", random.normal(40, 9, 200))
    X.loc[1, "age"], X.loc[2, "c0"], X.loc[199, "c1"], X.loc[7:9, "c2"] = np.nan, "x", "x", None
    y = (X["c4"] < "v18").to_numpy(int) + random.integers(2, size=200)
    return dataset_of((X[:TRAIN], X[TRAIN:]), (y[:TRAIN], y[TRAIN:]), None, None, None, 0)[0]


def lower_limits(monkeypatch):
    monkeypatch.setattr(encoding, "DENSE_COLUMNS", 0)
    monkeypatch.setattr(encoding, "DENSE_CELLS", 0)
    monkeypatch.setattr(large_tables, "SLOW_CELLS", 0)


def predictions(learner, data):
    with as_on_a_worker():
        models = learner.fit(data, MEMBERS, lambda _: None)
        return [learner.predict(learner.load(learner.dump(m)), data.features) for m in models]


@pytest.mark.parametrize(
    "keys", [[], ["model=linear"], ["model.dropout=0.1"], ["robustness=pgd"]], ids=str
)
def test_a_network_scores_sparse_rows_as_it_does_dense_ones(keys, monkeypatch):
    def scores(data, kind):
        network = network_of(["trainer.max_epochs=2", *keys], data)
        assert isinstance(network.fed(data)[0].features, kind)
        learner = network.voter(data, "no models").setting.learner
        return [each.scores for each in predictions(learner, data)]

    dense = scores(codes(), np.ndarray)
    lower_limits(monkeypatch)
    assert_same_bits(scores(codes(), SparseRows), dense)


def refits(data, fit_and_score):
    for member in MEMBERS:
        rows = np.delete(np.arange(TRAIN), member.left_out)
        yield fit_and_score(data.features.iloc[rows], data.labels[rows], data.features)


def built_in(name):
    make = partial(built_in_estimator, name, classes=3)
    return EstimatorLearner(make, (0, 1, 2), encodes=True, takes_width=True)


def test_the_logistic_model_of_a_sparse_table_is_that_of_a_dense_refit_loop(monkeypatch):
    def exact(X, y, everyone):
        encode = Encoding.of(X).apply
        model = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(encode(X), y)
        return model.predict_proba(encode(everyone))

    lower_limits(monkeypatch)
    data, learner = codes(), built_in("logistic")
    assert sparse.issparse(learner.fit_one(data, Member(0)).estimator[0].transform(data.features))
    for found, expected in zip(predictions(learner, data), refits(data, exact), strict=True):
        np.testing.assert_allclose(found.scores, expected, atol=1e-5)
        assert list(found.decisions) == list(expected.argmax(axis=1))


def test_boosting_takes_the_categories_whole(monkeypatch):
    def by_categories(X, y, everyone):
        def coded(rows):
            words = {name: rows[name].fillna("") for name in X if name != "age"}
            return rows.assign(**words).astype(dict.fromkeys(words, "category"))

        model = HistGradientBoostingClassifier(max_iter=10, early_stopping=False).fit(coded(X), y)
        return model.predict_proba(coded(everyone))

    lower_limits(monkeypatch)
    data, learner = codes(), built_in("boosting")
    data = replace(data, features=data.features.fillna({"age": 40}))
    brief = replace(learner, make=lambda width: learner.make(width).set_params(max_iter=10))
    for found, expected in zip(predictions(brief, data), refits(data, by_categories), strict=True):
        np.testing.assert_allclose(found.scores, expected, atol=1e-6)


def test_only_an_estimator_that_takes_a_sparse_matrix_gets_one(monkeypatch):
    lower_limits(monkeypatch)
    data = codes()
    for make, is_sparse in ((GaussianNB, False), (LogisticRegression, True)):
        model = EstimatorLearner(make, (0, 1, 2), encodes=True).fit_one(data, Member(0))
        assert sparse.issparse(model.estimator[0].transform(data.features)) == is_sparse


def test_a_million_rows_of_few_columns_stay_dense():
    def levels(columns, count):
        return Encoding([{"levels": list(map(str, range(count)))}] * columns)

    assert levels(200, 100).is_too_large(15_000)
    assert not levels(20, 20).is_too_large(1_000_000)
