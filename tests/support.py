"""Small data, a quick learner, and ways to run the product, shared by the tests."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from oneout.data.dataset import Dataset

ROOT = Path(__file__).parents[1]
GERMAN = ROOT / "src/oneout/data/german/german.data"


def make_data(train_rows=20, test_rows=30, features=3, classes=2, seed=0):
    random = np.random.default_rng(seed)
    rows = train_rows + test_rows
    labels = np.arange(rows) % classes
    values = (random.normal(size=(rows, features)) + 0.4 * labels[:, None]).astype(np.float32)
    ids = tuple(f"p{row}" for row in range(rows))
    return Dataset("toy", values, labels, ids, tuple("abcdefgh"[:classes]), train_rows)


@dataclass(frozen=True)
class NearestNeighbour:
    """A learner that needs no torch, so its workers start at once. `fault` makes member 3 fail."""

    fault: str = ""

    stack_size = 4
    libraries = ("numpy",)

    def identity(self):
        return asdict(self)

    def fit(self, data, members, advance):
        advance(len(members))
        return [self._fit_one(data, member) for member in members]

    def _fit_one(self, data, member):
        kept = np.delete(np.arange(data.train_rows), member.left_out)
        targets = np.eye(len(data.classes), dtype=np.float32)[data.labels[kept]]
        if member.left_out == (3,) and self.fault:
            if self.fault == "raise":
                raise RuntimeError("no convergence")
            if self.fault == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            if self.fault == "exit":
                sys.exit(0)
            targets[:] = np.nan
        return data.features[kept], targets

    def score(self, model, features):
        points, targets = model
        return targets[np.linalg.norm(features[:, None] - points, axis=2).argmin(axis=1)]


class Silent:
    def waiting(self):
        pass

    def start(self, members):
        pass

    def advance(self, members):
        pass


def toy_request(workspace, removals, data=None, learner=None, seed=0, controls=False):
    from oneout.engine.plan import plan_audit
    from oneout.engine.setting import Setting
    from oneout.studies.request import Request

    data = data or make_data()
    return Request(
        Setting.here(data, learner or NearestNeighbour()),
        plan_audit(data, seed, removals, controls),
        {"dataset": data.name, "model": "neighbour", "seed": seed},
        f"toy, seed {seed}",
        workspace / "audits" / f"toy-{seed}",
    )


def sweep(workspace, *requests, workers=1, stack_size=None):
    from oneout.engine.pool import Resources
    from oneout.studies.sweep import run_sweep

    return run_sweep(requests, Resources(workers, stack_size), workspace, Silent())


def start_toy_sweep(folder, removals, seed=0):
    """Start a sweep in another process, which shares none of MLflow's caches with this one."""
    script = (
        "import sys, pathlib; from support import *; folder = pathlib.Path(sys.argv[1]); "
        f"data = make_data(seed={seed}); "
        f"sweep(folder, toy_request(folder, range({removals}), data, seed={seed}))"
    )
    return subprocess.Popen([sys.executable, "-c", script, folder], cwd=ROOT / "tests")


def toy_audit(data, removals, controls=False):
    """Measure the nearest neighbour in this process."""
    from oneout.engine.plan import plan_audit
    from oneout.studies.audit import measure

    learner = NearestNeighbour()

    def scores_of(members):
        return [learner.score(m, data.features) for m in learner.fit(data, members, lambda _: None)]

    plan = plan_audit(data, 0, removals, controls)
    return measure(data, plan, scores_of, {"dataset": data.name}, {})


def logged_runs(workspace, experiment="toy"):
    """Return the client, the parent runs and the child runs."""
    from oneout.tracking.backend import open_backend

    client = open_backend(workspace, create=False).client
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    return client, [run for run in runs if "mlflow.parentRunId" not in run.data.tags], children


def names(runs):
    return sorted(run.info.run_name for run in runs)


def start(folder, *arguments, env=None):
    return subprocess.Popen(
        [sys.executable, "-m", "oneout", *arguments],
        cwd=folder,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return out, err


def only_audit(output_dir):
    (entry,) = json.loads((output_dir / "index.json").read_text())["audits"]
    return output_dir / entry["folder"]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
