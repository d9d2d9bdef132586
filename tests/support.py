"""Small data, a quick learner, and ways to run the product, shared by the tests."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from oneout.data.dataset import Dataset
from oneout.learners.user_code import UserCode
from oneout.measures.decisions import Prediction
from oneout.measures.rules import TOP_CLASS
from oneout.training.devices import CPU

ROOT = Path(__file__).parents[1]
JOBS = ["salarié", "self-employed", "student"]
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
    """A learner that needs no torch, so its workers start at once. `fault` makes member 3 fail.

    A fault that is the path of a `.once` file kills the first process that meets it.
    """

    fault: str = ""

    stack_size, stack_step = 4, 1
    libraries = ("numpy",)
    device, code = CPU, UserCode()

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
            if self.fault.endswith(".once"):
                with suppress(FileExistsError):
                    Path(self.fault).touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)
                return data.features[kept], targets
            if self.fault == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            if self.fault == "exit":
                sys.exit(0)
            targets[:] = np.nan
        return data.features[kept], targets

    def workload(self, train_rows):
        return 0

    def seconds(self, data, stack):
        return 0.01

    def predict(self, model, features):
        points, targets = model
        scores = targets[np.linalg.norm(features[:, None] - points, axis=2).argmin(axis=1)]
        return Prediction(scores, scores.argmax(axis=1))


def toy_job(workspace, removals, data=None, learner=None, seed=0, controls=False):
    from oneout.engine.plan import plan_audit
    from oneout.engine.rule import Rule, Voter
    from oneout.engine.setting import Setting
    from oneout.perturbations.controls import CONTROLS
    from oneout.runner.job import Job, Output, Retrainings

    data = data or make_data()
    plan = plan_audit(data, seed, removals, CONTROLS if controls else ())
    main = Retrainings(Rule((Voter(Setting.here(data, learner or NearestNeighbour())),)), plan)
    output = Output(parent=workspace / "audits", label=f"toy, seed {seed}", logs_every_member=True)
    return Job(
        data, main, {"dataset": data.name, "model": "neighbour", "seed": seed}, output=output
    )


def sweep(workspace, *jobs, workers=1, stack_size=None, cluster=None):
    from oneout.runner.run import run_jobs
    from oneout.runner.runner import Runner
    from oneout.spec.audit import RunOptions

    options = RunOptions(workers=workers, stack_size=stack_size, cluster=cluster)
    with Runner(options, workspace, tracks=True) as runner:
        trainer = runner.start([CPU], ())
        summaries = [audit.summary for _, audit in run_jobs(jobs, runner)]
    if runner.tracker.failure:
        raise runner.tracker.failure
    return SimpleNamespace(summaries=summaries, trained=trainer.trained, reused=trainer.reused)


def spec_of(keys=(), **fields):
    """The spec of a Python call with these KEY=VALUE arguments."""
    from oneout.cli.configs import parsed
    from oneout.spec.keys import audit_spec

    return audit_spec(parsed(keys), {"kind": "in memory"}, fields).spec


def network_of(keys, data):
    from oneout.runner.data import AuditData
    from oneout.runner.models import model_of

    return model_of(spec_of(keys), AuditData(data))


def rule_of(remedy, model, data, keeping="no models", decision=TOP_CLASS):
    return remedy.rule(remedy.settled(model, data), data, keeping, decision)


def source_of(*arguments):
    from oneout.cli.configs import compose

    return compose(arguments).spec.dataset.source()


def recipe_of(*arguments, data):
    from oneout.cli.configs import compose
    from oneout.methods import recipes

    spec = compose(arguments).spec
    return recipes.recipe_of(spec.model, spec.trainer, spec.batches, data)


def fairness_of(*values):

    from oneout.methods.fairness import Fairness

    keys = [key for key in Fairness.model_fields if key != "weights"]
    return Fairness(**dict(zip(keys, values, strict=True)))


def start_toy_sweep(folder, removals, seed=0):
    """Start a sweep in another process, which shares none of MLflow's caches with this one."""
    script = (
        "import sys, pathlib; from support import *; folder = pathlib.Path(sys.argv[1]); "
        f"data = make_data(seed={seed}); "
        f"sweep(folder, toy_job(folder, range({removals}), data, seed={seed}))"
    )
    return subprocess.Popen([sys.executable, "-c", script, folder], cwd=ROOT / "tests")


def toy_audit(data, removals, controls=False):
    """Measure the nearest neighbour in this process."""

    def load(setting, member):
        (model,) = setting.learner.fit(data, [member], lambda _: None)
        return setting.learner.predict(model, data.features)

    return toy_job(Path(), removals, data, controls=controls).findings(load)


def logged_runs(workspace, experiment="toy"):
    """Return the client, the parent runs and the child runs."""
    from oneout.tracking.backend import open_backend

    client = open_backend(workspace, create=False).client
    runs = client.search_runs([client.get_experiment_by_name(experiment).experiment_id])
    children = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    return client, [run for run in runs if "mlflow.parentRunId" not in run.data.tags], children


def names(runs):
    return sorted(run.info.run_name for run in runs)


def loans(rows=240, seed=0):
    """A made-up table with every kind of column, as text. Each applicant has one row."""
    import pandas as pd

    random = np.random.default_rng(seed)
    income, job = random.normal(2500, 900, rows).round(2), random.choice(JOBS, rows)
    odds = (income - 2400) / 500 + (job == JOBS[0]) + random.normal(size=rows)
    applied = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(365, size=rows), "D")
    return pd.DataFrame(
        {
            "applicant": [f"{row:03}" for row in range(rows)],
            "income": [f"{value:.2f}" for value in income],
            "children": random.integers(4, size=rows).astype(str),
            "job": job,
            "applied": applied.strftime("%Y-%m-%d"),
            "sex": random.choice(["f", "m"], rows),
            "repaid": np.where(odds > 0, "yes", "no"),
        }
    )


def awkward_loans(seed, rows=80):
    """Return training rows, test rows, and training people who each leave a mark of their own.

    One has an outlying income and date, one the only gap among the children, one the only pilot's
    job and the only other sex, and one has four rows. Gaps in the incomes are common.
    """
    frame = loans(rows + 40, seed).astype(object)
    train, test = frame[:rows].copy(), frame[rows:].copy()
    outlier, gap, pilot, *others = np.random.default_rng(seed).permutation(rows)[:12]
    train.loc[outlier, ["income", "applied"]] = "250000", "1971-05-01"
    train.loc[gap, "children"] = None
    train.loc[pilot, ["job", "sex"]] = "pilot", "x"
    train.loc[others[:4], "applicant"] = "many"
    train.loc[others[4:], "income"] = None
    return train, test, list(train.loc[[outlier, gap, pilot, others[0]], "applicant"])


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


def epoch_order(member, rows, epoch, batches):
    return make_data(rows).epoch_order(member, epoch, held=batches == "held")


def uncompiled(objective):
    """The same objective as a user would write it, which has no fast path."""
    return lambda network, batch: objective(network, batch)


def assert_same_bits(first, second):
    np.testing.assert_array_equal(np.array(first).view(np.int32), np.array(second).view(np.int32))


def make_images(train_rows=33, test_rows=7, classes=3, side=10):
    from dataclasses import replace

    data = make_data(train_rows, test_rows, side**2, classes)
    pixels = (128 + 90 * data.features).clip(0, 255).astype(np.uint8)
    return replace(data, features=pixels, image_shape=(1, side, side))


def save_shapes(folder, count=40):
    """Write noisy pictures of a lying or a standing line, in one sub-folder for each."""
    from PIL import Image

    random = np.random.default_rng(0)
    for name, turns in (("bar", 0), ("post", 1)):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            pixels = random.integers(200, size=(12, 12), dtype=np.uint8)
            pixels[random.integers(2, 10), 2:10] = 255
            Image.fromarray(np.rot90(pixels, turns)).save(folder / name / f"{number}.png")
    return folder


def as_plain(stack):
    """Copy a stack's first perceptron into torch.nn layers that give one logit for each class."""
    from torch import nn

    shape, layers = stack.architecture, []
    for (matrix, bias), (n, m) in zip(
        shape.unpack(stack.weights), pairwise(shape.widths), strict=True
    ):
        layers += [nn.Linear(n, m), nn.LeakyReLU() if shape.leak else nn.ReLU()]
        layers[-2].load_state_dict({"weight": matrix[0, :n, :m].T, "bias": bias[0, 0, :m]})
    return nn.Sequential(*layers[:-1], nn.ConstantPad1d((int(shape.widths[-1] == 1), 0), 0))
