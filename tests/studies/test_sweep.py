"""Guarantees 5 and 6 with real workers and a real database: nothing is lost, doubled or hidden."""

import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from oneout.engine.plan import plan_one_model
from oneout.errors import FitError, InputError, TrackingError
from oneout.runner import records

from support import (
    NearestNeighbour,
    logged_runs,
    make_data,
    names,
    start_toy_sweep,
    sweep,
    toy_job,
)


def artifact(client, run, name, tmp_path):
    return Path(client.download_artifacts(run.info.run_id, name, str(tmp_path)))


def test_growing_trains_and_logs_only_the_new_members(workspace):
    outcomes = [sweep(workspace, toy_job(workspace, range(n))) for n in (3, 8, 8)]
    assert [(o.trained, o.reused) for o in outcomes] == [(4, 0), (5, 4), (0, 9)]
    _, (parent,), children = logged_runs(workspace)
    assert names(children) == ["baseline", *(f"without {row}" for row in range(8))]
    assert {run.info.status for run in [parent, *children]} == {"FINISHED"}
    assert parent.data.metrics["luf.test"] == outcomes[-1].summaries[0]["luf"]["test"]
    assert parent.data.tags["bound"] == "lower bound"


def test_a_smaller_audit_does_not_replace_a_larger_in_mlflow(workspace, tmp_path):
    for count in (8, 2):
        sweep(workspace, toy_job(workspace, range(count)))
    client, (parent,), children = logged_runs(workspace)
    assert (parent.data.metrics["removals"], len(children)) == (8, 9)
    for name, count in {"summary.json": 8, "2 removals/summary.json": 2}.items():
        assert json.loads(artifact(client, parent, name, tmp_path).read_text())["removals"] == count


def test_a_model_trained_alone_joins_the_later_audit(workspace):
    audit = toy_job(workspace, range(4))
    main = replace(audit.main, plan=plan_one_model(audit.data, 0, 2))
    alone = replace(audit, main=main, settings={**audit.settings, "loo_index": 2})
    assert sweep(workspace, alone).trained == 1
    assert sweep(workspace, audit).reused == 1
    _, parents, children = logged_runs(workspace)
    assert (len(parents), len(children)) == (1, 5)
    assert all("flips" in run.data.metrics for run in children)


def test_seeds_get_their_own_folders_and_parents(workspace):
    sweep(workspace, *(toy_job(workspace, range(2), seed=seed) for seed in (0, 1)), workers=2)
    index = json.loads((workspace / "audits/index.json").read_text())
    assert [(a["folder"][:-9], a["settings"]["seed"]) for a in index["audits"]] == [
        ("toy-neighbour-seed0", 0),
        ("toy-neighbour-seed1", 1),
    ]
    assert names(logged_runs(workspace)[1]) == ["toy, seed 0", "toy, seed 1"]


def test_deleting_the_cache_costs_only_time(workspace):
    job = toy_job(workspace, range(3))
    first = sweep(workspace, job)
    shutil.rmtree(workspace / ".oneout")
    assert sweep(workspace, job) == first
    assert len(logged_runs(workspace)[2]) == 4


def test_runs_that_a_kill_left_running_are_finished(workspace):
    job = toy_job(workspace, range(3))
    sweep(workspace, job)
    client, (parent,), children = logged_runs(workspace)
    client.delete_run(children[0].info.run_id)
    tags = {k: v for k, v in children[0].data.tags.items() if k != "mlflow.runName"}
    client.create_run(parent.info.experiment_id, tags=tags, run_name=children[0].info.run_name)
    client.update_run(parent.info.run_id, "RUNNING")
    sweep(workspace, job)
    client, parents, after = logged_runs(workspace)
    assert names(after) == names(children)
    assert {run.info.status for run in parents + after} == {"FINISHED"}
    assert all(client.list_artifacts(run.info.run_id) for run in after)


def test_runs_past_the_first_page_are_not_logged_again(workspace, monkeypatch):
    job = toy_job(workspace, range(5))
    sweep(workspace, job)
    client = type(logged_runs(workspace)[0])
    search = client.search_runs
    with monkeypatch.context() as patch:
        patch.setattr(client, "search_runs", lambda *a, **k: search(*a, **k | {"max_results": 2}))
        sweep(workspace, job)
    assert len(logged_runs(workspace)[2]) == 6


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("nan", "without id p3 gave scores that are not finite"),
        ("raise", "RuntimeError: no convergence"),
        ("die", "worker process died"),
        ("exit", "told to stop"),
    ],
)
def test_a_failed_fit_is_an_error_and_no_audit(workspace, fault, cause):
    job = toy_job(workspace, range(6), learner=NearestNeighbour(fault))
    with pytest.raises(FitError, match=cause):
        sweep(workspace, job, stack_size=2)
    _, parents, children = logged_runs(workspace)
    assert not job.folder.exists()
    assert [run.info.status for run in parents] == ["FAILED"]
    assert "without 3" not in names(children)


def test_a_moved_folder_keeps_its_artifacts(workspace, tmp_path):
    assert start_toy_sweep(workspace, 2).wait(timeout=200) == 0
    moved = workspace.rename(tmp_path / "moved")
    assert sweep(moved, toy_job(moved, range(3))).trained == 1
    client, _, children = logged_runs(moved)
    tables = [pd.read_csv(artifact(client, run, "predictions.csv", tmp_path)) for run in children]
    assert [len(table) for table in tables] == [50] * 4
    assert not workspace.exists()


def test_a_deleted_experiment_comes_back(workspace):
    sweep(workspace, toy_job(workspace, range(2)))
    client, (parent,), _ = logged_runs(workspace)
    client.delete_experiment(parent.info.experiment_id)
    sweep(workspace, toy_job(workspace, range(3)))
    assert len(logged_runs(workspace)[2]) == 4


def test_the_tracking_uri_is_honoured(workspace, tmp_path, monkeypatch):
    database = (workspace / "mlflow.db").rename(tmp_path / "shared.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{database}")
    sweep(workspace, toy_job(workspace, range(2)))
    assert len(logged_runs(workspace)[2]) == 3
    assert not (workspace / "mlflow.db").exists()


def test_a_damaged_database_is_named_and_kept(workspace):
    (workspace / "mlflow.db").write_text("not a database, but someone's")
    with pytest.raises(TrackingError, match=r"mlflow\.db cannot be used: file is not a database"):
        sweep(workspace, toy_job(workspace, range(2)))
    assert (workspace / "mlflow.db").read_text() == "not a database, but someone's"


def test_someone_elses_index_stops_the_sweep(workspace):
    (workspace / "audits").mkdir()
    (workspace / "audits/index.json").write_text("[]")
    with pytest.raises(InputError, match="left as it is"):
        sweep(workspace, toy_job(workspace, range(2)))
    assert (workspace / "audits/index.json").read_text() == "[]"
    assert not (workspace / ".oneout").exists()


def test_large_predictions_are_compressed_beside_the_flipped_rows(workspace, tmp_path):
    data = make_data(test_rows=records.PLAIN_PREDICTION_ROWS)
    sweep(workspace, toy_job(workspace, [1], data))
    client, _, children = logged_runs(workspace)
    (run,) = [run for run in children if run.info.run_name == "without 1"]
    everyone = pd.read_csv(artifact(client, run, "predictions.csv.gz", tmp_path))
    flipped = pd.read_csv(artifact(client, run, "flipped.csv", tmp_path))
    assert len(everyone) == len(data.labels)
    assert flipped["flipped"].sum() == everyone["flipped"].sum() == run.data.metrics["flips"] > 0


def test_no_feature_value_is_kept_and_git_ignores_the_people(workspace):
    data = make_data()
    data.features[:, 0] = 987654
    sweep(workspace, toy_job(workspace, range(2), data))
    for file in filter(Path.is_file, workspace.rglob("*")):
        assert b"987654.0" not in file.read_bytes()
        assert data.features[0, 0].tobytes() not in file.read_bytes()
    subprocess.run(["git", "init", "-q"], cwd=workspace, check=True)
    untracked = subprocess.check_output(
        ["git", "ls-files", "-o", "--exclude-standard"], cwd=workspace
    )
    assert untracked.split() == [b"audits/index.json", b"mlflow.db"]
