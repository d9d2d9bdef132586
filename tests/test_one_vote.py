"""What `remedy=` audits is the model that the classifier of the same name fits."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import ExtraTreeClassifier

import oneout

from support import loans

FEATURES = ["income", "children", "job"]
FACTORY = """
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import ExtraTreeClassifier

def make():
    columns = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    return make_pipeline(columns, ExtraTreeClassifier(random_state=7))
"""


def pipeline():
    columns = make_column_transformer((OneHotEncoder(), ["job"]), remainder="passthrough")
    return make_pipeline(columns, ExtraTreeClassifier(random_state=7))


def assert_same_votes(audit, classifier, train, test, ids):
    """Compare the baseline, and the model without each audited person."""
    audited = [audit.scores.baseline.scores, *audit.scores.dense()]
    for removed, scores in zip([None, *audit.removals["id"]], audited, strict=True):
        rows = train[train["key"] != removed]
        model = classifier.fit(rows[FEATURES], rows["repaid"], *[rows["key"]] * ids)
        shares = model.predict_proba(test[FEATURES]).astype(np.float32)
        assert np.array_equal(shares, scores[len(train) :])
        assert shares[:, 0].std() > 0


@pytest.mark.parametrize(
    ("remedy", "labels", "has_ids"),
    [
        ("partitioned", {"no": "refused", "yes": "granted"}, False),
        ("partitioned", {"no": 1, "yes": 2}, True),
        ("selective", {"no": False, "yes": True}, False),
    ],
)
def test_in_python(remedy, labels, has_ids):
    frame = loans().astype({"income": float, "children": int})
    frame["repaid"] = frame["repaid"].map(labels)
    frame["key"] = (frame.index // (1 + has_ids)).astype(str)
    train, test = frame[:180], frame[180:]
    audit = oneout.audit(
        pipeline(),
        *(train[FEATURES], train["repaid"], test[FEATURES], test["repaid"]),
        removals=3,
        ids=(train["key"], test["key"]) if has_ids else None,
        remedy=remedy,
        seed=4,
        reference=False,
        workers=1,
    )
    kind = {"partitioned": oneout.PartitionedClassifier, "selective": oneout.SelectiveClassifier}
    assert_same_votes(audit, kind[remedy](pipeline(), random_state=4), train, test, has_ids)


@pytest.mark.parametrize("labels", [("no", "yes"), (2, 5), (False, True)])
def test_on_a_file_as_pandas_reads_it(command, labels):
    frame = loans()[[*FEATURES, "repaid"]].replace({"no": labels[0], "yes": labels[1]})
    frame[:180].to_csv("train.csv", index=False)
    frame[180:].to_csv("test.csv", index=False)
    Path("voter.py").write_text(FACTORY)
    flags = ["--target", "repaid", "--test", "test.csv", "--model", "voter:make", "--out", "out"]
    keys = ["remedy=partitioned", "remedy.n_parts=5", "reference=false", "workers=1"]
    assert command("audit", "train.csv", *flags, "--removals", "3", *keys)[0] == 0
    train, test = pd.read_csv("train.csv"), pd.read_csv("test.csv")
    train["key"] = (train.index + 1).astype(str)
    classifier = oneout.PartitionedClassifier(pipeline(), 5)
    assert_same_votes(oneout.load("out"), classifier, train, test, ids=False)
