"""Each kind of X in a Python call gives the flips of a plain refit loop on that very kind."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder, StandardScaler

import oneout
from oneout.data.native import Native, as_pandas

from refit_loop import TRAIN, assert_flips_of_a_refit_loop, audited

RANDOM = np.random.default_rng(0)
Y = RANDOM.choice(["no", "yes"], 60)
WORDS = ["late", "paid", "loan", "card", "rent", "job", "debt"]
TEXTS = [" ".join(RANDOM.choice(WORDS, 9)) for _ in Y]
COUNTS = RANDOM.poisson(0.4, (60, 30)).astype(float)
POLARS = pl.DataFrame(
    {
        "âge": [None, *RANDOM.integers(20, 70, 59).tolist()],
        "job": RANDOM.choice(["cook", "nurse", None], 60).tolist(),
        "sex": pl.Series(RANDOM.choice(["m", "f"], 60), dtype=pl.Enum(["m", "f"])),
        "town": pl.Series(RANDOM.choice(["Ayr", "Ely"], 60), dtype=pl.Categorical),
        "day": pl.Series(RANDOM.integers(19_000, 19_300, 60), dtype=pl.Int32).cast(pl.Date),
        "owns": [True, None, False] * 20,
    }
)


def tight():
    return LogisticRegression(solver="newton-cholesky", tol=1e-12)


def by_name(*numbers):
    return make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["âge", *numbers]),
        (OneHotEncoder(handle_unknown="ignore"), ["job", "sex"]),
    )


def in_polars():
    month = FunctionTransformer(lambda X: X.with_columns(month=pl.col("day").dt.month()))
    return make_pipeline(month, by_name("month"), LogisticRegression())


def of_text(*steps):
    return make_pipeline(*steps, TfidfVectorizer(), LogisticRegression(C=9))


CASES = {
    "polars expressions": (in_polars(), POLARS),
    "polars, exact": (make_pipeline(by_name(), tight()), POLARS),
    "csr": (MultinomialNB(), sparse.csr_matrix(COUNTS)),
    "csc, exact": (make_pipeline(MaxAbsScaler(), tight()), sparse.csc_array(COUNTS)),
    "list of texts": (of_text(), TEXTS),
    "series of texts": (of_text(FunctionTransformer(lambda X: X.str[5:])), pd.Series(TEXTS)),
    "frame of texts": (
        make_pipeline(make_column_transformer((TfidfVectorizer(), "note")), MultinomialNB()),
        pd.DataFrame({"note": TEXTS}),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_flips_and_stored_scores_equal_a_refit_loop(case, tmp_path):
    model, X = CASES[case]
    result = audited(model, X, Y, reference=None)
    flips = assert_flips_of_a_refit_loop(result, model, X, Y)
    assert ("shortcut" in result.summary) == ("exact" in case)
    stored = oneout.load(result.save(tmp_path / "audit"), trust_model="exact" not in case)
    assert list(stored.score(X[TRAIN:])["flips"]) == list(flips[TRAIN:])
    assert stored.explain(str(flips.argmax())).flips == flips.max()


@pytest.mark.parametrize("frame", [POLARS, POLARS.drop("sex", "town").to_arrow()], ids=type)
def test_a_frame_reaches_the_model_as_it_was_given(frame):
    again = Native.of(frame).restored(as_pandas(frame))
    assert (again.equals(frame), again.schema) == (True, frame.schema)


def test_groups_and_labels_may_be_of_polars_or_arrow():
    groups = (POLARS[:TRAIN].select("sex"), pa.table({"sex": POLARS["sex"][TRAIN:].to_list()}))
    by_pair = audited("logistic", POLARS, pl.Series(Y), 2, groups=groups)
    assert by_pair.people.equals(audited("logistic", POLARS, Y, 2, groups="sex").people)


@pytest.mark.parametrize("X", [POLARS, sparse.csr_array(COUNTS)], ids=type)
def test_a_training_function_gets_the_same_kind(X):
    kind, model = type(X), in_polars() if isinstance(X, pl.DataFrame) else MultinomialNB()

    def fit(rows, labels):
        assert type(rows) is kind
        return clone(model).fit(rows, labels)

    result = audited(None, X, Y, 2, fit=fit, deployed=fit(X[:TRAIN], Y[:TRAIN]))
    assert result.summary["fitted"]["differ"] == 0


@pytest.mark.parametrize("model", ["network", "boosting"])
def test_a_model_that_needs_a_dense_table_gets_one(model):
    keys = {"trainer.max_epochs": 2} if model == "network" else {}
    first, second = (
        audited(model, X, Y, 2, settings=keys) for X in (sparse.csr_array(COUNTS), COUNTS)
    )
    assert first.people.equals(second.people)
    assert first.score(sparse.coo_array(COUNTS)).equals(second.score(COUNTS))


def test_a_matrix_too_large_to_be_dense_is_audited_or_refused_with_a_way_out():
    X = sparse.hstack([sparse.csr_array(COUNTS), sparse.csr_array((60, 2_000_000))], "csr")
    with pytest.raises(oneout.InputError, match="an estimator that takes a sparse matrix"):
        audited("network", X, Y, 2)
    result = audited(MultinomialNB(), X, Y, 2)
    with pytest.raises(oneout.InputError, match="had 2000030 columns, and this 30"):
        result.score(COUNTS)
    with pytest.raises(oneout.InputError, match="must both be sparse"):
        oneout.audit("forest", X[:TRAIN], Y[:TRAIN], COUNTS[TRAIN:], Y[TRAIN:])


@pytest.mark.parametrize("case", ["csr", "polars expressions"])
def test_the_partitioned_classifier_is_the_audited_vote(case):
    (model, X), weights = CASES[case], 1 + np.arange(TRAIN) % 3
    result = audited(model, X, Y, 2, n_parts=np.int64(3), sample_weight=weights)
    vote = oneout.PartitionedClassifier(model, 3).fit(X[:TRAIN], Y[:TRAIN], sample_weight=weights)
    assert list(result.people["decision"]) == list(vote.predict(X))
    assert list(result.people["certified_radius"]) == list(vote.certified_radius(X))


@pytest.mark.parametrize("vote", [oneout.PartitionedClassifier, oneout.SelectiveClassifier])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_classifiers_pass_on_sparse_rows_and_their_weights(vote):
    def sparse_only(X):
        assert sparse.issparse(X)
        return X

    X, weights = sparse.coo_array(COUNTS), np.arange(60.0)
    model = vote(make_pipeline(FunctionTransformer(sparse_only), MultinomialNB()), 6)
    fitted = model.fit(X, Y, sample_weight=weights).estimators_
    counted = sum(each[-1].feature_count_.sum(axis=0) for each in fitted)
    shares = 1 if vote is oneout.PartitionedClassifier else 6
    np.testing.assert_allclose(counted, shares * weights @ COUNTS)
    assert model.predict(X).shape == (60,)
