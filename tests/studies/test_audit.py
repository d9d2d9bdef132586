"""An audit's figures, files and claims, on a learner simple enough to check by brute force."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from oneout.data.people import People, Removal
from oneout.errors import InputError
from oneout.export import export_report
from oneout.findings.findings import findings_of
from oneout.findings.trials import Trials
from oneout.measures.changes import FlipStats
from oneout.measures.decisions import Prediction
from oneout.reports.wording import evidence, headline
from oneout.result import load
from oneout.storage.folder import read_folder, write_folder
from oneout.storage.spreadsheets import csv_bytes, read_csv

from support import make_data, toy_audit


@pytest.mark.parametrize("classes", [2, 3])
def test_an_exhaustive_audit_equals_a_refit_loop(tmp_path, classes):
    data = make_data(classes=classes)

    def decisions(rows):
        model = KNeighborsClassifier(1).fit(data.features[rows], data.labels[rows])
        return model.predict(data.features)

    baseline = decisions(np.arange(20))
    without = np.array([decisions(np.delete(np.arange(20), row)) for row in range(20)])
    changed = without != baseline
    by_others = changed & ~np.eye(20, 50, dtype=bool)
    write_folder(toy_audit(data, range(20)), tmp_path)
    summary, people, removals = read_folder(tmp_path)
    assert list(people["flips"]) == list(by_others.sum(axis=0))
    assert list(people["self_flips"][:20]) == list(changed.diagonal())
    assert list(removals["flips"]) == list(by_others.sum(axis=1))
    for part, rows in {"all": slice(50), "train": slice(20), "test": slice(20, 50)}.items():
        assert summary["luf"][part] == by_others.any(axis=0)[rows].mean()
        assert summary["luf_paper"][part] == changed.any(axis=0)[rows].mean()
    assert summary["luf"]["train"] == 0 < summary["luf_paper"]["train"]
    assert summary["accuracy"] == {"train": 1, "test": np.mean((baseline == data.labels)[20:])}
    assert summary["generalisation_error"] == 1 - summary["accuracy"]["test"]
    for person, row in people[people["luf"] == 1].iterrows():
        assert by_others[data.ids.index(row["flipped_without"]), person]
    with np.load(tmp_path / "scores.npz") as scores:
        assert np.array_equal(scores["without_decision"], without)
        assert np.array_equal(scores["without"].argmax(axis=2), without)
        assert np.array_equal(scores["baseline_decision"], baseline)
        assert list(scores["loo_index"]) == list(range(20))


@pytest.mark.parametrize(
    ("removals", "exact", "opening", "bound"),
    [(19, False, "At least", "lower bound"), (20, True, "Exactly", "exact")],
)
def test_every_output_says_whether_it_is_a_lower_bound(tmp_path, removals, exact, opening, bound):
    write_folder(toy_audit(make_data(), range(removals)), tmp_path)
    summary, people, _ = read_folder(tmp_path)
    assert (summary["exhaustive"], summary["bound"]) == (exact, bound)
    assert headline(summary).startswith(f"{opening} {summary['flipped']['test']} of 30 new people")
    assert bound in evidence(summary)
    assert ("lower bound" in (tmp_path / "report.html").read_text()) != exact
    assert set(people["bound"]) == {bound}
    assert np.load(tmp_path / "scores.npz")["exhaustive"] == exact


def test_no_flips_in_a_sample_promise_nothing():
    data = make_data()
    data.features[:] += 100 * data.labels[:, None]
    assert "the rest may flip some" in headline(toy_audit(data, range(5)).summary)
    assert headline(toy_audit(data, range(20)).summary).startswith("None of 30 new people would")


def test_a_constant_model_is_called_that_first(tmp_path):
    data = make_data()
    data.labels[:20] = 1
    audit = toy_audit(data, range(20))
    write_folder(audit, tmp_path)
    assert (audit.summary["luf"]["all"], audit.summary["nearly_constant"]) == (0, True)
    opening = "<h1>This model gives 100.0% of new people the same decision, “b”"
    assert opening in (tmp_path / "report.html").read_text()


def test_a_removal_that_leaves_a_constant_model_is_counted(tmp_path):
    data = make_data()
    data.labels[:20], data.features[0] = np.arange(20) > 0, data.features[20:].mean(axis=0)
    data.features[1:20] += 1
    write_folder(toy_audit(data, range(5)), tmp_path)
    assert "Under 1 of the removals, the model gives" in (tmp_path / "report.html").read_text()


def test_controls_of_a_learner_with_no_randomness_flip_nobody():
    summary = toy_audit(make_data(), range(5), controls=True).summary
    nobody = {"all": 0, "train": 0, "test": 0}
    assert summary["controls"] == dict.fromkeys(("order", "rounding", "seed", "jitter"), nobody)
    assert summary["mean_flips"]["removal"]["test"] > 0 == summary["mean_flips"]["seed"]["test"]


@pytest.mark.parametrize("name", ["notes.txt", "summary.json", "people.csv"])
def test_a_folder_that_holds_something_else_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text('{"format": 1}')
    with pytest.raises(InputError, match="something other than an audit"):
        write_folder(toy_audit(make_data(), [0]), tmp_path)
    assert [(f.name, f.read_text()) for f in tmp_path.iterdir()] == [(name, '{"format": 1}')]


def test_notes_beside_an_audit_survive_the_next(tmp_path):
    write_folder(toy_audit(make_data(), [0]), tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    write_folder(toy_audit(make_data(), [0, 1]), tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert read_folder(tmp_path)[0]["removals"] == 2


def test_a_stored_audit_gives_the_same_report(tmp_path):
    data = replace(make_data(), ids=tuple(f"={n:03}" for n in range(50)), classes=("NA", "007"))
    write_folder(toy_audit(data, range(9), controls=True), tmp_path / "audits/toy")
    for _ in range(2):
        report = export_report(tmp_path / "audits", tmp_path / "out")
    assert report.read_bytes() == (tmp_path / "audits/toy/report.html").read_bytes()
    luf = json.loads((tmp_path / "out/metrics.json").read_text())["luf"]["test"]
    assert pd.read_csv(tmp_path / "out/luf_by_removals.csv")["test"].iloc[-1] == pytest.approx(luf)


def test_a_report_replaces_nobody_elses_file(tmp_path):
    write_folder(toy_audit(make_data(), [0]), tmp_path / "toy")
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="left as it is"):
        export_report(tmp_path / "toy", tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


@given(st.lists(st.text("=+-@'\t1a,\"\n é", max_size=4), min_size=1))
def test_text_is_no_formula_in_a_csv_and_reads_back_whole(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    path.write_bytes(csv_bytes(pd.DataFrame({"n": 1, "id": texts})))
    assert list(read_csv(path, ["id"])["id"]) == texts
    for cell in pd.read_csv(path, dtype=str, keep_default_na=False)["id"]:
        assert not cell.startswith(tuple("=+-@\t")) or cell[1:].strip().isdigit()


def test_explain_knows_a_row_as_the_removed_persons_own_under_another_id(tmp_path):
    """A pair of faces has a number, and the person in it another."""
    people = People(("1", "2"), None, np.array([True, False]), ("no", "yes"))
    scores = np.array([[0.9, 0.1], [0.2, 0.8]], np.float32)
    baseline, without = (Prediction(each, each.argmax(axis=1)) for each in (scores, 1 - scores))
    stats = FlipStats.of(baseline, [(without, (0,))])
    trials = Trials(people, [Removal(0, "person 7", (0,))], stats, lambda _: without.scores, None)
    write_folder(findings_of(trials, {"dataset": "faces"}, {}), tmp_path / "out")
    assert [len(load(tmp_path / "out").explain(row).flipping) for row in "12"] == [0, 1]


def test_past_the_limit_only_the_changed_decisions_are_stored(tmp_path, monkeypatch):
    write_folder(toy_audit(make_data(classes=3), range(20)), tmp_path / "dense")
    monkeypatch.setattr("oneout.findings.scores.DENSE_REMOVALS", 19)
    monkeypatch.setattr("oneout.findings.scores.DENSE_SCORES", 20 * 50 * 3 - 1)
    write_folder(toy_audit(make_data(classes=3), range(20)), tmp_path / "sparse")
    with (
        np.load(tmp_path / "dense/scores.npz") as dense,
        np.load(tmp_path / "sparse/scores.npz") as sparse,
    ):
        assert "without" not in sparse
        decisions = np.tile(sparse["baseline_decision"], (20, 1))
        decisions[sparse["changes_member"], sparse["changes_person"]] = sparse["changes_decision"]
        assert np.array_equal(decisions, dense["without_decision"])
    for person in read_folder(tmp_path / "dense")[1].query("flips > 0")["id"]:
        first, second = (load(tmp_path / n).explain(person).flipping for n in ("dense", "sparse"))
        pd.testing.assert_frame_equal(first, second)


def test_controls_stop_at_100_members_and_are_compared_with_as_many_removals(tmp_path):
    data = make_data(train_rows=150, test_rows=300)
    audit, first = (toy_audit(data, range(count), controls=True) for count in (150, 100))
    assert audit.summary["matched_removals"] == {"count": 100, "luf": first.summary["luf"]}
    assert "matched_removals" not in first.summary
    assert first.summary["luf"]["test"] < audit.summary["luf"]["test"]
    write_folder(audit, tmp_path)
    assert "flipped in 100 retrainings" in (tmp_path / "report.html").read_text()
