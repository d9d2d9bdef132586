"""What an audit of a user's table leaves in MLflow and in the cache, and freeing the cache."""

from pathlib import Path

import pandas as pd

from oneout.engine.cache import DiskCache

from support import loans, logged_runs, names

AUDIT = ("audit", "loans.csv", "--target", "repaid", "--id", "applicant", "--out", "out")


def test_mlflow_has_the_first_removals_as_children_and_the_rest_in_the_parent(
    command, workspace, monkeypatch
):
    monkeypatch.setattr("oneout.runner.job.LOGGED_REMOVALS", 3)
    loans(120).to_csv("loans.csv", index=False)
    assert command(*AUDIT, "--model", "boosting", "--removals", "8", "controls=true")[0] == 0
    client, (parent,), children = logged_runs(workspace, "loans")
    assert names(children) == ["baseline", "without 0", "without 1", "without 2"]
    people, removals = (pd.read_csv(f"out/{name}.csv") for name in ("people", "removals"))
    for run in (run for run in children if "loo_index" in run.data.params):
        logged = pd.read_csv(client.download_artifacts(run.info.run_id, "predictions.csv.gz"))
        assert logged["flipped"].sum() == removals["flips"][int(run.data.params["loo_index"])]
    flips = pd.read_csv(client.download_artifacts(parent.info.run_id, "flips.csv.gz"))
    columns = ["id", "decision", "flips", "order_flips", "seed_flips"]
    pd.testing.assert_frame_equal(flips[columns], people[columns])
    assert (flips["logistic_flips"] > 0).sum() == parent.data.metrics["beside.logistic.flipped.all"]
    assert "controls.order.test" in parent.data.metrics


def test_clean_frees_the_cache_alone_and_not_while_it_is_in_use(command, workspace):
    assert "holds 0 members" in command("clean")[1]
    assert not Path(".oneout").exists()
    loans(60).to_csv("loans.csv", index=False)
    audit = (*AUDIT, "--model", "logistic", "--removals", "3")
    command(*audit)
    assert "holds 4 members" in command("clean", "--dry-run")[1]
    with DiskCache.of(workspace) as cache:
        with cache.reserved([], print):
            pass
        status, _, err = command("clean")
    assert (status, "A run is using" in err) == (1, True)
    assert "holds 4 members" in command("clean")[1]
    assert command("score", "out", "loans.csv", "--out", "new.csv", "--trust-model")[0] == 0
    assert command(*audit)[1].endswith("trained 4, reused 0\n")
