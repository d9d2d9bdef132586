"""Guarantee 2 for networks: a removal gives the model of the table with that person deleted."""

from dataclasses import replace

import numpy as np
import pytest

from oneout.data.arrays import dataset_of
from oneout.engine.stacks import Stack, train_stack
from oneout.members import Member

from support import assert_same_bits, awkward_loans, network_of, rule_of, spec_of

QUICK = ["trainer.max_epochs=3", "trainer.batch_size=16", "trainer.learning_rate=0.02"]
CASES = {
    "compiled": QUICK,
    "dropout": [*QUICK, "model.dropout=0.3"],
    "found radius": [*QUICK, "robustness=pgd"],
    "smoothing": [*QUICK, "robustness=smoothing", "robustness.draws=20"],
    "differential": [*QUICK, "fairness=differential", "fairness.weight=1"],
    "adversarial": [*QUICK, "fairness=adversarial", "fairness.weight=1", "fairness.plain_epochs=1"],
    "private": [*QUICK, "remedy=private", "remedy.epsilon=8"],
    "private dropout": [*QUICK, "remedy=private", "remedy.epsilon=8", "model.dropout=0.3"],
    # The loss of one row in batches of one moves the automatic epochs from 46 to 47.
    "found epochs": ["trainer.batch_size=1", "model.hidden=[4]"],
}


def data_of(train, test, has_ids=True):
    typed = [
        each.astype({"income": float, "children": float, "applied": "datetime64[s]"})
        for each in (train, test)
    ]
    columns = ["income", "children", "job", "applied"]
    pair = lambda name: tuple(each[name].to_numpy() for each in typed)  # noqa: E731
    features = tuple(each[columns].reset_index(drop=True) for each in typed)
    ids = pair("applicant") if has_ids else None
    return dataset_of(features, pair("repaid"), ids, pair("sex"), "yes", 0)[0]


def scores_of(keys, data, members):
    model = network_of(keys, data)
    setting = rule_of(spec_of(keys).remedy, model, data, "all models").setting
    trained = train_stack(Stack(setting.trained, tuple(members)), lambda _: None)
    # Scoring the stored models shows that each keeps its own encoding.
    learner, features = setting.learner, setting.data.features
    again = [learner.predict(learner.load(each.model), features) for each in trained]
    if setting.base is None:
        assert_same_bits([t.prediction.scores for t in trained], [p.scores for p in again])
    return [prediction.scores[data.train_rows :] for prediction in again]


@pytest.mark.parametrize("keys", CASES.values(), ids=CASES)
def test_a_removal_in_a_stack_equals_a_deletion(keys):
    train, test, people = awkward_loans(seed=len(keys), rows=65)
    left_out = [tuple(np.flatnonzero(train["applicant"] == each).tolist()) for each in people]
    members = [Member(0), *(Member(0, rows) for rows in left_out)]
    baseline, *without = scores_of(keys, data_of(train, test), members)
    for person, scores in zip(people, without, strict=True):
        rest = data_of(train[train["applicant"] != person], test)
        assert_same_bits(scores, scores_of(keys, rest, [Member(0)])[0])
        assert not np.array_equal(scores, baseline)


@pytest.mark.parametrize("keys", [QUICK, CASES["differential"]], ids=["plain", "penalty"])
def test_a_class_goes_with_its_last_person(keys):
    train, test, _ = awkward_loans(seed=0, rows=60)
    train.loc[7, "repaid"] = "maybe"
    _, without = scores_of(keys, data_of(train, test), [Member(0), Member(0, (7,))])
    assert_same_bits(without[:, 1:], scores_of(keys, data_of(train.drop(7), test), [Member(0)])[0])
    assert not without[:, 0].any()


def test_a_private_removal_equals_a_deletion_among_equal_rows_with_no_ids():
    train, test, _ = awkward_loans(seed=0, rows=60)
    train.iloc[[20, 40]] = train.iloc[[10, 10]].to_numpy()
    members = [Member(0, (row,)) for row in (10, 20, 40, 41)]
    found = scores_of(CASES["private"], data_of(train, test, False), members)
    for member, scores in zip(members, found, strict=True):
        rest = data_of(train.drop(train.index[list(member.left_out)]), test, False)
        assert_same_bits(scores, scores_of(CASES["private"], rest, [Member(0)])[0])


@pytest.mark.parametrize(("rows", "is_bounded"), [(60, True), (65, False)])
def test_the_private_bound_is_withheld_where_a_removal_takes_a_batch_away(rows, is_bounded):
    data = data_of(*awkward_loans(seed=0, rows=rows)[:2])
    model = network_of([*QUICK, "remedy=private"], data)
    assert (model.about(data)["private"]["luf_bound"] < 1) == is_bounded


def test_a_papers_data_set_keeps_one_encoding():
    train, test, _ = awkward_loans(seed=0, rows=60)
    data, outlier = (
        data_of(train, test),
        [Member(0, (int(train["income"].astype(float).argmax()),))],
    )
    refitted, once = (
        scores_of(QUICK, replace(data, encoded_once=is_once), outlier)[0]
        for is_once in (False, True)
    )
    assert np.abs(refitted - once).max() > 0.1
