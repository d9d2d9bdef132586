"""Large audits, whose removals the workers reduce to statistics."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import oneout

from support import loans

AUDIT = ["audit", "loans.csv", "--target", "repaid", "--id", "applicant", "reference=false"]
TREE = ["--model", "tallied_tree:make", "controls=false"]


@pytest.fixture
def audit(command):
    loans().to_csv("loans.csv", index=False)
    Path("tallied_tree.py").write_text(
        "from sklearn.tree import ExtraTreeClassifier\n"
        "make = lambda: ExtraTreeClassifier(min_samples_leaf=3)"
    )

    def run(out, *arguments):
        status, printed, err = command(*AUDIT, *arguments, "--out", out)
        assert status in (0, 4), err
        files = ("summary.json", "people.csv", "removals.csv")
        return [Path(out, name).read_bytes() for name in files], re.search(
            "^trained.*", printed, re.MULTILINE
        )[0]

    return run


@pytest.mark.parametrize(
    "model",
    [
        [*TREE, "--threshold", "0.6"],
        [*TREE, "remedy=partitioned", "remedy.n_parts=3"],
        [*TREE, "remedy=selective", "remedy.n_models=6"],
        ["robustness=smoothing", "robustness.draws=9", "trainer.max_epochs=2", "controls=false"],
    ],
)
def test_a_tallied_audit_is_the_same_and_scores_the_same(audit, tallying, model):
    expected = audit("whole", *model, "--removals", "20")
    shutil.rmtree(".oneout")
    tallying()
    assert audit("tallied", *model, "--removals", "20") == expected
    assert list(Path(".oneout").rglob("*.part"))
    whole, tallied = (oneout.load(name, trust_model=True) for name in ("whole", "tallied"))
    pd.testing.assert_frame_equal(*(each.score(loans(seed=1)) for each in (whole, tallied)))
    assert len(whole.scores.changes.person)


def test_tallies_resume_grow_are_joined_and_never_serve_a_smaller_audit(audit, tallying):
    small, large = (audit(f"of {n}", *TREE, "--removals", n)[0] for n in (10, 80))
    shutil.rmtree(".oneout")
    audit("out", *TREE, "--removals", "5")
    tallying()
    assert audit("out", *TREE, "--removals", "40", "stack_size=1")[1] == "trained 35, reused 6"
    assert audit("out", *TREE, "--removals", "80", "stack_size=1") == (
        large,
        "trained 40, reused 41",
    )
    parts = list(Path(".oneout").rglob("*.part"))
    assert len(parts) == 35 % 32 + 40 % 32
    parts[0].write_bytes(parts[0].read_bytes()[:-9])
    assert audit("out", *TREE, "--removals", "80") == (large, "trained 1, reused 80")
    assert audit("out", *TREE, "--removals", "10")[0] == small


def test_a_gate_tallies_its_rounds_and_resumes_them(audit, tallying):
    gate = [*TREE, "--max-luf", "0.99", "--keep", "income", "keep_models=false", "stack_size=1"]
    expected = audit("whole", *gate)[0]
    shutil.rmtree(".oneout")
    tallying()
    assert audit("tallied", *gate)[0] == expected
    assert len(list(Path(".oneout").rglob("*.member"))) == 4
    assert audit("again", *gate) == (expected, "trained 0, reused 181")
