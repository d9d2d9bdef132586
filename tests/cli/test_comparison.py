"""A sweep over methods, seeds and architectures, and the report that compares them."""

import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import oneout

SHORT = ("trainer.max_epochs=3", "trainer.batch_size=64", "workers=1", "loo_index=0:2")


def test_methods_seeds_and_architectures_end_in_one_report(command, page):
    _, out, _ = command("train", "-m", *SHORT, "seed=0,1", "model=deep,narrow")
    assert out.endswith("trained 12, reused 0\n")
    report = Path(out.splitlines()[-2].removeprefix("Comparison: "))
    (german,) = json.loads((report.parent / "comparison.json").read_text())["datasets"]
    for family in (german["seeds"][0], german["architectures"][0]):
        first, second = (np.load(f"audits/{folder}/scores.npz") for folder in family["folders"])
        differs = first["baseline_decision"] != second["baseline_decision"]
        assert family["flipped"]["test"] == differs[800:].mean() > 0
    seeds = [np.load(f"audits/{folder}/scores.npz") for folder in german["seeds"][0]["folders"]]
    changes = sum(each["without_decision"] - each["baseline_decision"] for each in seeds) / 2
    assert german["seeds"][0]["randomised"]["luf_paper"]["all"] == pytest.approx(
        np.abs(changes).max(axis=0).mean()
    )

    _, out, _ = command(
        "train", "experiment=robustness", "scale=small", *SHORT, "robustness.draws=50"
    )
    assert out.endswith("trained 9, reused 3\n")
    assert out.count("This ran at scale=small") == 5

    Path("all").mkdir()
    Path("all/.gitignore").write_text("*.log")
    assert command("report", "audits", "--out", "all")[0] == 0
    page.goto(Path("all/report.html").absolute().as_uri())
    expect(page.locator("table.methods tbody tr")).to_have_count(9)
    expect(page.locator("table.methods tr", has_text="deep, pgd")).to_contain_text("74.0%")
    expect(page.locator("table.example")).to_contain_text("amount")
    for number in ("Table 1", "Table 2", "Figure 4", "Figure 5", "Figure 6"):
        expect(page.locator("h3", has_text=number)).to_have_count(1)
    assert Path("all/.gitignore").read_text() == "*.log\n/report.html\n"


def test_the_boundary_experiment_draws_figure_1(command):
    _, out, _ = command("train", "experiment=boundary", "trainer.max_epochs=3", "model.hidden=[8]")
    assert 'id="boundary"' in Path(out.splitlines()[-2].removeprefix("Report: ")).read_text()


def test_audits_from_python_are_compared_and_an_export_is_no_audit(command):
    for name, without in (("a", [0.8, 0.4]), ("b", [0.9, 0.7])):
        oneout.from_scores([0.9, 0.6], [without], labels=[1, 0]).save(f"saved/{name}")
    assert command("report", "saved/a", "--out", "saved/export")[0] == 0
    assert Path("saved/export/.gitignore").read_text() == "/report.html\n"
    assert command("report", "saved", "--out", "both")[0] == 0
    assert len(json.loads(Path("both/comparison.json").read_text())["datasets"]) == 2
