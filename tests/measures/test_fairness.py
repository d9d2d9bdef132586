"""Group fairness against AIF360 and fairlearn, on random tables."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_difference, demographic_parity_ratio
from hypothesis import given
from hypothesis import strategies as st

import oneout
from oneout.measures.bootstrap import resampled_counts
from oneout.measures.fairness import Intersections, parity


def random_table(seed, rows):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {"race": random.integers(3, size=rows), "sex": random.integers(2, size=rows)}
    )
    return table.assign(y=(random.random(rows) < random.random(3)[table["race"]]).astype(float))


@given(st.integers(0, 10**6), st.integers(12, 400))
def test_epsilon_is_aif360s_smoothed_differential_fairness(seed, rows):
    from aif360.datasets import BinaryLabelDataset
    from aif360.metrics import BinaryLabelDatasetMetric

    table = random_table(seed, rows)
    theirs = BinaryLabelDataset(
        df=table, label_names=["y"], protected_attribute_names=["race", "sex"]
    )
    ours = oneout.from_scores(table["y"], [table["y"]], groups=table[["race", "sex"]]).summary[
        "fairness"
    ]
    expected = BinaryLabelDatasetMetric(theirs).smoothed_empirical_differential_fairness(1.0)
    assert ours["epsilon_all"] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_unsmoothed_rates_are_fairlearns(seed):
    table = random_table(seed, 200)
    groups, rows = (
        Intersections.of({n: table[n].to_numpy() for n in ("race", "sex")}),
        np.arange(200),
    )
    sides = {"race": table["race"] == 2, "sex": table["sex"] == 1}
    sides["marginalised"] = sides["race"] & sides["sex"]
    for split, inside in groups.splits({"race": "2", "sex": "1"}).items():
        ours = parity(
            groups.counts(rows, table["y"].to_numpy()), groups.counts(rows), inside, prior=0
        )
        for name, theirs, scale in (
            ("delta", demographic_parity_difference, 1),
            ("p_rule", demographic_parity_ratio, 100),
        ):
            assert ours[name] == pytest.approx(
                scale * theirs(table["y"], table["y"], sensitive_features=sides[split])
            )


def test_a_small_group_never_sets_epsilon_silently():
    scores, groups = [0.9, 0.1] * 40 + [0.1] * 9, ["a"] * 40 + ["b"] * 40 + ["c"] * 9
    found = oneout.from_scores(scores, [scores], groups=groups).summary["fairness"]
    assert (found["epsilon"], found["small_groups"]) == (0, {"c": 9})
    assert found["epsilon_all"] == pytest.approx(np.log(10))


def test_a_person_is_resampled_with_all_their_rows():
    counts = resampled_counts(np.array([0, 1, 2]), np.array(["ann", "ann", "bo"]), 3)
    assert (counts[:, 0] == counts[:, 1]).all()
    assert set(counts[:, 0] + counts[:, 2]) == {2}
    assert counts[:, 0].mean() == pytest.approx(1, abs=0.05)
