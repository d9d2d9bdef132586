"""The fairness objectives: stacked, each member is its own plain training."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from oneout.members import Member, Stream, Tuning
from oneout.models.blocks import LANES
from oneout.models.perceptron import Architecture, PerceptronStack
from oneout.models.stack import Step
from oneout.training.fairness import FAR_EPOCHS
from oneout.training.fit import fit_stack
from oneout.training.networks import new_stack
from oneout.training.objectives import cross_entropy
from oneout.training.recipe import Recipe
from oneout.training.robust import pgd
from oneout.training.scoring import score_people

from support import as_plain, assert_same_bits, fairness_of, make_data

RECIPE = Recipe((8, 4), 3, 16, 0.01, 1e-7, "reshuffled", activation="leaky_relu")
MEMBERS = [
    Member(0, tuning=Tuning(0.03, 0, 0, 40)),
    Member(0, (5,), tuning=Tuning(0.02, 0.01, 0.5, 30)),
    Member(1, tuning=Tuning(0.005, 0.01, 0.2, 50)),
]
OBJECTIVES = pytest.mark.parametrize("name", ["differential", "adversarial"])


def grouped_data():
    """Row 5 is alone in its group, and with 33 rows in batches of 16 its removal takes a step."""
    data = make_data(33, 7)
    race = np.where(data.features[:, 0] > 0, "a", "c").astype(object)
    race[5] = "b"
    return replace(data, groups={"race": race, "sex": np.array(list("ffmmm") * 8, object)})


def scores(data, name, members, recipe=RECIPE, scored=None, base=cross_entropy, weight=1):
    penalty = fairness_of(name, weight, 1, 0.01, 2, 2).penalty(data, recipe)
    networks = fit_stack(data, recipe, members, objective=base, penalty=penalty)
    return [score_people(network, (scored or data).features) for network in networks]


class PlainLoop:
    """One model, with torch.nn and torch.optim, from the same start and in the same order."""

    def __init__(self, data, member):
        self.data, self.member, self.tuning = data, member, member.tuning
        self.features, self.labels = torch.tensor(data.features), torch.tensor(data.labels)
        race, sex = data.groups.values()
        self.attributes = torch.tensor(
            np.array([race == "a", race == "b", race == "c", sex == "m"]).T
        ).float()
        kept = np.delete(race[:33] + sex[:33], member.left_out)
        self.groups, self.rows = (
            torch.tensor((race + sex)[:, None] == np.unique(kept)).float(),
            len(kept),
        )
        self.counts = torch.zeros(2, self.groups.shape[1])
        self.network = as_plain(new_stack((3,), 2, RECIPE, [member]))
        shape = Architecture(1, RECIPE.hidden, 4, leaky=True)
        self.adversary = as_plain(
            PerceptronStack(shape, [shape.initial_weights(member, Stream.ADVERSARY)])
        )
        self.adams = {
            each: torch.optim.Adam(
                each.parameters(),
                self.tuning.learning_rate,
                eps=1e-7,
                weight_decay=self.tuning.weight_decay,
            )
            for each in (self.network, self.adversary)
        }

    def batches(self, epoch):
        return torch.tensor(self.data.epoch_order(self.member, epoch, False)).split(16)

    def descend(self, network, loss):
        self.adams[network].zero_grad()
        loss.backward()
        self.adams[network].step()

    def logits(self, rows, epoch, number):
        units, step = (
            self.features[rows],
            Step([self.member], epoch, number, np.ones((1, 16), bool)),
        )
        for depth in range(2):
            units = self.network[2 * depth : 2 * depth + 2](units)
            kept = (
                step.uniform(LANES, depth)[0, : len(rows), : units.shape[1]] >= self.tuning.dropout
            )
            units = units * kept / (1 - self.tuning.dropout)
        return self.network[4:](units)

    def differential(self, rows, favourable):
        batch = torch.stack([favourable, torch.ones(len(rows))]) @ self.groups[rows]
        self.counts = 0.9 * self.counts.detach() + 0.1 * self.rows / len(rows) * batch
        positives, sizes = self.counts[:, self.counts[1] > 0]
        rates = (positives + 0.5) / (sizes + 1)
        gaps = [(each[:, None] - each).abs().max() for each in (rates.log(), (1 - rates).log())]
        return (max(gaps) - 0.01).clamp(min=0)

    def adversarial(self, rows, favourable):
        return -functional.binary_cross_entropy_with_logits(
            self.adversary(favourable[:, None]), self.attributes[rows]
        )

    def teach_adversary(self, batches):
        for rows in batches:
            self.descend(
                self.adversary,
                -self.adversarial(
                    rows, self.network(self.features[rows]).softmax(1)[:, 1].detach()
                ),
            )

    def train(self, name):
        for epoch in range(3):
            if (name, epoch) == ("adversarial", 1):
                self.teach_adversary(self.batches(FAR_EPOCHS) + self.batches(FAR_EPOCHS + 1))
            for number, rows in enumerate(self.batches(epoch)):
                if name == "adversarial" and epoch:
                    self.teach_adversary(
                        self.batches(n * FAR_EPOCHS + epoch)[number] for n in (2, 3)
                    )
                logits = self.logits(rows, epoch, number)
                term = getattr(self, name)(rows, logits.softmax(1)[:, 1]) if epoch else 0
                self.descend(
                    self.network,
                    functional.cross_entropy(logits, self.labels[rows]) + self.tuning.weight * term,
                )
        return self.network(self.features).softmax(1).detach()


@OBJECTIVES
def test_each_member_agrees_with_a_plain_loop(name):
    data = grouped_data()
    unpenalised = scores(data, "none", MEMBERS)
    for member, stacked, plain in zip(
        MEMBERS, scores(data, name, MEMBERS), unpenalised, strict=True
    ):
        np.testing.assert_allclose(stacked, PlainLoop(data, member).train(name), atol=2e-5)
        assert np.abs(stacked - plain).max() > 1e-3


@OBJECTIVES
@pytest.mark.parametrize("batches", ["reshuffled", "held"])
@pytest.mark.parametrize(
    "base",
    [cross_entropy, pgd(0.5, norm="l2", radius=0.3, steps=2, step_size=0.5)],
    ids=["plain", "pgd"],
)
def test_a_member_stands_alone_and_its_row_is_out(name, batches, base):
    data, recipe = grouped_data(), replace(RECIPE, batches=batches)
    together = scores(data, name, MEMBERS * 3, recipe, base=base)[6:]
    for member, expected in zip(MEMBERS, together, strict=True):
        assert_same_bits(scores(data, name, [member], recipe, base=base), [expected])

    member, poisoned = (
        replace(MEMBERS[1], left_out=(6,)),
        replace(data, features=data.features.copy()),
    )
    (expected,) = scores(data, name, [member], recipe, base=base)
    poisoned.features[6] = np.nan
    if batches == "reshuffled":
        poisoned = replace(data.only(np.delete(np.arange(40), 6)), train_rows=32)
        member = replace(member, left_out=())
    assert_same_bits(scores(poisoned, name, [member], recipe, data, base), [expected])


@OBJECTIVES
def test_a_tuning_is_the_same_as_a_recipe_with_its_values(name):
    data, recipe = (
        grouped_data(),
        replace(RECIPE, learning_rate=0.02, weight_decay=0.01, dropout=0.5),
    )
    assert_same_bits(
        scores(data, name, [Member(0, (5,))], recipe, weight=30), scores(data, name, MEMBERS)[1:2]
    )


def test_no_test_row_shapes_the_adversary():
    data, other = grouped_data(), grouped_data()
    other.groups["sex"][-1] = "missing"
    assert_same_bits(*(scores(each, "adversarial", MEMBERS[:1]) for each in (data, other)))
