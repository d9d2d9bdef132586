"""`oneout compare`, against refit loops and counts by hand."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import oneout

from linear_cases import tight
from support import ROOT, make_data, toy_audit

random = np.random.default_rng(0)
X = pd.DataFrame(random.normal(size=(180, 3)), [f"p{n}" for n in range(180)], list("abc"))
y = pd.Series(np.where(X["a"] + random.normal(size=180) > 0, "yes", "no"), X.index)
SEX = pd.Series(random.choice(["f", "m"], 180), X.index)
TRAIN, TEST = X.index[:60], X.index[60:]
TREE = DecisionTreeClassifier(random_state=0)
FIRST = ROOT / "tests/formats/1"
SCRIPT = "<script>document.title='ran'</script>"


def audited(model, removals, train=TRAIN, test=TEST, **more):
    plain = {"controls": False, "reference": False, "workers": 1, "favourable": "yes"}
    rows, groups = (X.loc[train], y[train], X.loc[test], y[test]), (SEX[train], SEX[test])
    return oneout.audit(model, *rows, removals, groups=groups, **plain, **more)


def outside(noise=0.05, seed=0, rows=200, removals=20, scale=1, shift=0.0, **more):
    """An audit of made-up scores. The truth behind them is the same in all."""
    truth, own = np.random.default_rng(0).uniform(0.1, 0.9, rows), np.random.default_rng(seed + 1)
    baseline = (truth + shift + own.normal(0, 0.05, rows)).clip(0, 1)
    without = (baseline + own.normal(0, noise, (removals, rows))).clip(0, 1)
    given = {"labels": truth * scale if scale > 1 else (truth > 0.5).astype(int)}
    given |= {"removed": [f"t{n}" for n in range(removals)]}
    return oneout.from_scores(baseline * scale, without * scale, **given | more)


def with_summary(audit, **keys):
    return replace(audit, summary=audit.summary | keys)


@pytest.fixture(scope="module")
def exact():
    return audited(tight(), "all")


@pytest.mark.parametrize("is_large", [False, True])
def test_figures_are_those_of_a_refit_loop_over_the_shared_removals(
    exact, is_large, tallying, tmp_path
):
    if is_large:
        tallying()
        exact = audited(tight(), "all")
    tree = audited(TREE, 30, TRAIN[:9:-1], TEST[::-1])
    found = oneout.compare(exact, tree.save(tmp_path / "tree"))
    shared, summary = tree.removals["id"], found.summary
    assert (summary["removals"], summary["bound"]) == (30, "lower bound")
    decided = []
    for n, (model, train) in enumerate([(tight(), TRAIN), (TREE, TRAIN[:9:-1])]):
        base, *others = (
            clone(model).fit(X.loc[rows], y[rows]) for rows in [train, *map(train.drop, shared)]
        )
        decided.append(decisions := base.predict(X.loc[TEST]))
        flips = sum(each.predict(X.loc[TEST]) != decisions for each in others)
        assert found.people.filter(like="flips:").iloc[:, n].tolist() == flips.tolist()
        scores = base.predict_proba(X.loc[TEST])[:, 1]
        parts = [(g, (SEX[TEST] == g["group"]["group"]).values) for g in summary["groups"]]
        for part, rows in [(summary, slice(None)), *parts]:
            expected = {
                "accuracy": np.mean((decisions == y[TEST])[rows]),
                "flip_rate": flips[rows].mean() / 30,
                "luf": np.mean(flips[rows] > 0),
                "auc": None if n else roc_auc_score(y[TEST][rows], scores[rows]),
            }
            values = {name: each["values"][n] for name, each in part["measures"].items()}
            assert values == pytest.approx(expected)
    differs = decided[0] != decided[1]
    assert found.changed["id"].tolist() == TEST[differs].tolist()
    ways = np.where(decided[1][differs] == "yes", "gains", "loses")
    assert found.changed["direction"].tolist() == ways.tolist()
    said = repr(found)
    assert (
        f"cut down from its 60, under which its LUF is exactly {exact.summary['luf']['test']:.1%}"
        in said
    )
    assert "under the 30 removals that the audits share" in found.verdict[0]
    assert "learned from different rows (60 and 50)" in said


def test_whole_audits_keep_their_own_figures_and_are_exact(exact):
    found = oneout.compare(exact, tree := audited(TREE, "all"), names=["line", "tree"])
    for name in ("luf", "flip_rate", "accuracy"):
        own = [each.summary[name]["test"] for each in (exact, tree)]
        assert found.summary["measures"][name]["values"] == pytest.approx(own)
    assert found.verdict[0].startswith("tree is less steady than line.")
    assert "LUF is exact" in repr(found)
    fewer = oneout.compare(exact, audited(tight(), "all", TRAIN[1:]))
    assert (fewer.summary["removals"], fewer.summary["bound"]) == (59, "lower bound")


def test_a_persons_rows_are_matched_in_their_order_whatever_the_order_of_people():
    ids, scores = np.arange(60) // 3, np.linspace(0.05, 0.95, 60)
    order = np.argsort(-ids, kind="stable")
    first, second = (
        oneout.from_scores(scores[o], [scores[o] - 0.04], ids=ids[o], labels=(scores[o] > 0.4) * 1)
        for o in (slice(None), order)
    )
    found = oneout.compare(first, second)
    assert found.changed.empty and found.people["row"].tolist() == [1, 2, 3] * 20
    assert (found.summary["people"], found.summary["rows"]) == (20, 60)
    assert "fewer than 30 test people" in found.verdict[0] and "have no ids" in repr(found)


def test_classes_in_another_order_are_the_same_decisions():
    scores, labels = np.linspace(0.05, 0.95, 40), np.tile(["a", "b"], 20)
    first = oneout.from_scores(scores, [scores], labels=labels, classes=["a", "b"])
    second = oneout.from_scores(1 - scores, [1 - scores], labels=labels, classes=["b", "a"])
    found = oneout.compare(first, second)
    assert found.changed.empty
    assert found.summary["measures"]["auc"]["differences"][1]["value"] == pytest.approx(0)


@pytest.mark.parametrize(
    ("rule", "quality", "ways"),
    [
        ({"threshold": 0.6, "favourable": 1}, ["accuracy", "auc"], {"gains", "loses"}),
        ({"top": 50, "favourable": 1}, ["auc"], {"gains", "loses"}),
        ({"bands": [0.3, 0.7]}, ["auc"], {"higher", "lower"}),
        ({"scale": 1000, "within": "10%"}, ["rmse", "mae"], {"higher", "lower"}),
        ({"labels": None}, [], {"other"}),
        ({"labels": None, "scale": 1000, "within": 50}, [], {"higher", "lower"}),
    ],
)
def test_every_rule_compares_as_its_audits_say(rule, quality, ways, tmp_path):
    audits = [outside(0.05, 0, **rule), outside(0.002, 1, **rule), outside(0.05, 2, **rule)]
    found = oneout.compare(audits[0], audits[1].save(tmp_path / "new"), audits[2])
    assert list(found.summary["measures"]) == [*quality, "flip_rate", "luf"]
    for name, measured in found.summary["measures"].items():
        assert measured["values"] == pytest.approx([a.summary[name]["test"] for a in audits])
    assert " is steadier than " in found.verdict[0]
    before, after = (each.people["decision"] for each in audits[:2])
    differs = before != after
    if "within" in rule:
        differs = abs(after - before) > audits[0].people["margin"]
    changed = found.changed[found.changed["model"] == "new (2)"]
    assert changed["id"].tolist() == audits[0].people["id"][differs].tolist()
    assert set(changed["direction"]) == ways
    if "higher" in ways:
        rises = (audits[1].people["score"] > audits[0].people["score"])[differs]
        assert (changed["direction"] == "higher").tolist() == rises.tolist()
    stored = json.loads((found.save(tmp_path / "out") / "model-comparison.json").read_text())
    assert stored["measures"] == found.summary["measures"]


@pytest.mark.parametrize(
    ("first", "second", "said"),
    [
        ({}, {"rows": 199}, "different test people.* the id '199'"),
        ({}, {"labels": np.arange(200) % 2}, "different true labels"),
        ({}, {"labels": None}, "has none"),
        ({}, {"top": 50}, "cannot be compared.*best 50"),
        ({"top": 40}, {"top": 50}, "cannot be compared"),
        ({"bands": [0.5]}, {"bands": [0.6]}, "cannot be compared"),
        ({"scale": 9, "within": 1}, {"scale": 9, "within": "100%"}, "cannot be compared"),
        ({}, {"scale": 9, "within": 1}, "cannot be compared"),
        ({"favourable": 0}, {"favourable": 1}, "different favourable"),
    ],
)
def test_audits_that_cannot_be_compared_are_refused(first, second, said):
    with pytest.raises(oneout.InputError, match=said):
        oneout.compare(outside(**first), outside(**second))


def test_other_perturbations_and_odd_arguments_are_refused():
    audit = outside()
    settings = audit.summary["settings"] | {"perturbation.size": 2}
    for other in (with_summary(audit, perturbation="x"), with_summary(audit, settings=settings)):
        with pytest.raises(oneout.InputError, match="in different ways"):
            oneout.compare(audit, other)
    with pytest.raises(oneout.InputError, match="got int"):
        oneout.compare(audit, 3)
    with pytest.raises(oneout.InputError, match="2 different names"):
        oneout.compare(audit, audit, names=["a", "a"])


def test_with_no_shared_removal_only_the_baselines_are_compared(tmp_path):
    found = oneout.compare(outside(), outside(0.001, 1, removed=range(1000, 1020)))
    assert list(found.summary["measures"]) == ["accuracy", "auc"]
    assert "cannot show" in found.verdict[0] and "share no removal" in found.verdict[0]
    found.save(tmp_path / "out")
    alone = toy_audit(make_data(), []).__dict__
    oneout.compare(oneout.Audit(**alone), oneout.Audit(**alone)).save(tmp_path / "out")


FITTED = {"agrees": False, "differ": None, "score_gap": None}
LEAK = {"giveaways": {"paid": 1.0}, "target": "repaid"}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"nearly_constant": True}, "does not make it stable"),
        ({"fitted": FITTED}, "not of the fitted model"),
        ({"columns": LEAK}, "given away"),
    ],
)
def test_a_void_audit_is_never_called_steadier(keys, said):
    found = oneout.compare(outside(), with_summary(outside(0.001, 1), **keys), names=["old", "new"])
    assert found.verdict[0].startswith("Warning for new") and said in found.verdict[0]
    assert found.verdict[1].startswith("This cannot show whether new is steadier")
    assert b"<h1>This cannot show" in found.report and said.encode() in found.report


def test_lesser_warnings_are_carried_over():
    found = oneout.compare(outside(), with_summary(outside(threshold=0.6), frozen=["scale"]))
    assert "frozen steps (scale)" in repr(found) and "The cut-offs differ" in repr(found)
    found = oneout.compare(with_summary(outside(), chosen_by_loss=True), outside(0.001))
    assert "high loss" in found.verdict[0] and "flip_rate" not in found.summary["measures"]


def test_uncounted_flips_cannot_make_an_exact_audit_look_steadier():
    rough, fine = outside(removals=2), outside(0.02, removals=200)
    assert " is steadier" in oneout.compare(rough, fine).verdict[0]
    account = {"bounded": 200, "solved": 0, "refitted": 0, "uncounted": {"all": 90, "test": 90}}
    found = oneout.compare(rough, with_summary(fine, shortcut=account))
    assert "not clearly" in found.verdict[0] and "may lack up to 90" in repr(found)
    assert "may flip uncounted" in repr(found)


def test_a_model_that_refers_is_judged_with_its_referrals(exact):
    forest, settings = RandomForestClassifier(3), {"remedy.n_models": 7}
    vote = audited(forest, 6, remedy="selective", settings=settings)
    found = oneout.compare(exact, vote, names=["line", "vote"])
    for name in ("changed", "referred", "luf", "accuracy"):
        assert found.summary["measures"][name]["values"][1] == vote.summary[name]["test"]
    assert found.verdict[0].startswith("vote is less steady")
    assert (found.changed["direction"] == "referred").sum() == 120 * vote.summary["referred"][
        "test"
    ]


def test_released_folders_compare_from_the_command(command):
    folders = [FIRST / name for name in ("estimator", "network", "vote", "search")]
    status, out, _ = command("compare", *folders, "--out", "out")
    assert status == 0 and "network kept its removed rows" in out
    found = json.loads(Path("out/model-comparison.json").read_text())
    assert found["measures"]["luf"]["values"] == [
        oneout.load(each).summary["luf"]["test"] for each in folders
    ]
    assert command("compare", folders[0], "--out", "one")[0] == 2


def test_no_folder_is_taken_for_another_kind(command):
    shutil.copytree(FIRST / "estimator", "audits/a")
    shutil.copytree(FIRST / "vote", "audits/b")
    both = "compare", "audits/a", "audits/b", "--out"
    assert command("report", "audits", "--out", "paper")[0] == command(*both, "out")[0] == 0
    Path("out/notes.txt").write_text("mine")
    assert command(*both, "out")[0] == 0

    def contents():
        folders = map(Path, ("audits", "paper", "out"))
        return {f: f.read_bytes() for each in folders for f in each.rglob("*") if f.is_file()}

    before = contents()
    for place in ("paper", "audits/a", "audits", ".", "out/notes.txt"):
        assert command(*both, place)[0] == 2
    for source in ("audits", "audits/a", FIRST / "search"):
        assert command("report", source, "--out", "out")[0] == 2
    assert command("compare", "out", "audits/a", "--out", "other")[0] == 2
    with pytest.raises(oneout.InputError):
        outside().save("out")
    assert contents() == before and before[Path("out/notes.txt")] == b"mine"
    pd.read_csv("out/changed.csv").assign(called="").to_csv("out/changed.csv", index=False)
    assert "'called'" in command(*both, "out")[2]


def test_the_report_opens_with_the_verdict_and_a_users_text_stays_text(page, tmp_path):
    named = {"ids": [f"={SCRIPT}{n}" for n in range(200)], "groups": {SCRIPT: [SCRIPT, "b"] * 100}}
    found = oneout.compare(outside(**named), outside(0.001, 1, **named), names=["old", SCRIPT])
    page.set_content(found.report.decode())
    expect(page.locator("main > :first-child")).to_have_text(found.verdict[0])
    expect(page.locator("#changed tbody tr")).to_have_count(len(found.changed))
    clear = [each["differences"][1]["clear"] for each in found.summary["measures"].values()]
    assert 0 < sum(clear) < len(clear)
    expect(page.locator("#measures strong")).to_have_count(sum(clear))
    expect(page.locator("script")).to_have_count(1)
    assert "\n'=<script>" in (found.save(tmp_path / "out") / "changed.csv").read_text()
    assert found._repr_html_().startswith("<iframe")
