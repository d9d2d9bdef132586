"""The fast path against the plain one, which autograd works out."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from filelock import FileLock
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from oneout.members import Member, Tuning
from oneout.training.compiled import calls
from oneout.training.fit import fit_stack
from oneout.training.networks import new_stack
from oneout.training.objectives import cross_entropy
from oneout.training.recipe import Penalty, Privacy, Recipe
from oneout.training.robust import pgd, trades

from support import assert_same_bits, make_data, uncompiled

RECIPE = Recipe((70, 9), 2, 16, 0.003, 1e-4, "reshuffled")
MEMBERS = [Member(0), Member(1, (3, 4))]


def weights(data, recipe, objective=cross_entropy, members=MEMBERS, penalty=None):
    networks = fit_stack(data, recipe, members, objective=objective, penalty=penalty)
    return torch.cat([each.weights for each in networks]).detach().numpy()


def mostly_zeros(data):
    """Each row keeps one feature in five, and the first row none."""
    rows, columns = np.indices(data.features.shape)
    return replace(data, features=data.features * (((rows + columns) % 5 == 0) & (rows > 0)))


@settings(max_examples=40, phases=[Phase.generate])
@given(
    features=st.integers(1, 100),
    hidden=st.lists(st.integers(1, 150), max_size=3),
    classes=st.sampled_from([2, 2, 3, 8]),
    batch_size=st.sampled_from([1, 5, 16, 50]),
    activation=st.sampled_from(["relu", "leaky_relu"]),
    batches=st.sampled_from(["reshuffled", "held"]),
    dropout=st.sampled_from([0, 0.3]),
    is_sparse=st.booleans(),
    is_weighted=st.booleans(),
)
def test_the_weights_agree_for_any_shape(
    features, hidden, classes, is_sparse, is_weighted, **changes
):
    data = make_data(21, 1, features, classes)
    data = mostly_zeros(data) if is_sparse else data
    data = replace(data, weights=np.linspace(0, 3, 22)) if is_weighted else data
    recipe = replace(RECIPE, hidden=tuple(hidden), weight_decay=0.01, **changes)
    assert calls.compiled_loss(cross_entropy, classes) is not None
    plain = weights(data, recipe, uncompiled(cross_entropy))
    np.testing.assert_allclose(weights(data, recipe), plain, atol=2e-5)


@pytest.mark.parametrize("hidden", [(), (70, 9)])
@pytest.mark.parametrize("norm", ["l2", "linf"])
@pytest.mark.parametrize(("method", "weight"), [(pgd, 0), (pgd, 0.75), (trades, 3)])
def test_the_robust_objectives_agree(method, weight, norm, hidden):
    data, recipe = make_data(33, 1, 20), replace(RECIPE, hidden=hidden, batches="held")
    objective = method(weight, norm=norm, radius=0.5, steps=4, step_size=0.4)
    assert calls.compiled_loss(objective, 2) is not None
    fast = weights(data, recipe, objective)
    np.testing.assert_allclose(fast, weights(data, recipe, uncompiled(objective)), atol=2e-5)
    assert np.abs(fast - weights(data, recipe)).max() > 1e-3


@pytest.mark.parametrize(("classes", "batch_size"), [(2, 16), (3, 1)])
def test_private_training_agrees_also_through_empty_batches(classes, batch_size):
    data = make_data(33, 1, 20, classes)
    data = replace(data, ids=("twice", "twice", *data.ids[2:]))
    recipe = replace(RECIPE, batch_size=batch_size, privacy=Privacy(2.5, 0.05))
    plain = weights(data, recipe, uncompiled(cross_entropy))
    np.testing.assert_allclose(weights(data, recipe), plain, atol=2e-5)


@pytest.mark.parametrize("dropout", [0, 0.5])
def test_neither_skipping_zeros_nor_the_length_of_a_stretch_changes_a_bit(dropout, monkeypatch):
    data, recipe = mostly_zeros(make_data(100, 1, 40)), replace(RECIPE, dropout=dropout)
    assert calls.sparse_form(data.features) is not None
    sparse = weights(data, recipe)
    monkeypatch.setattr(calls, "SPARSE_SHARE", 0)
    monkeypatch.setattr(calls, "STRETCH_ROWS", 32)
    monkeypatch.setattr(calls, "MEMBER_ROWS", 32)
    assert_same_bits(weights(data, recipe), sparse)


def test_how_many_steps_are_made_ready_at_once_changes_no_bit(monkeypatch):
    data, recipe = make_data(100), replace(RECIPE, dropout=0.5)
    whole = weights(data, recipe, uncompiled(cross_entropy))
    monkeypatch.setattr("oneout.training.batches.POSITIONS_AT_ONCE", 100)
    assert_same_bits(weights(data, recipe, uncompiled(cross_entropy)), whole)


@pytest.mark.parametrize(
    "objective", [cross_entropy, pgd(0.5, norm="l2", radius=1, steps=2, step_size=1)]
)
def test_a_neighbour_with_dropout_changes_no_bit(objective):
    data, dropping = make_data(), Member(0, tuning=Tuning(0.003, 0, 0.5, 0))
    beside = weights(data, RECIPE, objective, [dropping, *MEMBERS])[1:]
    assert_same_bits(beside, weights(data, RECIPE, objective))


@pytest.mark.parametrize(("hidden", "classes"), [((20,), 2), ((70, 9), 2), ((20, 20), 5)])
def test_smoothing_counts_the_votes_of_the_noisy_copies(hidden, classes):
    network = new_stack((6,), classes, replace(RECIPE, hidden=hidden), [Member(0)])
    people, noise = torch.randn(57, 6, generator=torch.Generator().manual_seed(0)).split([7, 50])
    logits = torch.stack(list(network.noisy_logits(people, noise)))
    decisions = (logits[..., 0] > 0).long() if classes == 2 else logits.argmax(-1)
    expected = torch.nn.functional.one_hot(decisions, classes).sum(1).float()
    assert torch.equal(calls.smoothed_votes(network, people, noise), expected)
    network.weights.data[0, 0] = np.nan
    assert calls.smoothed_votes(network, people, noise).isnan().any(dim=1).all()


@pytest.mark.parametrize(("favourable", "target"), [(0, 0), (1, 0), (1, 0.08)])
@pytest.mark.parametrize("batches", ["reshuffled", "held"])
def test_the_differential_penalty_agrees(favourable, target, batches):
    data, recipe = make_data(70, 1, 20), replace(RECIPE, batches=batches, dropout=0.2, epochs=4)
    groups = (data.features[:, 0] > 0) + 2 * (data.features[:, 1] > 1)
    penalty = Penalty("differential", 20, target, 1, 0, 0, favourable, groups, np.eye(5))
    fast = weights(data, recipe, penalty=penalty)
    plain = weights(data, recipe, uncompiled(cross_entropy), penalty=penalty)
    np.testing.assert_allclose(fast, plain, atol=2e-5)
    assert not np.array_equal(fast, plain)
    assert np.abs(fast - weights(data, recipe)).max() > 1e-3


def test_a_fit_that_is_cut_short_takes_the_same_steps_in_any_stack(monkeypatch):
    monkeypatch.setattr(calls, "STRETCH_ROWS", 64)
    monkeypatch.setattr(calls, "MEMBER_ROWS", 16)
    data = make_data(400)
    alone, stacked = (fit_stack(data, RECIPE, MEMBERS[:n], most_batches=4)[0] for n in (1, 2))
    assert torch.equal(alone.weights, stacked.weights)


def test_compiled_code_is_not_loaded_while_another_process_may_write_it():
    weights(make_data(), RECIPE)
    entry = calls._take_steps
    with ThreadPoolExecutor() as pool:
        with FileLock(Path(entry.stats.cache_path, calls.LOCK)):
            loading = pool.submit(entry.compile, entry.signatures[0])
            assert wait([loading], timeout=0.2).not_done
        assert loading.result()
