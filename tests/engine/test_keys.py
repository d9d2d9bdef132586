"""Guarantee 4: whatever can change a score changes the cache key."""

import gc
import shutil
import subprocess
import sys
import weakref
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from oneout import fingerprints
from oneout.cli.configs import compose
from oneout.data.downloads import Download
from oneout.engine import environment
from oneout.engine.cache import DiskCache
from oneout.engine.setting import Setting
from oneout.engine.stacks import Stack, train_stack
from oneout.engine.trained import Trained
from oneout.errors import FitError
from oneout.learners.network import NetworkLearner
from oneout.measures.decisions import Prediction
from oneout.members import Member
from oneout.runner.sweep import plan_sweep
from oneout.training.recipe import Privacy, Recipe

from support import ROOT, NearestNeighbour, make_data

RECIPE = Recipe((4,), 1, 8, 1e-3, 1e-7, "reshuffled")
TRAINED = Trained.of(Prediction(np.zeros((50, 2), np.float32), np.zeros(50, int)))


def setting(data=None, recipe=RECIPE):
    return Setting.here(data or make_data(), NetworkLearner(recipe, (3,), 2))


def test_the_key_covers_every_setting_of_the_recipe():
    other = Recipe(
        (5,), 2, 9, 2e-3, 2e-7, "held", "sgd", 0.5, (4,), Download("a", "b", "c"), "leaky_relu", 0.1
    )
    other = replace(other, annealed=True, averaging=0.5, privacy=Privacy(1, 1))
    changed = [replace(RECIPE, **{f.name: getattr(other, f.name)}) for f in fields(Recipe)]
    assert setting() == setting()
    assert len({setting(recipe=recipe) for recipe in [RECIPE, *changed]}) == len(changed) + 1


def test_the_key_covers_the_method_and_the_scoring():
    def key(*overrides):
        (job,) = plan_sweep([compose(overrides).spec.changed(removals=(0,))])
        return job.main.rule.setting

    methods = [key(f"robustness={name}") for name in ("none", "pgd", "trades", "smoothing")]
    changed = [
        key("robustness=pgd", "robustness.norm=l2"),
        key("robustness=smoothing", "robustness.draws=9"),
    ]
    assert len({*methods, *changed}) == 6
    assert methods[0] == methods[3].base == changed[1].base


def test_the_key_covers_the_data():
    data, nudged = make_data(), make_data()
    nudged.features[-1, -1] = np.nextafter(nudged.features[-1, -1], np.float32(9))
    others = [nudged, replace(data, labels=1 - data.labels), replace(data, train_rows=19)]
    assert len({setting(each) for each in [data, *others]}) == 4


@pytest.mark.parametrize(
    ("file", "counts"),
    [
        ("members.py", True),
        ("models/perceptron.py", True),
        ("training/objectives.py", True),
        ("training/compiled/vectors.py", True),
        ("learners/network.py", True),
        ("data/images/pairs.py", True),
        ("measures/decisions.py", True),
        ("reports/page.py", False),
        ("cli/app.py", False),
    ],
)
def test_the_key_covers_only_code_that_trains(tmp_path, monkeypatch, file, counts):
    before = setting()
    shutil.copytree(ROOT / "src/oneout", tmp_path / "oneout")
    monkeypatch.setattr(fingerprints, "__file__", str(tmp_path / "oneout/fingerprints.py"))
    assert setting() == before
    with (tmp_path / "oneout" / file).open("a") as source:
        source.write("CHANGED = True\n")
    assert (setting() != before) == counts


@pytest.mark.parametrize("library", ["torch", "numba", "numpy", "pytorch-lightning"])
def test_the_key_covers_library_versions(monkeypatch, library):
    before, installed = setting(), environment.version
    monkeypatch.setattr(environment, "version", lambda n: "0" if n == library else installed(n))
    assert setting() != before


def test_a_worker_in_another_environment_refuses_the_stack(monkeypatch):
    stack = Stack(setting(), (Member(0),))
    monkeypatch.setenv("ATEN_CPU_CAPABILITY", "default")
    with pytest.raises(FitError, match="changed during the run"):
        train_stack(stack, lambda _: None)


def test_the_store_tells_members_apart(tmp_path):
    store, here = DiskCache(tmp_path), setting()
    store.save(here, Member(0), TRAINED)
    others = [Member(1), Member(0, (0,)), Member(0, order=1), Member(0, nudge=0)]
    assert store.has(here, Member(0))
    assert not any(store.has(here, member) for member in others)
    assert not store.has(setting(make_data(seed=1)), Member(0))


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-40], lambda b: b[:300] + b"\1" + b[301:]]
)
def test_a_damaged_entry_counts_as_missing(tmp_path, damage):
    store = DiskCache(tmp_path)
    store.save(setting(), Member(0), TRAINED)
    (file,) = tmp_path.rglob("*.member")
    file.write_bytes(damage(file.read_bytes()))
    assert not store.has(setting(), Member(0))


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("oneout.cli.app", "torch numpy hydra mlflow"),
        ("oneout.engine.pool, oneout.learners.network", "torch hydra mlflow dvc"),
        ("oneout.runner.planning, oneout.engine.worker", "torch hydra mlflow"),
        ("oneout.training.fit, oneout.engine.pool", "hydra mlflow dvc distributed opacus"),
        ("hydra_plugins.oneout.multirun", "oneout numpy"),
    ],
)
def test_imports_stay_light(modules, absent):
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not set(absent.split()) & set(loaded)


def test_a_trained_stacks_data_is_freed_without_the_collector():
    stack = Stack(Setting.here(make_data(), NearestNeighbour()), (Member(0),))
    data = weakref.ref(stack.setting.data)
    gc.disable()
    try:
        train_stack(stack, lambda _: None)
        del stack
        assert data() is None
    finally:
        gc.enable()


@given(arrays(np.float32, st.tuples(st.integers(1, 9), st.integers(2, 3))), st.binary(max_size=9))
def test_any_scores_come_back_from_the_cache_bit_for_bit(tmp_path_factory, scores, model):
    cache, here = DiskCache(tmp_path_factory.mktemp("cache")), setting()
    decisions = np.arange(len(scores)) - 1
    with np.errstate(all="ignore"):
        cache.save(here, Member(0), Trained.of(Prediction(scores, decisions), model))
        found = cache.load(here, Member(0))
    assert (found.scores.tobytes(), found.scores.shape) == (scores.tobytes(), scores.shape)
    assert (list(found.decisions), cache.load_model(here, Member(0))) == (list(decisions), model)
