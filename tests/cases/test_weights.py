"""Sample weights leave with their rows, and reach every kind of model."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import oneout

from support import loans

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(160, 3)), columns=list("abc"))
y, WEIGHTS = (X["a"] + random.normal(size=160) > 0), pd.Series(random.exponential(size=60))
DATA = X[:60], y[:60], X[60:], y[60:]
PLAIN = {"controls": False, "reference": False, "workers": 1}
AUDIT = ["audit", "loans.csv", "--target", "repaid", "--id", "applicant", "--weight", "exposure"]


def test_a_weighted_boosted_pipeline_flips_whom_a_refit_loop_flips():
    model = make_pipeline(StandardScaler(), LGBMClassifier(n_estimators=9, min_child_samples=4))

    def decisions(rows):
        more = {"lgbmclassifier__sample_weight": WEIGHTS.drop(rows)}
        return clone(model).fit(X[:60].drop(rows), y[:60].drop(rows), **more).predict(X[60:])

    flips = sum(decisions([row]) != decisions([]) for row in range(60))
    audit = oneout.audit(model, *DATA, "all", sample_weight=WEIGHTS, **PLAIN)
    assert audit.people["flips"][60:].tolist() == flips.tolist() != [0] * 100


def test_the_audited_vote_is_the_weighted_classifier():
    tree, keys = DecisionTreeClassifier(max_depth=2), {"remedy.n_parts": 3}
    audit = oneout.audit(
        tree, *DATA, 1, sample_weight=WEIGHTS, remedy="partitioned", settings=keys, **PLAIN
    )
    weighted, plain = (
        oneout.PartitionedClassifier(tree, 3).fit(X[:60], y[:60], sample_weight=each).predict(X)
        for each in (WEIGHTS, None)
    )
    assert audit.people["decision"].tolist() == list(map(str, weighted)) != list(map(str, plain))


def test_a_networks_weights_move_it_and_leave_with_their_rows(command):
    table = loans(120).assign(exposure=lambda t: np.where(t["repaid"] == "no", "6", "0.5"))
    loans(40, seed=1).assign(applicant=range(500, 540)).to_csv("test.csv", index=False)
    more = ["--test", "test.csv", "--removals", "1", "controls=false", "trainer.max_epochs=20"]

    def audit(rows, out, flags=AUDIT):
        rows.to_csv("loans.csv", index=False)
        assert command(*flags, *more, "--out", out)[0] == 0
        return oneout.load(out), dict(np.load(f"{out}/scores.npz"))

    weighted, scores = audit(table, "weighted")
    assert weighted.summary["columns"]["left_out"]["exposure"] == "it is the --weight"
    _, plain = audit(table.drop(columns="exposure"), "plain", AUDIT[:-2])
    assert scores["baseline"][:, 0].mean() > plain["baseline"][:, 0].mean() + 0.1
    _, deleted = audit(table[table["applicant"] != weighted.removals["id"][0]], "deleted")
    assert np.array_equal(deleted["baseline"][-40:], scores["without"][0, -40:])


@pytest.mark.parametrize("cell", ["-1", "", "heavy"])
def test_a_bad_weight_is_named_by_its_row(command, cell):
    loans().assign(exposure=["2"] * 7 + [cell] + ["1"] * 232).to_csv("loans.csv", index=False)
    status, _, err = command(*AUDIT)
    assert status == 2 and "row 9, column 'exposure'" in err


@pytest.mark.parametrize(
    ("model", "keywords", "cause"),
    [
        ("logistic", {"sample_weight": -WEIGHTS}, "0 or more"),
        ("logistic", {"sample_weight": np.ones(59)}, "each of 60 rows"),
        ("logistic", {"sample_weight": y[:60] * 1.0}, "fewer than two classes"),
        (KNeighborsClassifier(), {"sample_weight": WEIGHTS}, "no parameter sample_weight"),
        ("network", {"sample_weight": WEIGHTS, "remedy": "private"}, "takes no weights"),
    ],
)
def test_weights_that_cannot_be_used_stop_before_training(model, keywords, cause):
    with pytest.raises(oneout.InputError, match=cause):
        oneout.audit(model, *DATA, **keywords, **PLAIN)
