"""The shortcut against a loop that refits the pipeline on the raw table."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oneout.measures.decisions import Prediction
from oneout.measures.rules import TOP_CLASS, Threshold
from oneout.shortcut import screening
from oneout.shortcut.bounds import Curvature
from oneout.shortcut.cover import Cover
from oneout.shortcut.newton import Steps
from oneout.shortcut.removed import AnyPeople, EachPerson
from oneout.shortcut.verdicts import Verdicts

from linear_cases import Case

pytestmark = [pytest.mark.filterwarnings("ignore:Found unknown"), pytest.mark.xdist_group("linear")]
SEEDS = range(16)
case_of = cache(Case)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_refit_lies_within_its_bound_after_every_step(seed):
    case = case_of(seed)
    at = case.expansion()
    steps, removals = Steps(at), np.arange(len(case.refits))
    real = np.array([each.decision_function(at.data.features) for each in case.refits])
    for _ in range(25):
        allowed = np.outer(steps.error + steps.slack, at.lengths) + at.rounding
        assert (np.abs(at.logits + steps.changes(removals, slice(None)) - real) <= allowed).all()
        assert (np.abs(real - at.logits) <= np.outer(steps.reach(removals), at.lengths)).all()
        steps.improve(removals[steps.can_improve(removals)])
    assert np.mean(steps.error < 1e-6) > 0.3


@pytest.mark.parametrize("seed", SEEDS)
def test_an_audit_and_its_scoring_equal_brute_force(seed, tallying):
    case = case_of(seed)
    everyone = pd.concat([case.X, case.X_test])
    flips, is_own = case.flips(everyone), np.zeros((len(case.refits), len(everyone)), bool)
    is_own[case.ids, np.arange(case.rows)] = True
    scores = np.array([each.predict_proba(everyone) for each in (case.baseline, *case.refits)])
    scores = scores[:, np.arange(len(everyone)), case.decisions(case.baseline, everyone) * 1]
    scores[1:][is_own] = np.nan

    solved = case.audit()
    tallying()
    bounded = case.audit()
    for audit in (solved, bounded):
        assert audit.summary["exhaustive"] and not audit.summary["shortcut"]["uncounted"]["all"]
        assert audit.people["flips"].tolist() == (flips & ~is_own).sum(axis=0).tolist()
        assert audit.people["self_flips"].tolist() == (flips & is_own).sum(axis=0).tolist()
        by_id = audit.removals.set_index(audit.removals["id"].astype(int)).sort_index()
        assert by_id["test_flips"].tolist() == flips[:, case.rows :].sum(axis=1).tolist()
        assert (audit.people["score_low"] <= np.nanmin(scores, axis=0) + 1e-6).all()
        assert (audit.people["score_high"] >= np.nanmax(scores, axis=0) - 1e-6).all()
    assert np.allclose(solved.people["score_low"], np.nanmin(scores, axis=0), atol=2e-6)
    assert (
        bounded.score(case.X_test)["flips"].tolist() == flips[:, case.rows :].sum(axis=0).tolist()
    )


def wrong_verdicts(case):
    at = case.expansion()
    scores = case.baseline.predict_proba(case.X_test).astype(np.float32)
    baseline = Prediction(scores, case.decisions(case.baseline, case.X_test) * 1)
    rule = Threshold(1, case.threshold) if case.threshold else TOP_CLASS
    screen = Verdicts(Cover.of(at.fitted, at.data), baseline, rule, [at.scored(case.rows)])
    found, flips = screen.run(np.arange(len(case.refits))), case.flips(case.X_test)
    claimed = np.zeros_like(flips)
    claimed[found.stats.changes[:2]], claimed[found.refits] = True, flips[found.refits]
    is_wrong = claimed.any(axis=0) != flips.any(axis=0)
    is_wrong |= flips.sum(axis=0) > claimed.sum(axis=0) + found.uncounted
    return (is_wrong | (claimed & ~flips).any(axis=0)).sum(), found.uncounted.sum()


def test_with_no_budget_for_counting_the_verdicts_are_still_exact(monkeypatch):
    monkeypatch.setattr(screening, "SOLVED_CELLS", 0)
    monkeypatch.setattr(screening, "REFITTED_ROWS", 0)
    wrong, uncounted = np.sum([wrong_verdicts(case_of(seed)) for seed in SEEDS], axis=0)
    assert wrong == 0 < uncounted


def test_these_cases_show_it_if_the_error_term_is_dropped(monkeypatch):
    monkeypatch.setattr(Curvature, "step_error", lambda self, gradient: 0 * gradient)
    assert np.mean([wrong_verdicts(case_of(seed))[0] > 0 for seed in SEEDS]) > 0.5


@pytest.mark.parametrize("seed", [1, 2, 4, 7, 8])
def test_the_lower_bound_holds_against_all_pairs_and_each_set_flips(seed):
    case = Case(seed, rows=30, strength=0.02)
    audit, people = case.audit(), case.X_test
    pairs = combinations(range(len(case.refits)), 2)
    by_pairs = np.array([case.decisions(case.without(pair), people) for pair in pairs])
    decisions = case.decisions(case.baseline, people)
    by_one, by_two = case.flips(people).any(axis=0), (by_pairs != decisions).any(axis=0)
    for row, person in enumerate(people.index):
        found = audit.explain(person)
        assert (found.fewest_removals == 1) == by_one[row]
        assert found.fewest_removals <= 2 or not by_two[row]
        if found.flipping_set:
            refit = case.without(list(map(int, found.flipping_set)))
            assert case.decisions(refit, people)[row] != decisions[row]
            assert len(found.flipping_set) >= found.fewest_removals


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 2**32 - 1))
def test_statistics_without_people_equal_numpys_and_lie_in_their_intervals(seed):
    random = np.random.default_rng(seed)
    owner = np.unique(random.integers(14, size=25), return_inverse=True)[1]
    values, gaps = random.integers(6, size=25) ** 2.0, random.random(25) < 0.3
    shift, shares = random.choice([-1.5, 0, 0.5], owner.max() + 1), [0, 0.25, 0.5, 1]

    def figures(removed, shift):
        quantiles = removed.quantiles(values, shares, gaps, shift)
        return [removed.mean_shift(values), removed.variance(values, gaps, shift), *quantiles]

    def by_numpy(people, shift):
        kept = ~np.isin(owner, people)
        moved = (values + shift * gaps)[kept]
        return [values[kept].mean() - values.mean(), moved.var(), *np.quantile(moved, shares)]

    expected = [by_numpy([person], each) for person, each in enumerate(shift)]
    assert np.allclose(np.transpose(figures(EachPerson(owner), shift)), expected)
    bounds = figures(AnyPeople(owner, 3), np.full(3, 0.5))
    for people in combinations(range(owner.max() + 1), 3):
        for bound, value in zip(bounds, by_numpy(people, 0.5), strict=True):
            assert bound.low[2] - 1e-9 <= value <= bound.high[2] + 1e-9
