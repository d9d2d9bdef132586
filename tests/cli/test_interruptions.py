"""Guarantees 1 and 5 across real processes: signals, resumes, workers and rivals."""

import os
import signal
from contextlib import suppress

import psutil

from support import finish, logged_runs, names, only_audit, start, wait_until

# Training goes on while MLflow starts, so each interruption costs up to ten members.
SWEEP = ("train", "-m", "loo_index=0:59", "trainer.max_epochs=8")
MEMBERS = sorted(["baseline", *(f"without {row}" for row in range(59))])


def scores(folder):
    return (only_audit(folder / "audits") / "scores.npz").read_bytes()


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def interrupt(folder, number, whole_group):
    """Signal a sweep once it has logged one more member, and return its status and errors."""
    logged = len(list(folder.glob("mlruns/**/predictions.csv")))
    process = start(folder, *SWEEP, "workers=1", "stack_size=1")
    wait_until(lambda: len(list(folder.glob("mlruns/**/predictions.csv"))) > logged)
    workers = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if whole_group else os.kill)(process.pid, number)
    _, err = process.communicate(timeout=60)
    wait_until(lambda: not any(map(alive, workers)), seconds=30)
    return process.returncode, err


def statuses(folder):
    _, parents, children = logged_runs(folder, "german")
    return {run.info.status for run in parents + children}


def test_a_sweep_survives_signals_and_a_rival_with_the_same_scores(workspace, tmp_path):
    stopped = "Stopped. Whatever had finished is kept.\n"
    assert interrupt(workspace, signal.SIGTERM, whole_group=False) == (143, stopped)
    assert "RUNNING" not in statuses(workspace)
    assert interrupt(workspace, signal.SIGINT, whole_group=True) == (130, stopped)
    assert interrupt(workspace, signal.SIGKILL, whole_group=False)[0] == -signal.SIGKILL
    kept = len(list(workspace.glob(".oneout/*/*/*.member")))
    out, _ = finish(start(workspace, *SWEEP, "workers=2", "stack_size=3"))
    assert out.endswith(f"trained {60 - kept}, reused {kept}\n")
    assert 3 <= kept < 60

    fresh = tmp_path / "fresh"
    fresh.mkdir()
    rivals = [start(fresh, *SWEEP, "workers=1") for _ in range(2)]
    endings = sorted(finish(rival)[0].splitlines()[-1] for rival in rivals)
    assert endings == ["trained 0, reused 60", "trained 60, reused 0"]

    assert scores(workspace) == scores(fresh)
    for folder in (workspace, fresh):
        _, parents, children = logged_runs(folder, "german")
        assert (len(parents), names(children), statuses(folder)) == (1, MEMBERS, {"FINISHED"})
