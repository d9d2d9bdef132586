"""Guarantees 1 to 3: a member stands alone, its row is out, and it is the model it claims to be."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from torch import nn

from oneout.data.catalogue import load_source
from oneout.data.dataset import EMPTY
from oneout.data.encoding import encoded
from oneout.members import Member
from oneout.models.perceptron import Architecture
from oneout.perturbations.controls import ORDER, ROUNDING, SEED
from oneout.training.fit import fit_stack
from oneout.training.objectives import cross_entropy
from oneout.training.recipe import Recipe
from oneout.training.scoring import score_people

from support import assert_same_bits, epoch_order, make_data, recipe_of, source_of, uncompiled

RECIPE = Recipe((20, 7), 3, 32, learning_rate=0.01, adam_epsilon=1e-7, batches="reshuffled")
BOTH_PATHS = pytest.mark.parametrize(
    "objective", [cross_entropy, uncompiled(cross_entropy)], ids=["compiled", "plain"]
)
BOTH_MODES = pytest.mark.parametrize("batches", ["reshuffled", "held"])


def scores(data, recipe, members, features=None, objective=cross_entropy):
    networks = fit_stack(data, recipe, members, objective=objective)
    return [score_people(n, data.features if features is None else features) for n in networks]


@BOTH_PATHS
@BOTH_MODES
@pytest.mark.parametrize("model", ["deep", "narrow", "shallow", "linear"])
def test_german_scores_do_not_depend_on_the_stack(model, batches, objective):
    data = encoded(load_source(source_of())[0])
    recipe = recipe_of(f"model={model}", f"batches={batches}", "trainer.max_epochs=2", data=data)
    members = [Member(0), *(Member(seed % 2, (seed,)) for seed in range(26))]
    run = partial(scores, data, recipe, objective=objective)
    together = run(members)
    assert_same_bits(run(members[-1:]), together[-1:])
    assert_same_bits(run(members[2::-1]), together[2::-1])
    assert len({each.tobytes() for each in together}) == len(members)


@BOTH_PATHS
@settings(max_examples=20, phases=[Phase.explicit, Phase.generate])
@example(features=6, hidden=[], classes=5, batch_size=17, size=3, batches="reshuffled")
@example(features=61, hidden=[7, 9], classes=2, batch_size=32, size=4, batches="held")
@given(
    features=st.integers(1, 200),
    hidden=st.lists(st.integers(1, 210), max_size=3),
    classes=st.integers(2, 5),
    batch_size=st.sampled_from([4, 17, 32, 50, 128]),
    size=st.integers(2, 9),
    batches=st.sampled_from(["reshuffled", "held"]),
)
def test_no_shape_makes_scores_depend_on_the_stack(
    objective, features, hidden, classes, batch_size, size, batches
):
    data = make_data(129, 5, features, classes)
    recipe = replace(RECIPE, hidden=tuple(hidden), batch_size=batch_size, epochs=2, batches=batches)
    members = [Member(0), *(Member(row, (row,)) for row in range(size))]
    run = partial(scores, data, recipe, objective=objective)
    together = run(members)
    assert_same_bits(run(members[::-1][:2]), together[::-1][:2])
    assert_same_bits(run(members[:1]), together[:1])


@BOTH_PATHS
@pytest.mark.parametrize("rows", [33, 70])
def test_reshuffled_equals_a_baseline_on_data_without_the_row(rows, objective):
    data = make_data(rows)
    smaller = replace(
        data,
        features=np.delete(data.features, 5, axis=0),
        labels=np.delete(data.labels, 5),
        train_rows=rows - 1,
    )
    baseline, without = scores(data, RECIPE, [Member(0), Member(0, (5,))], None, objective)
    assert_same_bits(without, scores(smaller, RECIPE, [Member(0)], data.features, objective)[0])
    assert not np.array_equal(baseline, without)


@BOTH_PATHS
def test_held_never_reads_the_row(objective):
    data, recipe = make_data(33), replace(RECIPE, batches="held")
    changed = replace(data, features=data.features.copy(), labels=data.labels.copy())
    changed.features[5], changed.labels[5] = np.nan, 1 - data.labels[5]
    members = [Member(0), Member(0, (5,))]
    poisoned, without = scores(changed, recipe, members, data.features, objective)
    assert_same_bits(without, scores(data, recipe, members, None, objective)[1])
    assert np.isnan(poisoned).all()


def test_held_keeps_the_batches_and_reshuffled_does_not():
    baseline = epoch_order(Member(0), 800, 3, "held")
    held = epoch_order(Member(0, (7,)), 800, 3, "held")
    reshuffled = epoch_order(Member(0, (7,)), 800, 3, "reshuffled")
    assert np.array_equal(baseline, epoch_order(Member(0), 800, 3, "reshuffled"))
    assert np.array_equal(held, np.where(baseline == 7, EMPTY, baseline))
    assert sorted(reshuffled) == [row for row in range(800) if row != 7]
    assert np.mean(reshuffled == baseline[:-1]) < 0.5
    assert np.mean(baseline == epoch_order(Member(0), 800, 4, "held")) < 0.05


def plain_loop(data, recipe, member):
    """Train one member with torch.nn and torch.optim, from the same start and in the same order."""
    architecture = Architecture(
        data.features.shape[1], recipe.hidden, 1 if len(data.classes) == 2 else 3
    )
    layers = []
    start = architecture.unpack(architecture.initial_weights(member)[None])
    for (matrix, _), (n, m) in zip(start, pairwise(architecture.widths), strict=True):
        linear = nn.Linear(n, m)
        linear.load_state_dict({"weight": matrix[0, :n, :m].T, "bias": torch.zeros(m)})
        layers += [linear, nn.ReLU()]
    network = nn.Sequential(*layers[:-1])

    def logits(rows):
        return nn.functional.pad(network(rows), (int(len(data.classes) == 2), 0))

    adam = torch.optim.Adam(
        network.parameters(), recipe.learning_rate, eps=1e-7, weight_decay=recipe.weight_decay
    )
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(adam, recipe.epochs)
    averaged = torch.optim.swa_utils.AveragedModel(network)
    features, labels = torch.tensor(data.features), torch.tensor(data.labels)
    for epoch in range(recipe.epochs):
        order = torch.tensor(epoch_order(member, data.train_rows, epoch, recipe.batches))
        for places in order.split(recipe.batch_size):
            if len(rows := places[places != EMPTY]):
                adam.zero_grad()
                nn.functional.cross_entropy(logits(features[rows]), labels[rows]).backward()
                adam.step()
        if recipe.annealed:
            cosine.step()
        if epoch >= recipe.epochs - max(recipe.epochs * recipe.averaging, 1):
            averaged.update_parameters(network)
    network.load_state_dict(averaged.module.state_dict())
    return logits(features).softmax(dim=1).detach().numpy()


@BOTH_PATHS
@BOTH_MODES
@pytest.mark.parametrize(
    ("changes", "classes"),
    [
        ({}, 2),
        ({"hidden": ()}, 2),
        ({"hidden": (9,)}, 3),
        ({"annealed": True, "weight_decay": 0.1, "epochs": 6, "averaging": 0.5}, 2),
    ],
)
def test_each_member_agrees_with_a_plain_loop(changes, classes, batches, objective):
    """With 33 rows in batches of 32, a removal takes a whole step from some members."""
    data, recipe = make_data(33, classes=classes), replace(RECIPE, **changes, batches=batches)
    alone_in_its_batch = int(epoch_order(Member(0), 33, 1, "held")[-1])
    members = [Member(0), Member(0, (alone_in_its_batch,)), Member(1, (2,))]
    for member, stacked in zip(
        members, scores(data, recipe, members, None, objective), strict=True
    ):
        np.testing.assert_allclose(stacked, plain_loop(data, recipe, member), atol=2e-5)


def test_a_score_does_not_depend_on_who_else_is_scored():
    data = make_data(40, 1500, features=61)
    (network,) = fit_stack(data, RECIPE, [Member(0)])
    everyone = score_people(network, data.features)
    assert_same_bits(score_people(network, data.features[700:703]), everyone[700:703])


def test_initial_weights_are_glorot_uniform_with_zero_biases():
    architecture = Architecture(61, [128], 1)
    (matrix, bias), _ = architecture.unpack(architecture.initial_weights(Member(0))[None])
    limit = np.sqrt(6 / (61 + 128))
    assert 0.99 * limit < matrix.abs().max() <= limit
    assert matrix.std() == pytest.approx(limit / np.sqrt(3), rel=0.03)
    assert not bias.any()


@pytest.mark.parametrize(
    ("control", "moves_weights", "moves_order"),
    [(ORDER, False, True), (ROUNDING, True, False), (SEED, True, True)],
)
def test_each_control_disturbs_what_it_names(control, moves_weights, moves_order):
    architecture = Architecture(61, [16], 1)
    members = [Member(0), *(control.member(None, Member(0), number) for number in range(20))]
    weights = {architecture.initial_weights(member).numpy().tobytes() for member in members}
    orders = {epoch_order(member, 100, 0, "reshuffled").tobytes() for member in members}
    assert (len(weights), len(orders)) == (21 if moves_weights else 1, 21 if moves_order else 1)


def test_the_rounding_control_moves_one_weight_by_one_bit():
    architecture = Architecture(61, [16], 1)
    plain, nudged = (architecture.initial_weights(Member(0, nudge=n)) for n in (None, 4))
    assert (plain.view(torch.int32) - nudged.view(torch.int32)).abs().sum() == 1


def test_training_is_deterministic_and_ignores_slurm(monkeypatch):
    monkeypatch.setenv("SLURM_NTASKS", "4")
    monkeypatch.setenv("SLURM_JOB_NAME", "audit")
    torch.use_deterministic_algorithms(False)
    seen = []

    def advance(steps):
        seen.append(torch.are_deterministic_algorithms_enabled())

    fit_stack(make_data(), RECIPE, [Member(0)], advance)
    assert seen == [True] * RECIPE.epochs


def test_an_overflow_is_not_a_confident_score():
    data = make_data()
    (network,) = fit_stack(data, replace(RECIPE, hidden=()), [Member(0)])
    network.weights.data[0, 0] = np.inf
    assert np.isnan(score_people(network, data.features)).all()
