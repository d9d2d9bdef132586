from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from oneout.measures.changes import COLUMNS, FlipStats, Reduced
from oneout.measures.curves import luf_by_removals
from oneout.measures.decisions import Prediction, is_nearly_constant
from oneout.measures.effects import caused, loo_stability
from oneout.measures.flips import NEVER, count_flips
from oneout.measures.groups import groups_of
from oneout.measures.seeds import chance_luf, randomised_luf
from oneout.measures.shares import interval, wilson

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS)
def test_flips_follow_the_definition(seed):
    random = np.random.default_rng(seed)
    baseline, without = random.integers(3, size=9), random.integers(3, size=(4, 9))
    removed, is_train = random.permutation(6)[:4], np.arange(9) < 6
    first, *members = (Prediction(np.eye(3)[each], each) for each in (baseline, *without))
    stats = FlipStats.of(first, zip(members, removed[:, None], strict=True))
    flips = count_flips(stats.changes, is_train, 3)
    changed = [(m, p) for m in range(4) for p in range(9) if without[m, p] != baseline[p]]
    others = [(m, p) for m, p in changed if removed[m] != p]
    for person in range(9):
        flippers = [m for m, p in others if p == person]
        assert flips.by_others[person] == len(flippers)
        assert flips.first[person] == min(flippers, default=NEVER)
        assert flips.luf[person] == bool(flippers)
        assert flips.luf_paper[person] == any(p == person for _, p in changed)
    for member in range(4):
        assert flips.of_train[member] == sum(m == member and p < 6 for m, p in others)
        assert flips.of_test[member] == sum(m == member and p >= 6 for m, p in others)


def random_members(random, count):
    scores = random.dirichlet(np.ones(3), (count, 9)).astype(np.float32)
    return [Prediction(each, each.argmax(axis=1)) for each in scores]


@given(SEEDS)
def test_statistics_merge_in_any_order_and_follow_the_definitions(seed):
    random = np.random.default_rng(seed)
    baseline, *members = random_members(random, 7)
    removed, labels = [[n, 8][: 1 + n % 2] for n in range(6)], random.integers(3, size=9)
    whole, parts = FlipStats.of(baseline, zip(members, removed, strict=True)), []
    for share in np.array_split(random.permutation(6), 3):
        parts.append(FlipStats(baseline))
        for n in share:
            parts[-1].update(10 * n, members[n], removed[n])
        parts[0].merge(Reduced.unpacked(parts[-1].reduced.packed))
        assert parts[0].changes.members == 2 * len(parts)
    for name in COLUMNS:
        assert np.array_equal(getattr(parts[0].changes, name), getattr(whole.changes, name))
    decisions = np.array([member.decisions for member in members])
    assert np.array_equal(whole.changes.decisions_about([2, 8]), decisions[:, [2, 8]])
    assert np.array_equal([whole.changes.decisions_of(n) for n in range(6)], decisions)
    for person in range(9):
        others = [
            m.scores[person] for m, rows in zip(members, removed, strict=True) if person not in rows
        ]
        seen = np.array([baseline.scores[person], *others])
        assert np.array_equal(parts[0].low[person], seen.min(axis=0))
        assert np.array_equal(parts[0].high[person], seen.max(axis=0))
        assert parts[0].largest_change[person] == np.abs(seen - seen[0]).max()
    differs = (decisions == labels) != (baseline.decisions == labels)
    expected = np.mean([differs[n, rows].mean() for n, rows in enumerate(removed)])
    assert loo_stability(whole.changes, np.array([1, 2] * 3), labels) == expected


@given(SEEDS)
def test_a_removal_causes_the_flips_that_holding_the_batches_keeps(seed):
    random = np.random.default_rng(seed)
    (baseline, *members), fragile = random_members(random, 9), random.random(9) < 0.3
    first, held = (FlipStats.of(baseline, ((m, ()) for m in members[n::2])).changes for n in (0, 1))
    without, kept = (np.array([m.decisions for m in members[n::2]]) for n in (0, 1))
    expected = np.argwhere((without != baseline.decisions) & (without == kept) & ~fragile)
    found = caused(first, held, fragile)
    assert np.array_equal(np.column_stack([found.member, found.person]), expected)


@given(st.integers(1, 500), st.floats(0, 1))
def test_the_interval_is_scipys_wilson(size, share):
    count = round(size * share)
    expected = binomtest(count, size).proportion_ci(method="wilson")
    assert wilson(count / size, size) == pytest.approx(list(expected))


@given(SEEDS)
def test_the_curve_is_the_mean_over_every_choice_of_removals(seed):
    flipped = np.random.default_rng(seed).random((5, 12)) < 0.25
    expected = [
        np.mean([flipped[list(chosen)].any(axis=0).mean() for chosen in combinations(range(5), k)])
        for k in range(1, 6)
    ]
    assert luf_by_removals(flipped.sum(axis=0), 5) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("approved", "deserving", "constant"),
    [(1000, 700, True), (950, 700, True), (900, 700, False), (985, 980, False), (999, 980, True)],
)
def test_nearly_constant_allows_for_rare_classes(approved, deserving, constant):
    decisions, labels = ((np.arange(1000) < count).astype(int) for count in (approved, deserving))
    assert is_nearly_constant(decisions, labels) == constant


def test_the_interval_resamples_people_where_one_has_several_rows():
    marked = np.arange(200) < 40
    repeated = interval(np.repeat(marked, 10), np.repeat(np.arange(200), 10))
    assert repeated == pytest.approx(wilson(0.2, 200), abs=0.015)
    assert interval(np.zeros(2000, bool), np.repeat(np.arange(200), 10)) == wilson(0, 200)


def test_a_few_repeated_people_do_not_narrow_the_interval():
    low, high = interval(np.arange(38) < 2, np.minimum(np.arange(38), 34))
    assert 0 <= low <= wilson(2 / 38, 38)[0] < wilson(2 / 38, 38)[1] <= high


def test_groups_cover_each_column_and_each_intersection():
    random = np.random.default_rng(0)
    columns = {name: random.choice(["x", "y"], 80) for name in "abc"}
    groups = list(groups_of(columns))
    assert len(groups) == 3 * 2 + 3 * 4 + 8
    for group, rows in groups:
        inside = np.all([columns[name] == value for name, value in group.items()], axis=0)
        assert list(rows) == list(np.flatnonzero(inside))


def test_the_randomised_luf_is_at_chance_unless_a_removal_acts_in_every_seed():
    decisions = np.random.default_rng(0).integers(3, size=(8, 20, 2000))
    assert randomised_luf(decisions).mean() == pytest.approx(chance_luf(decisions).mean(), abs=0.02)
    decisions[:] = 0
    decisions[:, 5] = 2
    assert (randomised_luf(decisions).mean(), chance_luf(decisions).mean() < 0.4) == (1, True)
