"""Quotas and bands, against a plain refit loop."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.svm import LinearSVC

import oneout

from linear_cases import tight
from support import loans

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(160, 3)), columns=list("abc"))
y = pd.Series(np.where(X["a"] + random.normal(size=160) > 0, "good", "bad"))
WEIGHTS, DATA = random.exponential(size=60), (X[:60], y[:60], X[60:], y[60:])
PLAIN = {"controls": False, "reference": False, "workers": 1}
EDGES = [0.3, 0.31, 0.7]
MODELS = [tight(), LGBMClassifier(n_estimators=25, min_child_samples=4, verbose=-1)]


def scores_by_loop(model, column):
    def without(rows):
        fitted = clone(model).fit(X[:60].drop(rows), y[:60].drop(rows), np.delete(WEIGHTS, rows))
        return fitted.predict_proba(X[60:])[:, column].astype(np.float32)

    return np.array([without([]), *(without([row]) for row in range(60))])


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("favourable", ["good", "bad"])
@pytest.mark.parametrize("model", MODELS, ids=["linear", "boosted"])
def test_bands_flip_whom_a_refit_loop_flips(model, favourable, is_large, tallying, tmp_path):
    if is_large:
        tallying()
    scores = scores_by_loop(model, int(favourable == "good"))
    bands = (scores[..., None] >= np.float32(EDGES)).sum(axis=2)
    more = {"bands": EDGES, "favourable": favourable, "sample_weight": WEIGHTS}
    audit = oneout.audit(model, *DATA, "all", **more, **PLAIN)
    audit = oneout.load(audit.save(tmp_path / "audit"), trust_model=True)
    assert ("shortcut" in audit.summary) == (model is MODELS[0])
    words = np.array(["under 0.3", "0.3 to 0.31", "0.31 to 0.7", "0.7 or more"])
    for found in (audit.people[60:], audit.score(X[60:])):
        assert found["decision"].tolist() == words[bands[0]].tolist()
        assert found["flips"].tolist() == (bands != bands[0]).sum(axis=0).tolist()
        assert np.allclose(found["score"], scores[0], atol=1e-6)
    for number, band in enumerate(audit.summary["bands"]):
        theirs = bands[:, bands[0] == number]
        assert band["to"] == [(theirs == k).any(axis=0).sum() * (k != number) for k in range(4)]
    assert audit.summary["bands"][0]["to"][2] > 0

    jumper = np.flatnonzero(np.ptp(bands, axis=0) > 1)[0]
    found = audit.explain(60 + jumper).removals.assign(id=lambda t: t["id"].astype(int))
    assert found.sort_values("id")["decision"].tolist() == words[bands[1:, jumper]].tolist()
    if model is MODELS[0]:
        person = np.flatnonzero((np.ptp(bands, axis=0) == 0) & (bands[0] == 2))[0]
        rows = list(map(int, audit.explain(60 + person).flipping_set))
        refit = tight().fit(X[:60].drop(rows), y[:60].drop(rows), np.delete(WEIGHTS, rows))
        assert not 0.31 <= refit.predict_proba(X[60:])[person, int(favourable == "good")] < 0.7


@pytest.mark.parametrize("top", [30, 0.3])
@pytest.mark.parametrize("model", MODELS, ids=["linear", "boosted"])
def test_a_quota_flips_whom_a_refit_loop_flips(model, top):
    scores = scores_by_loop(model, 1)
    audit = oneout.audit(model, *DATA, "all", top=top, sample_weight=WEIGHTS, **PLAIN)
    line = np.sort(scores, axis=1)[:, [-31, -30]]
    # Only the ids can place those who tie across the line.
    is_clear = ((line[:, :1] < line[:, 1:]) | (scores != line[:, 1:])).all(axis=0)
    is_in = scores >= line[:, 1:]
    assert is_clear.mean() > 0.7
    for found in (audit.people[60:], audit.score(X[60:][::-1])[::-1]):
        assert (found["decision"] == "good").sum() == 30
        assert (
            found["flips"][is_clear].tolist() == (is_in != is_in[0]).sum(axis=0)[is_clear].tolist()
        )
    assert audit.people["flips"][60:].tolist() == audit.score(X[60:][::-1])["flips"][::-1].tolist()
    assert (audit.people["decision"][:60] == "good").sum() == 18
    assert (audit.removals["test_flips"] % 2 == 0).all() and audit.removals["test_flips"].any()
    assert audit.summary["auc"]["test"] == pytest.approx(roc_auc_score(y[60:], scores[0]))
    brier = brier_score_loss(y[60:] == "good", scores[0])
    assert audit.summary["brier"]["test"] == pytest.approx(brier)
    bars = audit.figure("confidence").axes[0].patches
    assert sum(bar.get_height() for bar in bars) * 60 == pytest.approx(found["flips"].sum())


def test_a_small_quota_is_no_constant_model_and_equal_scores_are():
    small = oneout.audit("logistic", *DATA, 3, top=2, **PLAIN)
    assert not small.summary["nearly_constant"]
    equal = oneout.audit(DummyClassifier(), *DATA, "all", top=0.5, max_luf=0.1, **PLAIN)
    assert "one score" in repr(equal) and not equal.summary["gate"]["passed"]
    assert (small.summary["tied"], equal.summary["tied"]) == (0, 100)


def test_predictions_from_elsewhere_take_both_rules():
    baseline, without = [0.9, 0.6, 0.5, 0.1], [[0.9, 0.4, 0.5, 0.1], [0.7, 0.6, 0.5, 0.35]]
    assert oneout.from_scores(baseline, without, top=2).people["flips"].tolist() == [0, 1, 1, 0]
    banded = oneout.from_scores(baseline, without, bands=[0.3, 0.8])
    assert banded.people["flips"].tolist() == [1, 0, 0, 1] and b"To: under 0.3" in banded.report


@pytest.mark.parametrize("rule", [["--top", "0.4"], ["--bands", "0.4,0.5,0.6"]])
def test_a_network_with_groups_and_a_gate_replays_and_scores(command, rule):
    loans().to_csv("loans.csv", index=False)
    flags = ["--target", "repaid", "--id", "applicant", "--group", "sex", "--keep", "income", *rule]
    more = ["--removals", "8", "--max-luf", "0", "trainer.max_epochs=9", "robustness=pgd"]
    more += ["trainer.learning_rate=0.05"]
    status, out, _ = command("audit", "loans.csv", *flags, *more, "controls=false", "--out", "out")
    assert status == 3 and "Test AUC is" in out and "at an AUC of" in out
    audit = oneout.load("out")
    unseen = audit.people.query("split == 'test'").set_index("id")
    first = audit.explain(person := unseen["flips"].idxmax()).flipping["loo_index"].iloc[0]
    assert command("replay", "out", person, "--without", first)[0] == 0
    scored = audit.score(loans().set_index("applicant", drop=False).loc[unseen.index])
    assert scored["flips"].tolist() == unseen["flips"].tolist()


@pytest.mark.parametrize(
    ("model", "keywords", "cause"),
    [
        ("logistic", {"bands": [0.9, 0.5]}, "rising cut-offs"),
        ("logistic", {"bands": [50, 90]}, "between 0 and 1"),
        ("logistic", {"top": 101}, "pool has only 100"),
        ("logistic", {"top": 100}, "decides nothing"),
        ("logistic", {"top": 0.001}, "decides nothing"),
        ("logistic", {"top": 1.5}, "whole number"),
        ("logistic", {"top": 5, "threshold": 0.4}, "Give one of them"),
        ("logistic", {"top": 5, "remedy": "partitioned"}, "prove nothing"),
        (LinearSVC(), {"bands": [0.5]}, "needs probabilities"),
    ],
)
def test_a_rule_that_cannot_work_stops_before_training(model, keywords, cause):
    with pytest.raises(oneout.InputError, match=cause):
        oneout.audit(model, *DATA, **keywords, **PLAIN)
