"""The guarantees on a GPU. These need only torch, Lightning, Numba and numpy's companions."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from oneout.errors import InputError
from oneout.members import Member
from oneout.training.devices import CPU, device_for
from oneout.training.fit import fit_stack
from oneout.training.recipe import Privacy, Recipe
from oneout.training.robust import trades
from oneout.training.scoring import score_people, score_smoothed

from support import assert_same_bits, fairness_of, make_data, make_images

HAS_GPU = torch.cuda.is_available()
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="torch finds no CUDA device")
RECIPE = Recipe((20, 7), 3, 32, 0.01, 1e-7, "reshuffled")
TABLE = replace(make_data(33, features=30), groups={"g": np.array(list("abc") * 21, object)})
CASES = {
    "plain": (TABLE, RECIPE, {}),
    "held": (TABLE, replace(RECIPE, batches="held", dropout=0.3), {}),
    "annealed": (TABLE, replace(RECIPE, annealed=True, averaging=0.7), {}),
    "private": (TABLE, replace(RECIPE, privacy=Privacy(1, 1)), {}),
    "classes": (make_data(33, classes=4), RECIPE, {}),
    "trades": (TABLE, RECIPE, {"objective": trades(1, norm="l2", radius=1, steps=2, step_size=1)}),
    **{
        name: (TABLE, RECIPE, {"penalty": fairness_of(name, 1, 1, 0, 1, 1).penalty(TABLE, RECIPE)})
        for name in ("differential", "adversarial")
    },
    "images": (make_images(), replace(RECIPE, filters=(3,), optimiser="sgd"), {}),
}
MEMBERS = [Member(0), Member(1), *(Member(0, (row,)) for row in range(9))]


def scores(case, members, device):
    data, recipe, options = CASES[case]
    networks = fit_stack(data, recipe, members, device=device, **options)
    assert {network.device for network in networks} == {device.kind}
    return [score_people(network, data.features) for network in networks]


@needs_gpu
@pytest.mark.parametrize("case", CASES)
def test_scores_depend_on_the_member_alone(case):
    gpu = device_for("gpu")
    together = scores(case, MEMBERS, gpu)
    assert_same_bits(scores(case, MEMBERS[-1:], gpu), together[-1:])
    assert_same_bits(scores(case, MEMBERS[::-1], gpu), together[::-1])


@needs_gpu
@pytest.mark.parametrize("case", CASES)
def test_a_short_run_agrees_with_the_cpu(case):
    on_gpu, on_cpu = (scores(case, MEMBERS[:3], each) for each in (device_for("gpu"), CPU))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=2e-3)


@needs_gpu
def test_smoothing_agrees_with_the_cpu():
    networks = (
        fit_stack(TABLE, RECIPE, MEMBERS[:1], device=d)[0] for d in (device_for("gpu"), CPU)
    )
    np.testing.assert_allclose(
        *(score_smoothed(n, TABLE.features, 500, 1) for n in networks), atol=0.01
    )


@pytest.mark.skipif(HAS_GPU, reason="there is a GPU")
def test_with_no_gpu_auto_is_the_cpu_and_gpu_is_refused():
    assert device_for("auto") == CPU
    with pytest.raises(InputError, match="finds no CUDA device"):
        device_for("gpu")
