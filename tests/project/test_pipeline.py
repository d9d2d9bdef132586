"""The DVC pipeline, in a copy of the project with a shorter recipe."""

import json
import os
import shutil
import subprocess
import sysconfig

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
