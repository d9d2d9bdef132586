"""Guarantees 1 to 3 for a user's torch module, with dropout and batch statistics."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from oneout.errors import InputError
from oneout.learners.network import Method, NetworkLearner
from oneout.learners.network_preflight import preflight_network
from oneout.members import Member
from oneout.models.stack import Step
from oneout.perturbations.controls import CONTROLS
from oneout.training.networks import new_stack
from oneout.training.objectives import cross_entropy
from oneout.training.recipe import Recipe

from support import epoch_order, make_data

RECIPE = Recipe((5,), 3, 16, learning_rate=0.01, adam_epsilon=1e-7, batches="reshuffled")


def noisy(features, classes):
    layers = [nn.Linear(features, 9), nn.BatchNorm1d(9), nn.ReLU(), nn.Dropout(0.3)]
    return nn.Sequential(*layers, nn.Linear(9, classes))


def plain(features, classes):
    return nn.Sequential(nn.Linear(features, 9), nn.Tanh(), nn.Linear(9, classes))


class Restless(nn.Linear):
    def forward(self, rows):
        return super().forward(nn.functional.dropout(rows))


class Centred(nn.Linear):
    def forward(self, rows):
        return super().forward(rows - rows.mean(dim=0) * self.training)


def scores(data, members, factory=noisy, recipe=RECIPE, features=None):
    learner = NetworkLearner(recipe, (3,), len(data.classes), factory)
    scored = data.features if features is None else features
    return [learner.predict(m, scored).scores for m in learner.fit(data, members, lambda _: None)]


def test_a_member_depends_on_itself_alone():
    data = make_data(33)
    members = [Member(0), Member(0, (4,)), *(each.member(None, Member(0), 0) for each in CONTROLS)]
    together = scores(data, members)
    assert np.array_equal(scores(data, members[::-1]), together[::-1])
    assert np.array_equal(scores(data, members[1:2])[0], together[1])
    assert not np.array_equal(together[0], together[1])


def test_a_left_out_row_is_in_no_batch_statistic():
    data, held = make_data(40), replace(RECIPE, batches="held")
    poisoned = replace(data, features=data.features.copy())
    poisoned.features[4] = np.nan
    for recipe in (RECIPE, held):
        (expected,) = scores(data, [Member(0, (4,))], recipe=recipe)
        (found,) = scores(poisoned, [Member(0, (4,))], recipe=recipe, features=data.features)
        assert np.array_equal(found, expected)


def test_a_module_trains_as_in_a_plain_loop():
    data, members = make_data(33, classes=3), [Member(0), Member(0, (4,))]
    features, labels = torch.tensor(data.features), torch.tensor(data.labels)
    for member, stacked in zip(members, scores(data, members, plain), strict=True):
        network = new_stack((3,), 3, RECIPE, [member], plain).networks[0]
        adam = torch.optim.Adam(network.parameters(), 0.01, eps=1e-7)
        for epoch in range(3):
            for rows in torch.tensor(epoch_order(member, 33, epoch, "reshuffled")).split(16):
                adam.zero_grad()
                nn.functional.cross_entropy(network(features[rows]), labels[rows]).backward()
                adam.step()
        np.testing.assert_allclose(stacked, network(features).softmax(1).detach(), atol=2e-5)


@pytest.mark.parametrize("factory", [None, noisy, lambda features, _: nn.Linear(features, 1)])
def test_a_stored_network_scores_the_same_and_is_no_pickle(factory):
    data, learner = make_data(), NetworkLearner(RECIPE, (3,), 2, factory)
    (model,) = learner.fit(data, [Member(3)], lambda _: None)
    stored = learner.dump(model)
    assert stored[8:9] == b"{"
    before, after = (learner.predict(m, data.features) for m in (model, learner.load(stored)))
    assert np.array_equal(before.scores, after.scores)


def test_a_factory_that_returns_one_module_every_time_is_refused():
    shared = plain(3, 2)
    with pytest.raises(TypeError, match="share a layer"):
        preflight_network(NetworkLearner(RECIPE, (3,), 2, lambda *_: shared), make_data(), 0)


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        (nn.Linear(3, 5), r"shape \(2, 2\)"),
        (nn.Sequential(nn.Linear(3, 2), nn.Softmax(1)), "must return logits"),
        (Restless(3, 2), "random outside training"),
        ("a string", "must return a torch.nn.Module"),
    ],
)
def test_a_wrong_module_is_named(module, cause):
    with pytest.raises(TypeError, match=cause):
        scores(make_data(), [Member(0)], lambda *_: module)


@pytest.mark.parametrize(
    "factory", [lambda f, c: nn.Sequential(nn.Dropout(), nn.Linear(f, c)), Centred]
)
def test_an_empty_place_moves_no_dropout_and_is_in_no_mean(factory):
    stack, rows = new_stack((3,), 2, RECIPE, [Member(0)] * 2, factory), torch.rand(1, 32, 3)
    filled = np.arange(32) != np.array([[-1], [4]])
    full, holed = stack(rows * torch.tensor(filled)[..., None], Step([Member(0)] * 2, 0, 0, filled))
    expected = stack.networks[0](rows[0, filled[1]]) if factory is Centred else full[filled[1]]
    assert torch.equal(holed[filled[1]], expected)


def leaky():
    return lambda network, batch: cross_entropy(network, batch) * batch.features.abs().mean()


def test_an_objective_that_reads_other_members_is_refused():
    with pytest.raises(InputError, match="Two trainings"):
        preflight_network(NetworkLearner(RECIPE, (3,), 2, method=Method(leaky, {})), make_data(), 0)
