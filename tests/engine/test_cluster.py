"""A real Dask cluster on 127.0.0.1, whose workers see none of the caller's files."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

from oneout.errors import FitError, InputError
from oneout.runner.progress_bar import Bar

from support import ROOT, NearestNeighbour, loans, make_data, sweep, toy_job

FACTORY = """
from sklearn.tree import DecisionTreeClassifier

class Tree(DecisionTreeClassifier):
    pass

def make():
    return Tree(max_depth=4)
"""


class Cluster:
    def __init__(self, folder, port, running):
        self.address, self._folder, self._running = f"tcp://127.0.0.1:{port}", folder, running
        self._processes = []
        self._start("scheduler", "--port", str(port), "--dashboard-address", "127.0.0.1:0")
        self.client = running.enter_context(Client(self.address, set_as_default=False, timeout=90))

    def add_workers(self, *names, **environment):
        count = len(self.client.nthreads()) + len(names)
        options = ("--no-nanny", "--nthreads", "2", "--dashboard-address", "127.0.0.1:0")
        for name in names:
            self._start("worker", self.address, "--name", name, *options, **environment)
        self.client.wait_for_workers(count, timeout=90)

    def kill_scheduler(self):
        self._processes[0].kill()

    def _start(self, *arguments, **environment):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        own = os.environ | {"PYTHONPATH": str(ROOT / "tests")} | environment
        process = subprocess.Popen(command, cwd=self._folder, env=own, stderr=subprocess.DEVNULL)
        self._processes.append(self._running.enter_context(process))
        self._running.callback(process.kill)


@pytest.fixture
def cluster(tmp_path_factory, free_port):
    with ExitStack() as running:
        yield Cluster(tmp_path_factory.mktemp("nodes"), free_port, running)


def files(folder):
    return {
        name: (folder / name).read_bytes() for name in ("scores.npz", "summary.json", "people.csv")
    }


def test_a_cluster_gives_a_local_runs_bytes_for_networks_and_a_users_code(cluster, command):
    cluster.add_workers("first", "second")
    loans().to_csv("loans.csv", index=False)
    Path("own_tree.py").write_text(FACTORY)
    common = [
        "audit",
        "loans.csv",
        "--target",
        "repaid",
        "--removals",
        "7",
        "controls=false",
        "stack_size=2",
        "reference=false",
    ]
    for model in (["robustness=smoothing", "trainer.max_epochs=5"], ["--model", "own_tree:make"]):
        assert command(*common, *model, "--out", "local")[0] == 0
        Path(".oneout").rename(f"store of {model[0]}")
        status, out, err = command(*common, *model, "--out", "remote", f"cluster={cluster.address}")
        assert (status, err, out.splitlines()[-1]) == (0, "", "trained 8, reused 0")
        assert files(Path("remote")) == files(Path("local"))
    assert command("score", "remote", "loans.csv", "--out", "new.csv", "--trust-model")[0] == 0


def test_a_cluster_reduces_many_removals_to_the_same_audit(cluster, command, tallying):
    cluster.add_workers("first", "second")
    loans().to_csv("loans.csv", index=False)
    Path("own_tree.py").write_text(FACTORY)
    common = ["audit", "loans.csv", "--target", "repaid", "--model", "own_tree:make"]
    common += ["--removals", "30", "controls=false", "reference=false", "keep_models=false"]
    assert command(*common, "--out", "local")[0] == 0
    Path(".oneout").rename("earlier cache")
    tallying()
    assert command(*common, "--out", "remote", f"cluster={cluster.address}")[0] == 0
    assert Path("remote/people.csv").read_bytes() == Path("local/people.csv").read_bytes()
    assert len(list(Path(".oneout").rglob("*.member"))) == 4


def test_the_data_goes_to_each_worker_once_and_a_killed_one_loses_nothing(
    cluster, workspace, tmp_path
):
    cluster.add_workers("first", "second", "third")
    data = make_data(60, 2_000, features=100)
    local = toy_job(tmp_path, range(40), data)
    sweep(tmp_path, local)
    remote = toy_job(workspace, range(40), data, NearestNeighbour(str(tmp_path / "kill.once")))
    assert sweep(workspace, remote, stack_size=2, cluster=cluster.address).trained == 41
    assert files(remote.folder) == files(local.folder)

    def traffic(dask_worker):
        fetched = [key for each in dask_worker.transfer_incoming_log for key in each["keys"]]
        return len(fetched), dask_worker.state.executed_count

    survivors = cluster.client.run(traffic).values()
    assert len(survivors) == 2
    assert all(fetched <= 1 < executed for fetched, executed in survivors), survivors


def test_a_worker_in_another_environment_is_refused_by_name(cluster, workspace):
    cluster.add_workers("same")
    cluster.add_workers("odd-one", ATEN_CPU_CAPABILITY="default")
    with pytest.raises(InputError, match=r"odd-one at .*ATEN_CPU_CAPABILITY is default there"):
        sweep(workspace, toy_job(workspace, range(3)), cluster=cluster.address)
    assert not list(workspace.rglob("*.member"))


def test_a_lost_scheduler_is_one_message_and_the_next_run_finishes(cluster, workspace, monkeypatch):
    cluster.add_workers("first")
    cluster.client.close()
    monkeypatch.setattr("oneout.engine.cluster.CONNECT_SECONDS", 2)
    job = toy_job(workspace, range(20))
    with monkeypatch.context() as patch, pytest.raises(FitError, match="same command resumes"):
        patch.setattr(Bar, "advance", lambda *_: cluster.kill_scheduler())
        sweep(workspace, job, stack_size=2, cluster=cluster.address)
    outcome = sweep(workspace, job)
    assert outcome.trained + outcome.reused == 21


def test_no_scheduler_is_one_message(command, free_port, monkeypatch):
    monkeypatch.setattr("oneout.engine.cluster.CONNECT_SECONDS", 0.5)
    status, _, err = command("train", f"cluster=tcp://127.0.0.1:{free_port}")
    assert (status, err.count("\n"), "No Dask scheduler answers" in err) == (2, 1, True)
