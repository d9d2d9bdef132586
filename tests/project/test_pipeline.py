"""The DVC pipeline, in a copy of the project with a shorter recipe."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from dvc.repo import Repo
from networkx import ancestors, descendants

from support import ROOT, logged_runs


def checkout(folder):
    """Copy the project, and return a function that runs a command there. oneout stays installed."""
    for name in ("conf", "src"):
        shutil.copytree(ROOT / name, folder / name)
    (folder / ".dvc").mkdir()
    for name in (
        "train.py",
        "dvc.yaml",
        ".gitignore",
        ".dvcignore",
        ".dvc/config",
        ".dvc/.gitignore",
    ):
        shutil.copy(ROOT / name, folder / name)
    env = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}

    def run(command):
        return subprocess.check_output(command.split(), cwd=folder, env=env, text=True)

    for command in ("init -q", "config user.name tests", "config user.email tests@example.org"):
        run(f"git {command}")
    return run


def test_dvc_repro_is_idle_the_second_time_and_repeats_its_bytes(workspace):
    run = checkout(workspace)
    (workspace / "params.yaml").write_text("removals: 5\ncontrols: false\n")
    german = workspace / "conf/dataset/german.yaml"
    german.write_text(german.read_text().replace("epochs: 100", "epochs: 3"))

    def outputs():
        files = [workspace / "dvc.lock", *(workspace / "reports").rglob("*.*")]
        return {file: file.read_bytes() for file in files if file.name != ".gitignore"}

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


def test_an_experiment_in_a_copy_runs_its_own_code_and_logs_to_the_checkout(tmp_path):
    run = checkout(project := tmp_path / "project")
    (project / "params.yaml").write_text("removals: 2\ncontrols: false\n")
    wording = project / "src/oneout/reports/wording.py"
    wording.write_text(
        wording.read_text().replace("so the figures are", "so the copy's figures are")
    )
    run("git add -A")
    run("git commit -qm start")
    out = run("dvc exp run --temp -S conf/dataset/german.yaml:recipe.epochs=1")
    assert "so the copy's figures are" in out
    (parent,) = logged_runs(project, "german")[1]
    assert parent.data.params["trainer.max_epochs"] == "1"
