"""Attacks, adversarial objectives and smoothing, against other implementations and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from scipy.stats import norm as normal
from torch import nn
from torch.nn import functional

from oneout.data.dataset import EMPTY
from oneout.members import Member
from oneout.models.stack import StackedNetwork, Step
from oneout.training.attacks import away_from
from oneout.training.batches import Schedule
from oneout.training.fit import fit_stack
from oneout.training.networks import new_stack
from oneout.training.objectives import cross_entropy
from oneout.training.recipe import Attack, Recipe
from oneout.training.robust import pgd, trades
from oneout.training.scoring import attack_people, score_people, score_smoothed

from support import as_plain, assert_same_bits, make_data, make_images

RECIPE = Recipe((9, 7), 2, 8, learning_rate=0.01, adam_epsilon=1e-7, batches="reshuffled")
LENET = replace(RECIPE, filters=(3,), dropout=0.5, optimiser="sgd", batch_size=32)
NORMS = pytest.mark.parametrize("norm", ["linf", "l2"])


def objective(name, norm="l2", steps=3):
    attack = {"norm": norm, "radius": 0.5, "steps": steps, "step_size": 0.4}
    return {"none": cross_entropy, "pgd": pgd(0.5, **attack), "trades": trades(2, **attack)}[name]


@NORMS
@pytest.mark.parametrize("kind", ["two classes", "three classes", "pixels"])
def test_pgd_agrees_with_the_adversarial_robustness_toolbox(norm, kind, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    from art.attacks.evasion import ProjectedGradientDescent
    from art.estimators.classification import PyTorchClassifier

    data = (
        make_images() if kind == "pixels" else make_data(features=6, classes=2 + ("three" in kind))
    )
    (network,) = fit_stack(data, RECIPE, [Member(0)])
    rows, bounds = (
        (data.features / np.float32(255), (0, 1)) if kind == "pixels" else (data.features, None)
    )
    classifier = PyTorchClassifier(
        as_plain(network),
        nn.CrossEntropyLoss(),
        rows.shape[1:],
        len(data.classes),
        clip_values=bounds,
        device_type="cpu",
    )
    theirs = ProjectedGradientDescent(
        classifier, {"l2": 2, "linf": np.inf}[norm], 0.4, 0.1, max_iter=10, verbose=False
    ).generate(rows, np.eye(len(data.classes))[data.labels])
    ours = attack_people(network, data.features, data.labels, Attack(norm, 0.4, 10, 0.25))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert np.abs(ours - rows).max() > 0.05


@NORMS
def test_pgd_on_a_sure_linear_model_is_the_closed_form_and_is_not_clamped(norm):
    data = make_data(features=6)
    network = new_stack((6,), 2, replace(RECIPE, hidden=()), [Member(0)])
    network.weights.data *= 1000
    weights = network.weights.detach().numpy()[0, :6]
    direction = np.sign(weights) if norm == "linf" else weights / np.linalg.norm(weights)
    moved = attack_people(network, data.features, data.labels, Attack(norm, 2, 10, 0.25))
    expected = data.features + 2 * (1 - 2 * data.labels[:, None]) * direction
    np.testing.assert_allclose(moved, expected, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("activation", ["relu", "leaky_relu"])
def test_the_written_out_gradient_is_autograds(classes, activation):
    network, rows = (
        new_stack((6,), classes, replace(RECIPE, activation=activation), [Member(0), Member(1)]),
        torch.randn(2, 8, 6),
    )
    logit_gradient = away_from(torch.arange(16).view(2, 8) % classes)
    expected = StackedNetwork.input_gradient(network, rows, logit_gradient)
    torch.testing.assert_close(network.input_gradient(rows, logit_gradient), expected)


def plain_loss(name, norm, network, rows, labels, noise):
    """The loss as its paper writes it, on one logit for each class."""

    def attacked_loss(moved):
        if name == "pgd":
            return functional.cross_entropy(network(moved), labels)
        clean = network(rows).softmax(1)
        return functional.kl_div(network(moved).log_softmax(1), clean, reduction="batchmean")

    moved = rows + 0.001 * noise * (name == "trades")
    for _ in range(3):
        moved = moved.detach().requires_grad_()
        (gradient,) = torch.autograd.grad(attacked_loss(moved), moved)
        step = gradient.sign() if norm == "linf" else functional.normalize(gradient, eps=1e-30)
        change = moved.detach() + 0.2 * step - rows
        moved = rows + (change.clamp(-0.5, 0.5) if norm == "linf" else change.renorm(2, 0, 0.5))
    clean = functional.cross_entropy(network(rows), labels)
    return (clean + attacked_loss(moved)) / 2 if name == "pgd" else clean + 2 * attacked_loss(moved)


@NORMS
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["pgd", "trades"])
def test_loss_and_training_agree_with_a_plain_loop(name, classes, norm):
    data, member = make_data(17, features=6, classes=classes), Member(0, (4,))
    start = new_stack((6,), classes, RECIPE, [member])
    plain = as_plain(start).double()
    adam = torch.optim.Adam(plain.parameters(), 0.01, eps=1e-7)
    features, labels = torch.tensor(data.features).double(), torch.tensor(data.labels)
    losses = []
    for epoch in range(2):
        for n, rows in enumerate(torch.tensor(data.epoch_order(member, epoch, False)).split(8)):
            noise = Step([member], epoch, n, np.ones((1, 8), bool)).normal(6)[0]
            losses.append(plain_loss(name, norm, plain, features[rows], labels[rows], noise))
            adam.zero_grad()
            losses[-1].backward()
            adam.step()
    first = Schedule(data, [member], 8, 8, "reshuffled").steps(0)(0)
    assert objective(name, norm)(start, first).item() == pytest.approx(losses[0].item(), rel=1e-4)
    assert losses[0] > cross_entropy(start, first)
    _, stacked = fit_stack(data, RECIPE, [Member(1), member], objective=objective(name, norm))
    expected = plain(features).softmax(1).detach()
    np.testing.assert_allclose(score_people(stacked, data.features), expected, atol=3e-4)


def test_smoothing_a_linear_model_gives_the_normal_distribution():
    data = make_data(features=6)
    (network,) = fit_stack(data, replace(RECIPE, hidden=()), [Member(0)])
    linear = as_plain(network)[0].requires_grad_(False)
    margins = linear(torch.tensor(data.features))[:, 0] / linear.weight.norm()
    scores = score_smoothed(network, data.features, draws=20_000, variance=0.5)
    np.testing.assert_allclose(scores[:, 1], normal.cdf(margins / 0.5**0.5), atol=0.015)
    assert_same_bits(score_smoothed(network, data.features[7:9], 20_000, 0.5), scores[7:9])


def trained(data, recipe, members, loss, scored=None):
    networks = fit_stack(data, recipe, members, objective=loss)
    return [score_people(each, (scored or data).features) for each in networks]


@settings(max_examples=20, phases=[Phase.explicit, Phase.generate])
@example(
    features=61,
    hidden=[128, 64, 16],
    classes=2,
    batch_size=4,
    size=9,
    name="trades",
    norm="linf",
    dropout=0,
)
@example(
    features=61,
    hidden=[128, 64, 16],
    classes=2,
    batch_size=4,
    size=9,
    name="pgd",
    norm="l2",
    dropout=0,
)
@given(
    features=st.integers(1, 100),
    hidden=st.lists(st.integers(1, 100), max_size=2),
    classes=st.integers(2, 5),
    batch_size=st.sampled_from([4, 7, 17, 32]),
    size=st.integers(2, 10),
    name=st.sampled_from(["pgd", "trades"]),
    norm=st.sampled_from(["l2", "linf"]),
    dropout=st.sampled_from([0, 0.3]),
)
def test_no_attack_or_dropout_depends_on_the_stack(
    features, hidden, classes, batch_size, size, name, norm, dropout
):
    data, loss = make_data(33, 5, features, classes), objective(name, norm)
    recipe = replace(RECIPE, hidden=tuple(hidden), batch_size=batch_size, dropout=dropout)
    members = [Member(0), *(Member(row % 2, (row,)) for row in range(size))]
    together = trained(data, recipe, members, loss)
    assert_same_bits(trained(data, recipe, members[::-1][:2], loss), together[::-1][:2])
    assert_same_bits(trained(data, recipe, members[:1], loss), together[:1])


@pytest.mark.parametrize("name", ["none", "pgd", "trades"])
@pytest.mark.parametrize("recipe", [replace(LENET, filters=()), LENET], ids=["dense", "lenet"])
def test_a_member_stands_alone_and_its_image_is_out(recipe, name):
    data, loss, member = make_images(), objective(name), Member(0, (5,))
    baseline, _, without = trained(data, recipe, [Member(0), Member(1), member], loss)
    rest = np.arange(40) != 5
    smaller = replace(data, features=data.features[rest], labels=data.labels[rest], train_rows=32)
    assert_same_bits(trained(smaller, recipe, [Member(0)], loss, data), [without])
    assert not np.array_equal(baseline, without)

    held, changed = replace(recipe, batches="held"), replace(data, features=data.features.copy())
    changed.features[5] = 255 - data.features[5]
    assert EMPTY in data.epoch_order(member, 0, held=True)
    assert_same_bits(
        trained(changed, held, [member], loss, data), trained(data, held, [member], loss)
    )


def test_lenet_trains_as_in_a_plain_loop():
    data, recipe = make_images(), replace(LENET, dropout=0, learning_rate=0.1)
    plain = new_stack(data.shape, 3, recipe, [Member(0)]).networks[0]
    sgd = torch.optim.SGD(plain.parameters(), 0.1)
    images, labels = (
        torch.tensor(data.features).view(-1, *data.shape) / 255,
        torch.tensor(data.labels),
    )
    for epoch in range(2):
        for rows in torch.tensor(data.epoch_order(Member(0), epoch, False)).split(32):
            sgd.zero_grad()
            functional.cross_entropy(plain(images[rows]), labels[rows]).backward()
            sgd.step()
    (stacked,) = trained(data, recipe, [Member(0)], cross_entropy)
    np.testing.assert_allclose(stacked, plain(images).softmax(1).detach(), atol=2e-5)
