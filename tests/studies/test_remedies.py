"""The audited votes: the proof by deleting each person from the raw data, and the referrals."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import ExtraTreeClassifier

from oneout.data.arrays import dataset_of
from oneout.engine.plan import plan_audit
from oneout.engine.rule import Decider
from oneout.engine.setting import pooled
from oneout.measures.decisions import REFERRED, is_nearly_constant
from oneout.measures.rules import Threshold
from oneout.members import Member
from oneout.methods.estimator import Estimator
from oneout.remedies.partitioned import Partitioned
from oneout.remedies.selective import Selective
from oneout.runner.job import Job, Retrainings

from support import network_of, rule_of

QUICK = ["trainer.max_epochs=4", "trainer.learning_rate=0.1", "model.hidden=[4]"]
THREE_PARTS = Partitioned(name="partitioned", n_parts=3)


def pipeline():
    columns = make_column_transformer((StandardScaler(), ["x"]), (OneHotEncoder(), ["job"]))
    return make_pipeline(columns, ExtraTreeClassifier())


def table(seed, classes, has_ids, rows=16, without=None):
    """Few values give duplicates and ties. Class 0 and the job `rare` have one row each."""
    random = np.random.default_rng(seed)
    x, job = random.integers(4, size=rows + 40), random.choice(["a", "b"], rows + 40).astype(object)
    y = 1 + np.where(random.random(len(x)) < 0.8, x, random.integers(9, size=len(x))) % (
        classes - 1
    )
    y[:3], job[3], ids = [0, 1, classes - 1], "rare", np.arange(len(x)) // 2
    X, kept = pd.DataFrame({"x": x * 1.0, "job": job}), np.arange(rows)
    if without is not None:
        kept = kept[(ids[:rows] if has_ids else kept) != without]
    pair = (ids[kept], ids[rows:]) if has_ids else None
    y[-1] = 0
    sides = (X.iloc[kept].reset_index(drop=True), X[rows:].reset_index(drop=True))
    return dataset_of(sides, (y[kept], y[rows:]), pair, None, None, 0)[0]


@cache
def tried(kind):
    data = table(0, 3, False)
    if kind == "network":
        return network_of(QUICK, data)
    model = Estimator("pipeline", pipeline)
    return model.after(model.preflight(data, 0)())


TRAINED = {}


def load(setting, member):
    """A part is trained again only if what it learns from differs."""
    learner, data = setting.learner, setting.data
    rows = getattr(learner, "rows", np.arange(data.train_rows))
    seen = (data.take(rows).to_numpy().tolist(), data.labels[rows].tolist(), data.classes)
    key = repr(
        (
            seen,
            getattr(learner, "learner", learner).identity(),
            member,
            np.isin(rows, member.left_out).tolist(),
        )
    )
    if key not in TRAINED:
        (TRAINED[key],) = learner.fit(data, [member], lambda _: None)
    return learner.predict(TRAINED[key], data.features)


@pytest.mark.parametrize("kind", ["network", "estimator"])
def test_no_certified_person_flips_when_anyone_is_deleted_from_the_file(kind):
    seen = np.zeros(2)

    @settings(max_examples=7, phases=[Phase.generate])
    @given(st.integers(0, 10**6), st.integers(3, 5), st.integers(3, 6), st.booleans())
    def check(seed, classes, parts, has_ids):
        model, remedy = tried(kind), Partitioned(name="partitioned", n_parts=parts)
        if kind == "estimator":
            known = len(table(seed, classes, has_ids).classes)
            model = replace(model, tried=replace(model.tried, targets=tuple(range(known))))

        def decided(without):
            data = table(seed, classes, has_ids, without=without)
            decider = Decider(rule_of(remedy, model, data), load)
            return decider(Member(0)).decisions[-40:], decider.radius(Member(0))[-40:]

        baseline, radius = decided(None)
        flipped = np.any([decided(n)[0] != baseline for n in range(8 if has_ids else 16)], axis=0)
        assert not (flipped & (radius >= 1)).any()
        seen[:] += (radius >= 1).sum(), flipped.sum()

    check()
    assert seen.min() > 20


def audit(remedy, data):
    rule = rule_of(remedy, tried("estimator"), data)
    main = Retrainings(rule, plan_audit(data, 0, range(data.possible_removals)))
    return Job(data, main, remedy.settings())


def test_a_removal_retrains_one_part_and_gives_what_deleting_the_person_gives():
    remedy, data = THREE_PARTS, table(1, 3, True, rows=30)
    job = audit(remedy, data)
    assert sum(map(len, pooled(job.fits).values())) <= 3 + 15
    findings = job.findings(load)
    for removed, audited in zip(findings.removals["id"], findings.scores.dense(), strict=True):
        smaller = audit(remedy, table(1, 3, True, rows=30, without=int(removed)))
        scores = Decider(smaller.main.rule, load)(Member(0)).scores
        assert np.array_equal(scores[-40:], audited[-40:])
    unseen = findings.people.query("split == 'test'")
    assert findings.summary["certified"]["test"] == (unseen["certified_radius"] > 0).mean()
    assert findings.people.query("certified_radius > 0")[["flips", "self_flips"]].max().max() == 0


def test_the_spelling_that_a_category_is_given_changes_no_part():
    """The reader takes the commonest spelling, which one person's removal can change."""
    data = table(1, 3, False, rows=40)
    respelled = replace(data, features=data.features.replace({"job": {"b": "B"}}))
    model = tried("network")
    first, second = (
        Decider(rule_of(THREE_PARTS, model, d), load)(Member(0)) for d in (data, respelled)
    )
    assert np.array_equal(first.scores, second.scores)


def test_deleting_a_row_with_no_id_leaves_the_others_keys_for_private_sampling():
    model = network_of([*QUICK, "remedy=private"], table(1, 3, False))
    whole, smaller = (model.fed(table(1, 3, False, without=row))[0] for row in (None, 5))
    assert len(set(whole.ids[:16])) == 16
    assert set(smaller.ids[:15]) < set(whole.ids[:16])


def test_a_threshold_applies_inside_each_part():
    data = table(1, 3, False, rows=90)
    data = replace(data, labels=data.labels // 2, classes=("no", "yes"))
    model = tried("network")
    rule = rule_of(THREE_PARTS, model, data, "no models", Threshold(1, 0.6))
    own = np.array([load(*ballot).scores[:, 1] for ballot in rule.ballots(Member(0))])
    assert ((own > 0.5) & (own < 0.6)).any()
    np.testing.assert_allclose(Decider(rule, load)(Member(0)).scores[:, 1], (own >= 0.6).mean(0))


def test_moves_to_and_from_a_referral_are_counted_apart():
    findings = audit(
        Selective(name="selective", n_models=8, alpha=0.3), table(2, 3, False)
    ).findings(load)
    (scores, baseline), unseen = findings.scores.baseline, slice(16, None)
    second, first = np.sort(np.round(8 * scores).astype(int))[:, -2:].T
    doubtful = [binomtest(a, a + b).pvalue > 0.3 for a, b in zip(first, second, strict=True)]
    assert list(baseline == REFERRED) == doubtful == list(findings.people["decision"] == "referred")
    without, baseline = (
        findings.scores.changes.decisions_about(range(16, 56)),
        baseline[unseen],
    )
    moved = ((without == REFERRED) != (baseline == REFERRED)).any(axis=0)
    flipped = ((without != baseline) & (without >= 0) & (baseline >= 0)).any(axis=0)
    summary = findings.summary
    assert summary["referral_moves"]["test"] == moved.mean() > 0
    assert summary["luf"]["test"] == flipped.mean() != (moved | flipped).mean()
    assert summary["referred"]["test"] == (baseline == REFERRED).mean() > 0
    assert summary["accuracy"]["test"] == (baseline == table(2, 3, False).labels[unseen]).mean()


@pytest.mark.parametrize(
    ("counts", "is_constant"), [((96, 2, 2), True), ((30, 0, 70), True), ((30, 20, 50), False)]
)
def test_referring_people_does_not_hide_a_constant_model(counts, is_constant):
    decisions = np.repeat([REFERRED, 0, 1], counts)
    assert is_nearly_constant(decisions, np.arange(100) % 2) == is_constant
