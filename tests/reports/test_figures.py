"""The numbers behind each chart are those of the audit's files."""

import inspect
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import StepPatch
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import oneout
from oneout.comparison.summary import compare
from oneout.reports import comparison_figures, fairness_figures, figures, stability_figures
from oneout.reports.series import confidence_bands, removal_curve

from odd_models import Cautious
from support import ROOT, loans


def drawn(figure, *arguments):
    return inspect.unwrap(figure)(*arguments)


def heights(axes):
    return [bar.get_height() for bar in axes.patches]


def with_flips(counts, people=1000, **more):
    """An audit whose removals flip so many people each."""
    baseline = np.linspace(0.05, 0.95, people)
    without = [np.where(np.arange(people) < count, 1 - baseline, baseline) for count in counts]
    return oneout.from_scores(baseline, without, **more)


@pytest.fixture(scope="module")
def audit():
    random = np.random.default_rng(0)
    baseline = random.beta(2, 2, 600)
    without = (baseline + random.normal(0, 0.07, (30, 600))).clip(0, 1)
    groups = {"branch": random.choice(["north", "a name that runs on " * 3 + "0.001"], 600)}
    return oneout.from_scores(baseline, without, groups=groups)


def test_the_bars_of_confidence_count_each_new_person_once(audit):
    people = audit.people
    (axes,) = drawn(
        figures.confidence_figure, confidence_bands(people, audit.summary), audit.summary
    ).axes
    bands = people.groupby(((people["score"] - 0.5) * 10).astype(int))["luf"]
    assert heights(axes) == pytest.approx(list(bands.mean()))
    assert [text.get_text() for text in axes.texts] == [f"{b.sum()} of {len(b)}" for _, b in bands]


@pytest.mark.parametrize("counts", [[8, 9, 9], [0, 0, 1, 59], list(range(0, 900, 7))])
def test_the_histograms_of_removals_hold_the_counts_of_their_table(counts, tmp_path):
    audit = with_flips(counts)
    (axes,) = drawn(figures.removals_figure, audit.removals, "people").axes
    (section,) = compare([audit.save(tmp_path / "audit")])
    top, bottom = drawn(comparison_figures.methods_figure, section, section["audits"]).axes
    values, edges, _ = next(p for p in bottom.patches if isinstance(p, StepPatch)).get_data()
    inside = (np.array(counts)[:, None] > edges[:-1]) & (np.array(counts)[:, None] < edges[1:])
    assert list(values) == list(inside.sum(axis=0)) == heights(axes)
    assert values.sum() == len(counts)
    assert (
        np.diff(edges) == 1
    ).all() or f"in bars of {np.diff(edges)[0]:.0f}" in bottom.get_xlabel()
    assert np.count_nonzero(values) == len(set(counts)) or max(counts) > 60
    levels, shares = top.lines[0].get_data()
    flipped = audit.people.query("luf == 1")["confidence"]
    assert list(shares) == [(flipped >= level).sum() / 1000 for level in levels]


def test_a_legend_shows_what_differs_whole(tmp_path):
    folders = [with_flips([8]).save(tmp_path / str(n)) for n in range(2)]
    for folder, rate in zip(folders, (0.001, 0.002), strict=True):
        summary = json.loads((folder / "summary.json").read_text())
        summary["settings"] |= {
            f"trainer.{key}": rate
            for key in ("weight_decay", "learning_rate", "adam_epsilon", "averaging")
        }
        (folder / "summary.json").write_text(json.dumps(summary | {"data_hash": "same"}))
    (section,) = compare(folders)
    svg = comparison_figures.methods_figure(section, section["audits"])
    assert all(word in svg for row in section["audits"] for word in row["label"].split())


def test_the_growth_and_the_groups_are_drawn_at_their_figures(audit):
    summary, people = audit.summary, audit.people
    (axes,) = drawn(figures.growth_figure, removal_curve(people, 30), "people").axes
    curve = axes.lines[0].get_ydata()
    assert (curve[1], curve[-1]) == pytest.approx(
        (people["flips"].mean() / 30, people["luf"].mean())
    )
    (axes,) = drawn(figures.groups_figure, summary["groups"], summary["luf"]["test"], "people").axes
    shares = people.groupby("group:branch")["luf"]
    assert [line.get_xdata()[0] for line in axes.lines[2::2]] == pytest.approx(list(shares.mean()))
    labels = [" ".join(label.get_text().split()) for label in axes.get_yticklabels()]
    assert labels == [f"{name} ({len(rows)})" for name, rows in shares]


def test_the_controls_are_drawn_at_their_figures(german_run):
    (folder,) = (german_run[0] / "audits").glob("german*")
    summary, unseen = (
        json.loads((folder / "summary.json").read_text()),
        pd.read_csv(folder / "people.csv").query("split == 'test'"),
    )
    ever, mean = (
        [bar.get_width() for bar in axes.patches]
        for axes in drawn(figures.controls_figure, summary).axes
    )
    flips = unseen[["flips", "order_flips", "rounding_flips", "seed_flips"]]
    assert ever == pytest.approx(list((flips > 0).mean()))
    assert mean == pytest.approx(list(flips.sum() / 10))


def test_a_searchs_candidates_are_drawn_at_their_figures():
    report = ROOT / "reports/stability/german/report"
    selection, table = (
        json.loads((report / "summary.json").read_text()),
        pd.read_csv(report / "candidates.csv"),
    )
    finished = table[table["dev_removals"] == table["dev_removals"][0]]
    for axes, key in zip(
        drawn(stability_figures.trade_off_figure, selection, table).axes,
        stability_figures.PANELS,
        strict=True,
    ):
        points = np.concatenate([each.get_offsets() for each in axes.collections[:-1]])
        assert sorted(points.tolist()) == sorted(
            finished[[f"dev_{key}", "dev_accuracy"]].to_numpy().tolist()
        )

    selection = json.loads(
        (ROOT / "reports/fairness/compas-differential-full/report/summary.json").read_text()
    )
    table = pd.DataFrame({"role": ["control", "typical", "fair"], "dev_epsilon": [0.3, 0.2, 0.1]})
    table = table.assign(dev_accuracy=[0.6, 0.7, 0.8], stagewise=False)
    (axes,) = drawn(fairness_figures.candidates_figure, selection, table, ["epsilon"]).axes
    chosen = [
        [selection[k]["dev"][m] for m in ("epsilon", "accuracy")] for k in ("typical", "selected")
    ]
    points = np.concatenate([line.get_xydata() for line in axes.lines]).tolist()
    assert points == table[["dev_epsilon", "dev_accuracy"]].to_numpy().tolist() + chosen
    lines = drawn(fairness_figures.curves_figure, selection).axes[1].lines
    assert list(lines[-1].get_ydata()) == selection["curves"]["with"]["dev"]["accuracy"]


X, y = make_classification(1500, 4, n_redundant=0, weights=[0.9], flip_y=0.05, random_state=1)


@pytest.mark.parametrize(
    ("model", "threshold", "cut_off"),
    [
        (LogisticRegression(), 0.12, 0.12),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.12), None, 0.12),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.88, pos_label=0), None, 0.12),
        (Cautious(), None, 0.2),
    ],
)
def test_closeness_and_the_logistic_model_go_by_the_models_cut_off(model, threshold, cut_off):
    result = oneout.audit(
        model, X[:750], y[:750], X[750:], y[750:], 3, threshold=threshold, workers=1
    )
    summary, unseen = result.summary, result.people[750:]
    risk = LogisticRegression().fit(X[:750], y[:750]).predict_proba(X[750:])[:, 1]
    np.testing.assert_allclose(unseen["confidence"], abs(risk - cut_off), atol=1e-5)
    odds = risk / (1 - risk) / (cut_off / (1 - cut_off))
    assert confidence_bands(result.people, summary)["people"][0] == np.sum(
        (odds > 2 / 3) & (odds < 1.5)
    )
    logistic = summary["beside"]["logistic"]["commonest_decision"]["share"]
    assert logistic == pytest.approx(np.mean(risk < cut_off), abs=0.02)
    assert "where the model scores that at" in result._repr_html_()


def test_the_run_states_a_cut_off_inside_the_model_and_scores_by_it(command):
    loans().to_csv("loans.csv", index=False)
    flags = ("--target", "repaid", "--id", "applicant", "--removals", "2", "--out", "out")
    out = command("audit", "loans.csv", *flags, "--model", "odd_models:Cautious")[1]
    assert "The decision is “yes” where the model scores that at 20% or more." in out
    command("score", "out", "loans.csv", "--out", "new.csv", "--trust-model")
    scored, people = (
        pd.read_csv(f).set_index("id").sort_index() for f in ("new.csv", "out/people.csv")
    )
    assert list(scored["confidence"]) == list(people["confidence"])


@pytest.mark.parametrize(
    ("sizes", "approved", "ends"),
    [
        ([300, 400, 29], [204, 372, 23], ("68.0% (a, 300 rows)", "93.0% (b, 400 rows)", "73.1%")),
        ([100, 50, 200], [80, 45, 100], ("50.0% (c, 200 rows)", "90.0% (b, 50 rows)", "55.6%")),
    ],
)
def test_the_lowest_and_highest_groups_are_named_and_each_figure_names_its_sides(
    tmp_path, sizes, approved, ends
):
    groups = np.repeat(list("abc"), sizes)
    scores = np.concatenate([np.arange(size) < n for size, n in zip(sizes, approved, strict=True)])
    labels = np.where(groups == "c", 0, scores * 1)
    audit = oneout.from_scores(scores * 0.9, [scores * 0.9], groups={"race": groups}, labels=labels)
    page = Path(audit.save(tmp_path / "audit"), "report.html").read_text()
    assert "runs from {} to {}: the lowest is {} of the highest".format(*ends) in page
    table = page.partition('id="fairness"')[2].partition("</table>")[0]
    assert table.count("” against ") == table.count("<tr>") == 4
