import subprocess
import sys
import zipfile

from support import ROOT, finish, start


def test_the_wheel_runs_an_audit_outside_the_checkout(workspace, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    zipfile.ZipFile(wheel).extractall(site)
    assert not (site / "hydra_plugins/__init__.py").exists()
    assert (site / "oneout/data/german/NOTICE").exists()
    # This change shows that the wheel's own configs are the ones in use.
    german = site / "oneout/conf/dataset/german.yaml"
    german.write_text(german.read_text().replace("epochs: 100", "epochs: 1").replace("800", "700"))
    out, _ = finish(start(workspace, "train", "-m", "loo_index=0:2", env={"PYTHONPATH": str(site)}))
    assert "2 of 700 possible removals" in out
