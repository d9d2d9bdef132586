"""The parts of the benchmark that train in this process or its workers, with no command."""

import math
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import pairwise

import numpy as np
import torch

from oneout.engine.cache import MemoryCache
from oneout.engine.pool import Resources, Workers
from oneout.engine.setting import Setting
from oneout.engine.stacks import cut_stacks
from oneout.engine.trained import Trained
from oneout.learners.network import NetworkLearner
from oneout.learners.network_preflight import PRELOAD
from oneout.members import Member
from oneout.training.arithmetic import fixed_arithmetic
from oneout.training.devices import CPU, Device, device_for
from oneout.training.fit import fit_stack
from oneout.training.objectives import Objective, cross_entropy
from oneout.training.robust import pgd
from oneout.training.scoring import score_people, score_smoothed

from workloads import Workload, workload
from yardsticks import lenet, lightning_fit, vmap_fit

TABLES = ("german", "adult")
STACK, VMAP_STACK, REPEATS = 26, 16, 3


def fixed_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        with fixed_arithmetic():
            work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def one_model(load: Workload, objective: Objective = cross_entropy, stack: int = STACK) -> float:
    """Return the CPU seconds to train and score one member of a stack."""

    def run(epochs: int) -> None:
        recipe = replace(load.recipe, epochs=epochs)
        for network in fit_stack(load.data, recipe, load.removals(stack), objective=objective):
            score_people(network, load.data.features)

    run(1)
    return fixed_seconds(lambda: run(load.recipe.epochs)) / stack


def uncompiled(objective: Objective) -> Objective:
    return lambda network, batch: objective(network, batch)


def operations(load: Workload, skips_zeros: bool = False) -> float:
    """Count the multiplications and additions in one model's matrix products."""
    data, recipe = load.data, load.recipe
    inputs = np.count_nonzero(data.features) / len(data.features) if skips_zeros else data.shape[0]
    first, *others = (n * m for n, m in pairwise([inputs, *recipe.hidden, 1]))
    # A weight serves going forward, in its own gradient and, after the first layer, going back.
    return float(2 * (2 * first + 3 * sum(others)) * data.train_rows * recipe.epochs)


def product_rates() -> dict[str, float]:
    """Return the operations a second in a product of large matrices, for torch's libraries."""
    square = torch.rand(1536, 1536)
    blocked = square.to_mkldnn()
    ways = {
        "MKL": lambda: square @ square,
        "oneDNN": lambda: torch.nn.functional.linear(blocked, blocked),
    }
    return {name: 2 * len(square) ** 3 / fixed_seconds(way, 9) for name, way in ways.items()}


def models() -> Iterator[str]:
    rates = product_rates()
    yield "Large products: " + ", ".join(
        f"{n} {rate / 1e9:.0f} GFLOP/s" for n, rate in rates.items()
    )
    for name in TABLES:
        yield from _models(workload(name), max(rates.values()))


def _models(load: Workload, rate: float) -> Iterator[str]:
    data, recipe, _ = load
    stock = fixed_seconds(lambda: lightning_fit(data, recipe, 0), REPEATS)
    mapped = fixed_seconds(lambda: vmap_fit(data, recipe, VMAP_STACK)) / VMAP_STACK
    plain = one_model(load, uncompiled(cross_entropy))
    yield f"{data.name}: Lightning {stock:.2f} s, vmap {mapped:.3f} s, the plain path {plain:.3f} s"
    counts = (operations(load), operations(load, skips_zeros=True))
    for batches in ("reshuffled", "held"):
        own = load._replace(recipe=replace(recipe, batches=batches))
        ours = statistics.median(one_model(own) for _ in range(REPEATS))
        shares = " and ".join(f"{n / 1e9:.1f} GFLOP, {n / ours / rate:.0%}" for n in counts)
        yield (
            f"  {batches}: {ours:.3f} s, {stock / ours:.1f}× Lightning, {mapped / ours:.1f}× vmap. "
            f"Of the best rate, with and without the zeros: {shares}"
        )


def methods() -> Iterator[str]:
    for name in TABLES:
        yield from _robust(workload(name))
    load = workload("fashion_mnist")
    few = load.data.split_anew(np.arange(100 * load.recipe.batch_size), np.arange(0))
    recipe = replace(load.recipe, epochs=1)
    ours, usual = (
        fixed_seconds(partial(fit_stack, few, recipe, [Member(0)], factory=factory), REPEATS) / 100
        for factory in (None, lenet)
    )
    yield f"LeNet: {ours * 1e3:.1f} ms a step, {usual / ours:.1f}× the usual layout"


def _robust(load: Workload) -> Iterator[str]:
    data, robust = load.data, load.robust
    objective = pgd(robust["clean_share"], **asdict(load.attack))
    recipe = replace(load.recipe, batch_size=robust["batch_size"], epochs=load.recipe.epochs // 10)
    fast, plain = (
        10 * one_model(load._replace(recipe=recipe), each, 16)
        for each in (objective, uncompiled(objective))
    )
    yield f"{data.name}, PGD: {fast:.2f} s a model, {plain / fast:.1f}× the plain path"
    (network,) = fit_stack(data, load.recipe, [Member(0)])
    people, noise = data.features[:1000], torch.randn(robust["draws"], *data.shape)

    def by_torch() -> None:
        with torch.no_grad():
            for logits in network.noisy_logits(torch.tensor(people), noise):
                (logits > 0).sum()

    fast = fixed_seconds(
        lambda: score_smoothed(network, people, len(noise), robust["variance"]), REPEATS
    )
    whole = fast * len(data.labels) / len(people)
    ratio = fixed_seconds(by_torch) / fast
    yield f"{data.name}, smoothing: {whole:.2f} s a model, {ratio:.1f}× the plain path"


class Discarding(MemoryCache):
    def save(self, setting: Setting, member: Member, trained: Trained) -> None:
        """Only the time matters."""


def on_workers(load: Workload, members: int, resources: Resources, device: Device = CPU) -> float:
    """Return the seconds to train and score so many removals, once the workers have started."""
    learner = NetworkLearner(load.recipe, load.data.shape, len(load.data.classes), device=device)
    setting = Setting.here(load.data, learner)
    with Workers(resources, lambda _: None, PRELOAD) as workers:
        for count in (STACK * workers.count, members):
            start = time.perf_counter()
            stacks = cut_stacks({setting: load.removals(count)}, workers.count, workers.stack_size)
            list(workers.run(stacks, Discarding(), {setting: 1}))
        return time.perf_counter() - start


def workers() -> Iterator[str]:
    for load in map(workload, TABLES):
        one, two = (on_workers(load, 256, Resources(count)) for count in (1, 2))
        yield f"{load.data.name}, 256 members: {one:.1f} s, on two workers {one / two:.2f}×"


def gpu() -> Iterator[str]:
    if not (device := device_for("auto")).is_gpu:
        yield "No GPU: skipped."
        return
    load = workload("adult")
    seconds = on_workers(load, load.data.train_rows, Resources(is_on_gpu=True), device)
    yield f"All {load.data.train_rows:,} Adult removals on {device.name}: {math.ceil(seconds)} s"
