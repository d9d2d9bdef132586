from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from playwright.sync_api import expect
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import oneout

from support import loans


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), LogisticRegression()),
        RandomForestClassifier(5, random_state=1),
        LGBMClassifier(n_estimators=8, random_state=1, n_jobs=1, verbose=-1),
    ],
    ids=["logistic", "forest", "lightgbm"],
)
def test_flips_equal_a_plain_refit_loop(estimator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = load_breast_cancer(return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(X, y, train_size=90, random_state=0)
    everyone = np.concatenate([X_train, X_test])
    baseline = clone(estimator).fit(X_train, y_train).predict(everyone)
    flips = np.zeros(len(everyone), int)
    for row in range(90):
        model = clone(estimator).fit(np.delete(X_train, row, axis=0), np.delete(y_train, row))
        flips += (model.predict(everyone) != baseline) & (np.arange(len(everyone)) != row)
    result = oneout.audit(
        estimator, X_train, y_train, X_test, y_test, "all", controls=False, reference=False
    )
    assert list(result.people["flips"]) == list(flips)
    assert flips.any()
    assert result.summary["exhaustive"]
    assert not list(tmp_path.iterdir())


def test_a_data_frame_audit_with_groups_shows_itself_and_saves(tmp_path, page):
    frame = loans().astype({"income": float}).set_index("applicant")
    X, y = frame[["income", "job", "sex"]], frame["repaid"]
    forest = RandomForestClassifier(5)
    result = oneout.audit(forest, X[:180], y[:180], X[180:], y[180:], 6, groups="sex", workers=1)
    summary = result.summary
    assert list(summary["controls"]) == ["order", "seed"]
    assert list(summary["beside"]) == ["logistic", "logistic_exact"]
    assert list(result.people["id"]) == list(frame.index)
    assert sum(group["size"]["all"] for group in summary["groups"]) == 240
    page.set_content(result._repr_html_())
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("of 60 new people")
    assert oneout.load(result.save(tmp_path / "audit")).explain("007").person["label"] == y["007"]


GOOD = {"X_train": np.eye(4), "y_train": [0, 1, 0, 1], "X_test": np.eye(4), "y_test": [0, 1, 1, 1]}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"y_train": [0, 1]}, "each of 4 rows"),
        ({"y_train": [0, 1, np.nan, 1]}, "no value at position 2"),
        ({"y_train": [1, 1, 1, 1]}, "one class"),
        ({"X_test": np.ones((4, 3))}, r"\(4, 4\) and \(4, 3\)"),
        ({"removals": 0}, "1 or more"),
        ({"favourable": "yes"}, "never occurs"),
        ({"threshold": 70}, "between 0 and 1"),
        ({"ids": (list("abcd"), list("defg"))}, "'d' is among both"),
        ({"groups": "sex"}, "no column of X"),
        ({"settings": {"output_dir": "x"}}, "only to the command"),
        ({"settings": {"sead": 1}}, "no key sead"),
        ({"settings": {"n_parts": 3}}, "remedy.n_parts"),
        ({"removals": [1, 2]}, "1 or more"),
        ({"remedy": "bagging"}, "remedy must be one of annealed"),
        ({"batches": "held"}, "does not apply"),
        ({"estimator": LogisticRegression}, "an instance"),
        ({"estimator": lambda: LogisticRegression()}, "an instance"),
        ({"estimator": "tree"}, "network, logistic, ridge, forest, boosting"),
    ],
)
def test_a_bad_call_says_why(change, cause):
    with pytest.raises(oneout.InputError, match=cause):
        oneout.audit(**{"estimator": LogisticRegression(), **GOOD, **change})


def test_every_measure_of_outside_scores_follows_its_definition():
    random = np.random.default_rng(0)
    centre = random.dirichlet([4, 4, 4], 60)
    scores = np.array([[random.dirichlet(90 * p) for p in centre] for _ in range(6)], np.float32)
    sex = np.array(["f", "m", None] * 20)
    result = oneout.from_scores(
        scores[0], scores[1:], classes="abc", favourable="b", groups={"sex": sex}
    )
    summary, decisions = result.summary, scores.argmax(axis=2)
    changed = decisions[1:] != decisions[0]
    flipped = changed.any(axis=0)
    assert summary["luf"] == {"all": flipped.mean(), "train": None, "test": flipped.mean()}
    assert summary["discrepancy"]["test"] == changed.mean(axis=1).max()
    pairs = [np.mean(a != b) for a, b in combinations(decisions, 2)]
    assert summary["disagreement"]["test"] == pytest.approx(np.mean(pairs))
    lose, gain = flipped & (decisions[0] == 1), (changed & (decisions[1:] == 1)).any(axis=0)
    for group, value in zip(summary["groups"], ["f", "m", None], strict=True):
        assert group["group"] == {"sex": value or "missing"}
        assert group["luf"]["test"] == flipped[sex == value].mean()
        assert group["from_favourable"]["test"] == lose[sex == value].sum()
        assert group["to_favourable"]["test"] == gain[sex == value].sum()
    largest = np.abs(scores[1:] - scores[0]).max(axis=(0, 2))
    assert summary["largest_change"]["test"] == pytest.approx(largest.mean())
    own = scores[:, np.arange(60), decisions[0]]
    np.testing.assert_allclose(result.people["score_low"], own.min(axis=0), atol=1e-6)
    np.testing.assert_allclose(result.people["score_high"], own.max(axis=0), atol=1e-6)
    assert "5 removals were tried, so the figures are lower bounds" in result._repr_html_()


def test_outside_scores_tell_self_flips_apart_and_take_a_threshold():
    described = {"ids": list("abc"), "is_train": [True, True, False], "removed": list("ab")}
    baseline, without = [0.8, 0.8, 0.8], [[0.6, 0.8, 0.8], [0.8, 0.8, 0.6]]
    result = oneout.from_scores(baseline, without, threshold=0.7, exhaustive=True, **described)
    assert result.people[["flips", "self_flips"]].to_numpy().tolist() == [[0, 1], [0, 0], [1, 0]]
    assert result.summary["bound"] == "exact"
    assert not oneout.from_scores(baseline, without, **described).people["flips"].any()


def test_a_group_with_no_test_rows_has_no_rate(tmp_path):
    described = {"ids": list("abc"), "is_train": [True, False, False], "removed": ["a"]}
    groups = pd.DataFrame({"=x": ["<b>rare", "usual", "usual"]})
    result = oneout.from_scores([0.9, 0.9, 0.1], [[0.9, 0.2, 0.1]], groups=groups, **described)
    rare = result.summary["groups"][0]
    assert (rare["size"]["test"], rare["luf"]["test"], rare["interval"]["test"]) == (0, None, None)
    report = (result.save(tmp_path) / "report.html").read_text()
    assert ("undefined</td>" in report, "<b>rare" in report) == (True, False)


@pytest.mark.parametrize(
    ("without", "more", "cause"),
    [
        ([[0.1, np.nan]], {}, r"without\[0\] has nan for person 1"),
        ([[0.1, 2.5]], {}, "from 0 to 1"),
        ([0.1, 0.9], {}, "for each removal"),
        ([[0.1, 0.9]], {"is_train": [True, False]}, "removed must give"),
        ([[0.1, 0.9]], {"is_train": [True, False], "removed": [1]}, "no training row"),
        ([[0.1, 0.9]], {"labels": ["x", "y"], "classes": ["x", "z"]}, "'y' is not among"),
    ],
)
def test_bad_outside_scores_say_why(without, more, cause):
    with pytest.raises(oneout.InputError, match=cause):
        oneout.from_scores([0.2, 0.8], without, **more)


def test_labelled_outside_scores_are_matched_by_their_labels():
    baseline = pd.DataFrame({"no": [0.1, 0.8], "yes": [0.9, 0.2]}, index=["ann", "bo"])
    people = oneout.from_scores(baseline, [baseline.iloc[::-1, ::-1], baseline[::-1]]).people
    assert people[["id", "decision", "flips"]].to_numpy().tolist() == [
        ["ann", "yes", 0],
        ["bo", "no", 0],
    ]


def test_keywords_take_none_numpy_numbers_and_any_column_name():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"âge": random.integers(2, size=60), 1: random.normal(size=60)})
    y = random.integers(2, size=60)

    def people(number, **keywords):
        numbers = {"seed": number(2), "favourable": number(1), "keep": number(1)}
        plain = {"groups": "âge", "workers": number(1), "reference": False}
        sides = (X[:40], y[:40], X[40:], y[40:])
        return oneout.audit("logistic", *sides, number(3), **numbers, **plain, **keywords).people

    assert people(np.int64, remedy=None, settings={"remedy": None}).equals(people(int))
    by_key = people(int, remedy="partitioned", settings={"remedy.n_parts": 5})
    assert people(np.int32, n_parts=np.int32(5)).equals(by_key)
    with pytest.raises(oneout.InputError, match=r"remedy\.n_parts applies to no"):
        people(int, remedy="selective", n_parts=5)
