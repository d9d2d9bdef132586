"""The search for stability with the remedies that keep probabilities."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import clone
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier

import oneout

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(900, 3)).round(2), columns=list("abc"))
AMOUNT = 2 * X["a"] - X["b"] + 2 * random.normal(size=900)
y, SEX = pd.Series(np.where(AMOUNT > 0, "good", "bad")), random.choice(["f", "m"], 900)
SMALL = {"n_estimators": 20, "min_child_samples": 5, "learning_rate": 0.3, "verbose": -1}
QUICK = {
    "folds": 2,
    "dev_removals": 10,
    "grid.penalty": [3],
    "grid.n_parts": [3],
    "grid.n_bags": [3],
}
QUICK |= {"grid.share": [0.8]}


def search(model, labels=y, settings=None, **more):
    data = X[:600], labels[:600], X[600:], labels[600:]
    return oneout.search(
        model, *data, removals=6, workers=1, settings=QUICK | (settings or {}), **more
    )


def test_the_report_opens_with_the_choice_and_all_that_it_costs():
    found = search(model := LGBMClassifier(**SMALL), groups=(SEX[:600], SEX[600:]))
    selected, table = found.selection["selected"], found.candidates.set_index("name")
    assert (
        selected["name"] == "remedy=scorecard remedy.penalty=3"
        and found.selected.summary["exhaustive"]
    )
    old, new = (each.fit(X[:600], y[:600]) for each in (clone(model), oneout.ScorecardClassifier()))
    scores = new.predict_proba(X[600:])[:, 1]
    assert selected["test"]["auc"] == pytest.approx(roc_auc_score(y[600:], scores))
    assert selected["test"]["brier"] == pytest.approx(brier_score_loss(y[600:] == "good", scores))
    assert selected["switched"] == (old.predict(X[600:]) != new.predict(X[600:])).sum()
    assert "exactly" in found.findings[0] and "a sample of only 6" in found.findings[0]
    for words in (
        "tolerances",
        "AUC goes",
        "mean score",
        "day of the switch",
        "favourable rate by",
    ):
        assert words in " ".join(found.findings)
    assert "auc" in table["objections"]["remedy=partitioned remedy.n_parts=3"]
    bagged = table.loc["remedy=bagged remedy.n_bags=3 remedy.share=0.8"]
    assert "dropped" in bagged["objections"] and bagged["dev_removals"] < 10


def test_a_costly_candidate_that_can_win_gets_every_dev_removal():
    found = search(
        LGBMClassifier(**SMALL),
        remedies=["bagged"],
        settings={
            "grid.n_bags": [8],
            "tolerance.accuracy": 0.1,
            "tolerance.balanced_accuracy": 0.1,
        },
    )
    assert found.candidates["dev_removals"].tolist() == [10, 10] and found.selected


@pytest.mark.parametrize("rule", [{"top": 60}, {"bands": [0.3, 0.7]}, {"within": 0.3}])
def test_each_rule_gets_the_remedies_that_suit_it(rule, tmp_path):
    is_amount = "within" in rule
    model = (LGBMRegressor if is_amount else LGBMClassifier)(**SMALL)
    found = search(model, AMOUNT if is_amount else y, **rule)
    remedies = {"none", "scorecard", "bagged"} | ({"partitioned"} if "bands" in rule else set())
    assert set(found.candidates["remedy"]) == remedies
    before, after = (found.selection[role]["test"] for role in ("typical", "selected"))
    assert after["luf"] < before["luf"] and after["accuracy"] is None
    assert found.selected.summary["exhaustive"] == ("top" not in rule)
    assert (b"RMSE goes" if is_amount else b"AUC goes") in found.report
    assert oneout.load(found.save(tmp_path / "found")).summary == found.selected.summary


def test_a_scorecard_takes_the_cut_off_that_is_inside_the_model():
    model = FixedThresholdClassifier(LGBMClassifier(**SMALL), threshold=0.7)
    found = search(
        model,
        remedies=["scorecard"],
        settings={
            "tolerance.favourable_rate": 0.2,
            "tolerance.accuracy": 0.1,
            "tolerance.balanced_accuracy": 0.1,
        },
    )
    assert found.selected.summary["settings"]["threshold"] == 0.7
