import subprocess

import pytest

from oneout.errors import InputError
from oneout.tracking.backend import open_backend
from oneout.tracking.server import serving

from support import logged_runs, start_toy_sweep, sweep, toy_job


def test_different_sweeps_can_start_together_in_a_new_folder(tmp_path):
    rivals = [start_toy_sweep(tmp_path, 5, seed) for seed in (0, 1)]
    assert [rival.wait(timeout=200) for rival in rivals] == [0, 0]
    _, parents, children = logged_runs(tmp_path)
    assert (len(parents), len(children)) == (2, 12)
    assert (tmp_path / "audits/index.json").read_text().count('"folder"') == 2


def test_a_sweep_logs_to_a_server(workspace, tmp_path, free_port, monkeypatch):
    monkeypatch.chdir(workspace)
    backend, client = open_backend(workspace), tmp_path / "client"
    with serving(backend, free_port):
        with pytest.raises(InputError, match="in use"), serving(backend, free_port):
            pass
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port}")
        sweep(client, toy_job(client, range(2)))
        mlflow, _, children = logged_runs(client)
        files = [mlflow.list_artifacts(run.info.run_id)[0].path for run in children]
    assert files == ["predictions.csv"] * 3
    assert not (client / "mlflow.db").exists()


def test_the_ui_creates_no_database(tmp_path):
    with pytest.raises(InputError, match="Run an audit"):
        open_backend(tmp_path, create=False)
    assert not list(tmp_path.iterdir())


def test_git_takes_no_database(tmp_path):
    (tmp_path / ".gitignore").write_bytes(b"*.log\r\nbuild")
    open_backend(tmp_path)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    listed = subprocess.check_output(["git", "status", "--short", "-uall"], cwd=tmp_path, text=True)
    assert listed == "?? .gitignore\n"
    assert (tmp_path / ".gitignore").read_bytes().startswith(b"*.log\r\nbuild\n")
