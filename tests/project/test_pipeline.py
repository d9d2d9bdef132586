"""The DVC pipeline, in a copy of the project with a shorter recipe."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from dvc.repo import Repo
from networkx import ancestors, descendants

from support import ROOT


def test_dvc_repro_is_idle_the_second_time_and_repeats_its_bytes(workspace):
    for name in ("conf", "src"):
        shutil.copytree(ROOT / name, workspace / name)
    (workspace / ".dvc").mkdir()
    for name in ("train.py", "dvc.yaml", ".dvcignore", ".dvc/config", ".dvc/.gitignore"):
        shutil.copy(ROOT / name, workspace / name)
    (workspace / "params.yaml").write_text("removals: 5\ncontrols: false\n")
    german = workspace / "conf/dataset/german.yaml"
    german.write_text(german.read_text().replace("epochs: 100", "epochs: 3"))
    env = os.environ | {
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        "PYTHONPATH": str(workspace / "src"),
    }

    def run(command):
        return subprocess.check_output(command.split(), cwd=workspace, env=env, text=True)

    def outputs():
        files = [workspace / "dvc.lock", *(workspace / "reports").rglob("*.*")]
        return {file: file.read_bytes() for file in files if file.name != ".gitignore"}

    run("git init -q")
    assert "trained 6, reused 0" in run("dvc repro")
    first = outputs()
    assert "Running stage" not in run("dvc repro")
    shutil.rmtree(workspace / ".oneout")
    assert "trained 6, reused 0" in run("dvc repro --force")
    assert outputs() == first
    summary = json.loads((workspace / "reports/german/summary.json").read_text())
    assert summary["settings"]["trainer.max_epochs"] == 3
    assert "luf.test" in run("dvc metrics show")
    assert len(json.loads(run("dvc plots show --json"))["data"]) == 2
    assert {"core.analytics=false", "core.check_update=false"} <= set(run("dvc config -l").split())


def test_a_data_sets_config_reaches_only_its_own_experiments(tmp_path):
    shutil.copytree(ROOT / "experiments", tmp_path / "experiments")
    with Repo.init(tmp_path, no_scm=True) as repo:
        graph, stages = repo.index.graph, {stage.name: stage for stage in repo.index.stages}
    needed = {Path(d.fs_path).relative_to(tmp_path) for s in stages.values() for d in s.deps}
    assert all((ROOT / path).exists() for path in needed if path.parts[0] != "reports")
    assert stages["split@adult"] in descendants(graph, stages["report@adult-seeds"])
    for data in ("german", "adult", "seizure", "fashion_mnist", "lfw", "compas", "bank"):
        config = tmp_path / f"conf/dataset/{data}.yaml"
        direct = {
            s for s in stages.values() if any(config.is_relative_to(d.fs_path) for d in s.deps)
        }
        reached = direct.union(*(ancestors(graph, stage) for stage in direct))
        assert {stage.name for stage in reached} == {name for name in stages if f"@{data}" in name}
