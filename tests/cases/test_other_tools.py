"""Other people's tools keep working beside oneout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, loans, only_audit, start

APP = """
from dataclasses import dataclass
import hydra, oneout
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

@dataclass
class Config:
    size: int = 1

for name in ("schema", "audit_schema"):
    ConfigStore.instance().store(name, Config)

@hydra.main(None, "{name}", version_base="1.2")
def main(config):
    OmegaConf.register_new_resolver("now", lambda _: "theirs", replace=True)
    X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    oneout.audit("logistic", X, y, [[0.5], [2.5]], [0, 1], 1, workers=1)
    now = OmegaConf.create(["${{now:x}}"])[0]
    state = (HydraConfig.get().job.name, hydra.version.getbase(), now)
    print("job", config.size, hydra.core.utils.JobRuntime().get("name"), *state)
    OmegaConf.register_new_resolver("now", lambda _: "later", replace=True)

if __name__ == "__main__":
    main()
"""


@pytest.mark.parametrize("name", ["schema", "audit_schema"])
def test_an_audit_inside_a_users_multirun_leaves_their_hydra_untouched(tmp_path, name):
    (tmp_path / "app.py").write_text(APP.format(name=name))
    out = subprocess.check_output(
        [sys.executable, "app.py", "-m", "size=1,2"], cwd=tmp_path, text=True
    )
    assert re.findall("^job .*", out, re.MULTILINE) == [
        f"job {n} app app 1.2 theirs" for n in (1, 2)
    ]


# Makes torch, once it is imported, find a GPU that it cannot use.
FAULTY_GPU = """
import importlib.abc, importlib.util, os, sys, types

class Finder(importlib.abc.MetaPathFinder):
    def find_spec(self, name, path, target=None):
        if name != "torch":
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        load = spec.loader.exec_module
        def fail(*_, **__):
            raise RuntimeError("cuDNN is not compatible with this device")
        def patched(torch):
            load(torch)
            if "oneout.training.devices" in sys.modules and asks():
                torch.cuda.is_available = lambda: True
                gpu = types.SimpleNamespace(name="V100", total_memory=2**34)
                torch.cuda.get_device_properties = lambda _: gpu
                torch.backends.cudnn.version = fail if os.environ["FAULT"] == "cudnn" else lambda: 9
        spec.loader.exec_module = patched
        return spec

def asks():
    frame = sys._getframe()
    while frame and frame.f_code.co_name != "device_for":
        frame = frame.f_back
    return frame is not None

sys.meta_path.insert(0, Finder())
"""


@pytest.mark.parametrize("fault", ["cudnn", "kernels"])
def test_a_gpu_that_torch_cannot_use_costs_one_line_at_most(workspace, tmp_path, fault):
    (tmp_path / "sitecustomize.py").write_text(FAULTY_GPU)
    (tmp_path / "nvidia-smi").touch(0o755)
    env = {"PYTHONPATH": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}", "FAULT": fault}
    env["CUDA_VISIBLE_DEVICES"] = ""

    def train(*keys):
        process = start(workspace, "train", "trainer.max_epochs=1", "workers=1", *keys, env=env)
        return process.communicate(timeout=200)[1].splitlines(), process.returncode

    assert train() == ([], 0)
    summary = json.loads((only_audit(workspace / "audits") / "summary.json").read_text())
    assert summary["environment"]["device"] == "cpu"
    (line,), status = train("trainer.optimiser=sgd")
    assert (line.startswith("Training on the CPU"), status) == (True, 0)
    (line,), status = train("trainer.accelerator=gpu")
    assert ("cannot use a GPU here" in line, status) == (True, 2)


def test_a_replay_uses_the_audits_device(command):
    loans(60).to_csv("loans.csv", index=False)
    keys = ("controls=false", "reference=false", "trainer.max_epochs=2", "workers=1")
    command("audit", "loans.csv", "--target", "repaid", "--removals", "1", "--out", "out", *keys)
    origin, summary = Path("out/oneout-spec.json"), Path("out/summary.json")
    origin.write_text(origin.read_text().replace('"auto"', '"gpu"'))
    assert command("replay", "out", "1", "--without", "0")[0] == 0
    from oneout.training.devices import device_for

    if not device_for("auto").is_gpu:
        summary.write_text(summary.read_text().replace('"device": "cpu"', '"device": "A100"'))
        assert "trained on a GPU (A100)" in command("replay", "out", "1", "--without", "0")[2]


def test_the_manuals_dask_worker_takes_every_core():
    """Dask's `auto` starts about the square root of the cores, and a negative count the rest."""
    commands = re.findall(r"dask worker .*", (ROOT / "docs/scaling.md").read_text())
    assert commands
    assert all("--nworkers -1 --nthreads 1" in each for each in commands)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-m loo_index=0:2 hydra.sweep.dir=elsewhere", "hydra.sweep.dir would have no effect"),
        ("-m loo_index=0:2 hydra.job.chdir=true", "hydra.job.chdir would have no effect"),
        ("hydra.run.dir=elsewhere", "hydra.run.dir would have no effect"),
        ("+hydra.job.env_set.A=1", "hydra.job.env_set.A would have no effect"),
        ("--config-dir . --config-name own", "hydra.sweep.dir would have no effect"),
        ("-m loo_index=0:2 --cfg job", "--cfg shows one job"),
        ("-m seed=1,2 --info", "--info shows one job"),
    ],
)
def test_a_setting_of_hydra_that_would_be_ignored_is_refused_by_name(command, arguments, cause):
    Path("own.yaml").write_text("defaults: [config, _self_]\nhydra: {sweep: {dir: elsewhere}}")
    status, _, err = command("train", "trainer.max_epochs=1", *arguments.split())
    assert (status, cause in err, Path("elsewhere").exists()) == (2, True, False)
