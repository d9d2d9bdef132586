"""DP-SGD against Opacus, and the conditions of its bound."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from opacus import GradSampleModule
from opacus.accountants import PRVAccountant, RDPAccountant
from opacus.optimizers import DPOptimizer
from scipy.stats import binom, chisquare
from torch import nn

from oneout.data.dataset import EMPTY
from oneout.data.encoding import Encoding
from oneout.data.public_encoding import public_columns
from oneout.members import Member
from oneout.models.perceptron import PerceptronStack
from oneout.training.accounting import account_for
from oneout.training.batches import Schedule
from oneout.training.fit import fit_stack
from oneout.training.networks import new_stack
from oneout.training.privacy import PoissonSchedule, clipped_sums, private_gradients
from oneout.training.recipe import Privacy, Recipe
from oneout.training.scoring import score_people

from support import as_plain, assert_same_bits, make_data, make_images

RECIPE = Recipe((20, 7), 2, 16, 0.01, 1e-7, "reshuffled", privacy=Privacy(1.0, 0.5))
pytestmark = pytest.mark.filterwarnings("ignore:Full backward hook|Optimal order")


def module(features, classes):
    return nn.Sequential(nn.Linear(features, 9), nn.Tanh(), nn.Linear(9, classes))


def sampled(data, members, batch_size=16):
    return PoissonSchedule.like(Schedule(data, members, batch_size, batch_size, "reshuffled"))


def by_opacus(plain, rows, labels, clip):
    wrapped = GradSampleModule(plain, loss_reduction="sum")
    sgd = torch.optim.SGD(wrapped.parameters(), 1)
    optimiser = DPOptimizer(sgd, noise_multiplier=0, max_grad_norm=clip, expected_batch_size=1)
    nn.functional.cross_entropy(wrapped(rows), labels, reduction="sum").backward()
    norms = sum(each.grad_sample.flatten(1).square().sum(1) for each in plain.parameters()).sqrt()
    assert norms.min() < clip < norms.max()
    optimiser.clip_and_accumulate()
    return [each.summed_grad for each in plain.parameters()]


@pytest.mark.parametrize("factory", [None, module])
@pytest.mark.parametrize("classes", [2, 3])
def test_clipped_gradients_are_opacuss(classes, factory):
    data = make_data(120, features=6, classes=classes)
    batch = sampled(data, [Member(0)], 40).steps(0)(0)
    network, filled = new_stack((6,), classes, RECIPE, [Member(0)], factory), batch.shares[0] > 0
    ours = clipped_sums(network, batch, 1.3 * (batch.shares > 0))
    plain = copy.deepcopy(network.networks[0]) if factory else as_plain(network)
    if factory is None:
        ours = list(as_plain(PerceptronStack(network.architecture, ours[0])).parameters())
    theirs = by_opacus(plain.train(), batch.features[0, filled], batch.labels[0, filled], 1.3)
    for own, expected in zip(ours, theirs, strict=True):
        torch.testing.assert_close(own.detach(), expected, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(("epsilon", "rate", "steps"), [(0.5, 0.04, 2500), (4, 0.0085, 590)])
def test_epsilon_is_opacuss(epsilon, rate, steps):
    account, found = account_for(epsilon, 1e-5, rate, steps), []
    for accountant in (RDPAccountant(), PRVAccountant()):
        for _ in range(steps):
            accountant.step(noise_multiplier=account.noise_multiplier, sample_rate=rate)
        found.append(accountant.get_epsilon(1e-5))
    assert found[1] < account.epsilon == pytest.approx(found[0], rel=1e-6)
    assert 0.99 * epsilon <= account.epsilon <= epsilon
    assert account.luf_bound == pytest.approx(min(np.exp(account.epsilon) - 1 + 1e-5, 1))


def test_batches_are_poisson_and_go_by_the_id_alone():
    data = make_data(200)
    epochs = np.array([sampled(data, [], 20).examples(n, [Member(0)])[0] for n in range(100)])
    sizes = (epochs != EMPTY).sum(axis=2).ravel()
    edges = [-1, 14, 17, 20, 23, 26, 200]
    expected = np.diff(binom.cdf(edges, 200, 0.1)) * len(sizes)
    assert chisquare(np.histogram(sizes, np.add(edges, 0.5))[0], expected).pvalue > 0.001
    assert np.bincount(epochs[epochs != EMPTY]).var() == pytest.approx(1000 * 0.1 * 0.9, rel=0.3)
    turned = replace(data, ids=data.ids[199::-1] + data.ids[200:])
    first, without = sampled(turned, [], 20).examples(0, [Member(0), Member(0, (7,))])
    for whole, rest in zip(first, without, strict=True):
        assert list(rest) == [*whole[whole != 7], *[EMPTY] * (7 in whole)]
    for own, other in zip(epochs[0], first, strict=True):
        assert set(own[own != EMPTY]) == set(199 - other[other != EMPTY])


def test_one_person_moves_a_step_by_at_most_the_clip_however_many_their_rows():
    data = make_data(40)
    data = replace(data, ids=("many",) * 10 + data.ids[10:], features=50 * data.features)
    data.features[:10], data.labels[:10] = data.features[0], 0
    members = [Member(0), Member(0, tuple(range(10)))]
    schedule, network = sampled(data, members, 40), new_stack((3,), 2, RECIPE, members)
    network.weights.data[:, network.architecture.layout[-1, 3]] = 500
    (gradient,) = private_gradients(Privacy(0.7, 2), schedule)(network, schedule.steps(0)(0))
    assert 40 * (gradient[0] - gradient[1]).norm() == pytest.approx(0.7, rel=1e-3)


@pytest.mark.parametrize("factory", [None, module])
def test_a_step_with_no_rows_adds_noise_of_the_stated_size(factory):
    data, member = make_data(40, features=60), Member(0, tuple(range(40)))
    schedule, network = sampled(data, [member]), new_stack((60,), 2, RECIPE, [member], factory)
    batch = schedule.steps(0)(0)
    gradients = private_gradients(Privacy(3, 2), schedule)(network, batch)
    noise = torch.cat([each.flatten() for each in gradients])
    assert batch.active == [True]
    assert int(noise.count_nonzero()) == (569 if factory else 61 * 20 + 21 * 7 + 8)
    assert noise[noise != 0].std() == pytest.approx(3 * 2 / 16, rel=0.1)


@pytest.mark.parametrize(
    ("data", "changes"),
    [
        (make_data(70), {"dropout": 0.3}),
        (make_data(70), {"optimiser": "sgd", "hidden": ()}),
        (make_data(70, classes=3), {"hidden": ()}),
        (make_images(), {"filters": (3,), "dropout": 0.5}),
    ],
)
def test_private_scores_depend_on_the_member_alone(data, changes):
    def scores(members):
        return [
            score_people(n, data.features)
            for n in fit_stack(data, replace(RECIPE, **changes), members)
        ]

    members = [Member(0), Member(1), Member(0, (5,))]
    together = scores(members)
    assert_same_bits(scores(members[2:]), together[2:])
    assert not np.array_equal(together[0], together[2])


def test_the_public_encoding_learns_nothing_from_any_row():
    frame = pd.DataFrame(
        {
            "age": [20, 40, None],
            "debt": [-5, 0, 1e9],
            "job": ["a", "b", None],
            "day": pd.to_datetime(["2024-01-01", "1990-05-01", None]),
        }
    )
    whole, first = (
        Encoding(public_columns(each, {"age": (18, 98)})) for each in (frame, frame[:1])
    )
    assert whole == first
    matrix = whole.apply(frame)
    assert np.array_equal(matrix[1:], first.apply(frame[1:]))
    assert np.abs(matrix).max() < 3
    assert len(np.unique(matrix, axis=0)) == 3
