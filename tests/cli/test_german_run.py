"""One real command, as its user meets it: the terminal, the folder, the report and MLflow's UI."""

import json
import re
import shlex
import signal

import pandas as pd
import pytest
from playwright.sync_api import expect

from support import logged_runs, only_audit, start

pytestmark = pytest.mark.xdist_group("german_run")


def test_the_terminal_gets_the_headline_and_no_chatter(german_run):
    folder, out, err = german_run
    headline, evidence, controls, advice, report, counts = out.splitlines()
    assert re.fullmatch(r"At least \d+ of 200 new applicants would get a different .*", headline)
    assert "lower bounds" in evidence
    assert controls.startswith("With nobody removed")
    assert advice.endswith(": oneout search goal=stability dataset=german trainer.max_epochs=4")
    assert (folder / report.removeprefix("Report: ")).is_file()
    assert (counts, err) == ("trained 41, reused 0", "")


def test_no_process_opens_a_connection(german_run):
    assert (german_run[0] / "sockets.log").read_text() == ""


def test_mlflow_agrees_with_the_folder(german_run, tmp_path):
    audit = only_audit(german_run[0] / "audits")
    summary = json.loads((audit / "summary.json").read_text())
    client, (parent,), children = logged_runs(german_run[0], "german")
    assert len(children) == 41
    assert parent.data.metrics["controls.order.test"] == summary["controls"]["order"]["test"] > 0
    by_name = {run.info.run_name: run for run in children}
    assert by_name["baseline"].data.metrics["accuracy.test"] == summary["accuracy"]["test"] > 0.7
    for removal in pd.read_csv(audit / "removals.csv").itertuples():
        run = by_name[f"without {removal.loo_index}"]
        table = pd.read_csv(client.download_artifacts(run.info.run_id, "predictions.csv", tmp_path))
        assert table["flipped"].sum() == run.data.metrics["flips"] == removal.flips
        assert run.data.params["removed_id"] == str(removal.id)


def test_the_report_opens_offline_and_sorts(german_run, page):
    audit, requests, errors = only_audit(german_run[0] / "audits"), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.goto((audit / "report.html").as_uri())
    expect(page.locator("h1")).to_have_text(german_run[1].splitlines()[0])
    expect(page.locator("figure svg")).to_have_count(4)
    flipped = pd.read_csv(audit / "people.csv").query("luf == 1")
    for descending in (False, True):
        page.get_by_role("button", name="Id").first.click()
        shown = page.locator("#flipped tbody td:first-child").all_inner_texts()
        assert list(map(int, shown)) == sorted(flipped["id"], reverse=descending)
    assert (len(requests), errors) == (1, [])


def test_the_ui_opens_at_the_runs_and_previews_their_artifacts(german_run, page, free_port):
    _, (parent,), children = logged_runs(german_run[0], "german")
    (child,) = [run for run in children if run.info.run_name == "without 7"]
    ui = start(german_run[0], "ui", "--no-browser", "--port", str(free_port))
    try:
        address = ui.stdout.readline().removeprefix("MLflow: ").strip()
        page.goto(address)
        expect(page.get_by_text(parent.info.run_name).first).to_be_visible(timeout=90_000)
        runs = address.partition("?")[0]
        page.goto(f"{runs}/{child.info.run_id}/artifacts/predictions.csv")
        expect(page.get_by_text("p(good)", exact=True).first).to_be_visible(timeout=60_000)
        page.goto(f"{runs}/{parent.info.run_id}/artifacts/report.html")
        heading = page.frame_locator("iframe").locator("h1")
        expect(heading).to_contain_text("new applicants", timeout=60_000)
    finally:
        ui.send_signal(signal.SIGINT)
        ui.communicate(timeout=60)
    assert ui.returncode == 130


def test_a_flip_of_a_sweep_replays(german_run, command):
    audit = only_audit(german_run[0] / "audits")
    person = pd.read_csv(audit / "people.csv").query("luf == 1")["id"].iloc[0]
    (replay,) = [
        line for line in command("explain", audit, person)[1].splitlines() if "--wi" in line
    ]
    status, out, _ = command(*shlex.split(replay)[1:])
    assert (status, "“good”" in out, "“bad”" in out) == (0, True, True)
