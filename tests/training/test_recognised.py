"""A user's plain perceptron on the compiled path, against the same module on the plain one."""

import numpy as np
import pytest
import torch
from torch import nn

from oneout.data.dataset import Dataset
from oneout.members import Member
from oneout.models.recognised import recognised
from oneout.models.stack import Step
from oneout.training.fit import fit_stack
from oneout.training.networks import new_stack
from oneout.training.objectives import cross_entropy, squared_error
from oneout.training.recipe import Recipe

random = np.random.default_rng(0)
FEATURES = random.normal(size=(70, 5)).astype(np.float32)
RECIPE = Recipe((), 3, 16, 0.01, 1e-7, "reshuffled", weight_decay=0.01)


class Own(nn.Module):
    def __init__(self, features, outputs, last=None):
        super().__init__()
        self.calls = 0
        self.second, self.first, self.last = (
            nn.Linear(9, outputs),
            nn.Linear(features, 9),
            last or nn.Identity(),
        )

    def forward(self, rows):
        return self.last(self.second(torch.relu(self.first(rows))))


def leaky(features, outputs):
    layers = nn.Linear(features, 20), nn.LeakyReLU(), nn.Linear(20, 3), nn.LeakyReLU()
    return nn.Sequential(nn.Sequential(*layers), nn.Dropout(0), nn.Linear(3, outputs))


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("factory", [Own, leaky, nn.Linear])
def test_it_trains_as_the_module_does_and_alone_as_in_a_stack(factory, classes, monkeypatch):
    labels = random.integers(classes, size=70) if classes else random.normal(size=70)
    data = Dataset("", FEATURES, labels, (), tuple("abc"[:classes]), 65)
    members, objective = [Member(0), Member(1, (3,))], cross_entropy if classes else squared_error

    def weights(members):
        networks = fit_stack(data, RECIPE, members, factory=factory, objective=objective)
        return [nn.utils.parameters_to_vector(each.parameters()).detach() for each in networks]

    assert recognised(factory(5, 2)) is not None
    fast = weights(members)
    assert torch.equal(fast[1], weights(members[1:])[0])
    monkeypatch.setattr("oneout.training.fit.recognised", lambda module: None)
    for first, second in zip(fast, weights(members), strict=True):
        assert torch.allclose(first, second, atol=1e-4)


class Dropping(nn.Module):
    def __init__(self, features, outputs):
        super().__init__()
        first = nn.Linear(features, 20), nn.Dropout(0.2), nn.ReLU(), nn.Linear(20, 9), nn.ReLU()
        self.hidden, self.last = nn.Sequential(*first), nn.Linear(9, outputs)

    def forward(self, rows):
        return self.last(nn.functional.dropout(self.hidden(rows), 0.6, self.training))


def test_with_dropout_it_trains_as_the_module_does_under_the_same_masks(monkeypatch):
    data = Dataset("", FEATURES, random.integers(2, size=70), (), ("a", "b"), 64)
    assert recognised(Dropping(5, 2)).dropout == [0.2, 0.6]
    (fast,) = fit_stack(data, RECIPE, [Member(0)], factory=Dropping)
    steps = [Step([Member(0)], e, n, np.ones((1, 16), bool)) for e in range(3) for n in range(4)]
    noise = (
        step.uniform(width, depth)[0] for step in steps for depth, width in enumerate([32, 16])
    )

    def masked(units, rate, training, inplace=False):
        return units * (next(noise)[:, : units.shape[1]] >= rate) / (1 - rate)

    module = new_stack((5,), 2, RECIPE, [Member(0)], Dropping).networks[0]
    adam = torch.optim.Adam(module.parameters(), 0.01, eps=1e-7, weight_decay=0.01)
    monkeypatch.setattr(nn.functional, "dropout", masked)
    for epoch in range(3):
        for rows in data.epoch_order(Member(0), epoch, False).reshape(4, 16):
            adam.zero_grad()
            logits = module(torch.tensor(FEATURES[rows]))
            nn.functional.cross_entropy(logits, torch.tensor(data.labels[rows])).backward()
            adam.step()
    for ours, theirs in zip(fast.parameters(), module.parameters(), strict=True):
        assert torch.allclose(ours, theirs, atol=1e-4)


class Frozen(Own):
    def forward(self, rows):
        with torch.no_grad():
            units = self.first(rows).relu()
        return self.second(units)


class Reversal(torch.autograd.Function):
    forward, backward = staticmethod(lambda _, x: x), staticmethod(lambda _, gradient: -gradient)


class Reversing(Own):
    def forward(self, rows):
        return self.second(Reversal.apply(self.first(rows).relu()))


class Clamping(Own):
    def forward(self, rows):
        self.first.weight.data.clamp_(-1, 1)
        return self.second(self.first(rows).relu())


class Counting(Own):
    def forward(self, rows):
        self.calls += 1
        return self.second(self.first(rows if self.calls < 20 else -rows).relu())


class Chancy(Own):
    def forward(self, rows):
        return self.second(self.first(rows if random.random() < 0.99 else -rows).relu())


def changed(change):
    change(module := Own(5, 2))
    return module


@pytest.mark.parametrize(
    "module",
    [
        Own(5, 2, lambda x: 2 * x),
        Own(5, 2, nn.Dropout(0.1)),
        Own(5, 2, nn.ReLU()),
        *(kind(5, 2) for kind in (Frozen, Reversing, Clamping, Counting, Chancy)),
        nn.Sequential(nn.Dropout(), nn.Linear(5, 2)),
        nn.Sequential(nn.Linear(5, 4), nn.Dropout(), nn.ReLU(), nn.Dropout(), nn.Linear(4, 2)),
        nn.Sequential(nn.Linear(5, 4), nn.ReLU(), nn.AlphaDropout(), nn.Linear(4, 2)),
        nn.Sequential(nn.Linear(5, 4), nn.Linear(4, 4), nn.Linear(4, 2)),
        nn.Sequential(nn.Linear(5, 4, bias=False), nn.ReLU(), nn.Linear(4, 2)),
        nn.Sequential(nn.Linear(5, 4), nn.LeakyReLU(0.2), nn.Linear(4, 2)),
        nn.Sequential(shared := nn.Linear(5, 5), nn.ReLU(), shared),
        changed(lambda module: module.first.requires_grad_(False)),
        changed(lambda module: module.first.weight.register_hook(lambda gradient: 2 * gradient)),
        changed(lambda module: module.first.register_forward_hook(lambda *_: None)),
        changed(lambda module: nn.utils.parametrizations.weight_norm(module.first)),
    ],
)
def test_anything_else_keeps_the_plain_path(module):
    assert recognised(module) is None
    assert getattr(module, "calls", 0) == 0
