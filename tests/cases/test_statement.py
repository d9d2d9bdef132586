"""The statement for one person, and explanations of people who were not in the audit."""

import html
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier

import oneout
from oneout.reports.statement import render_statement

from linear_cases import tight
from support import ROOT, loans

random = np.random.default_rng(1)
X = pd.DataFrame(random.normal(size=(140, 3)), [f"id{n:03}" for n in range(140)], list("abc"))
AMOUNT = 1000 + 100 * (X["a"] + random.normal(size=140))
y = pd.Series(np.where(AMOUNT > 1000, "yes", "no"), X.index)
TRAIN, NEW = X[:60], X[100:]
TREE = DecisionTreeClassifier(min_samples_leaf=4, random_state=0)
SCRIPT = "<script>document.title='ran'</script>"
VOIDS = {
    "not the one in use": {"fitted": {"agrees": False, "differ": None, "score_gap": None}},
    "nearly everyone alike": {"nearly_constant": True},
    "reveals the outcome": {"columns": {"giveaways": {"paid": 1.0}, "target": "repaid"}},
}


def audited(model, removals="all", **more):
    target = AMOUNT if "within" in more else y
    more |= {} if "within" in more else {"favourable": "yes"}
    rows = TRAIN, target[:60], X[60:100], target[60:100]
    return oneout.audit(model, *rows, removals, controls=False, reference=False, workers=1, **more)


def text(*rows):
    body = render_statement(rows).decode().partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", body)).split())


def pages(page, *rows):
    page.set_content(render_statement(rows).decode())
    pdf = page.pdf(prefer_css_page_size=True)
    assert re.search(rb"/MediaBox \[0 0 59[45]\S* 84[12]", pdf)
    return len(re.findall(rb"/Type /Page\b", pdf))


def first(audit, query):
    return audit.explain(audit.people.query(query)["id"].iloc[0])


def with_summary(found, **keys):
    return replace(found, summary=found.summary | keys)


@pytest.fixture(scope="module")
def exact():
    return audited(tight())


@pytest.mark.parametrize(
    ("model", "rule"),
    [
        (tight(), {}),
        (tight(), {"threshold": 0.7}),
        (tight(), {"bands": [0.3, 0.7]}),
        (tight(), {"top": 0.3}),
        (TREE, {}),
        (Ridge(), {"within": "1%"}),
    ],
)
def test_a_new_applicant_is_explained_as_a_refit_loop_has_it(model, rule, page):
    audit, target = audited(model, **rule), (AMOUNT if "within" in rule else y)[:60]

    def scores(without):
        fitted = clone(model).fit(TRAIN.drop(without), target.drop(without))
        return fitted.predict(NEW) if "within" in rule else fitted.predict_proba(NEW)[:, 1]

    def decided(each):
        if "within" in rule:
            return abs(each - baseline) > 0.01 * baseline
        if "top" in rule:
            return (-each).argsort().argsort() < 12
        return np.searchsorted(rule.get("bands", [rule.get("threshold", 0.5)]), each)

    baseline = scores([])
    flips = pd.DataFrame({who: decided(scores([who])) != decided(baseline) for who in TRAIN.index})
    counts, scored = flips.sum(axis=1), audit.score(NEW)
    assert counts.max() > 0 == counts.min()
    for row in {*counts.nlargest(3).index, *counts.nsmallest(4).index}:
        found = audit.explain(NEW.index[row], people=NEW)
        assert set(found.flipping["id"]) == set(TRAIN.index[flips.iloc[row]])
        assert found.decision == pytest.approx(scored["decision"].iloc[row])
        said = text(found)
        assert re.findall(r"id\d+", said) == [NEW.index[row]] and pages(page, found) == 1
        assert ("would have" in said.partition("A computer")[0]) == (counts[row] == 0)
        assert f"{counts[row] or 'None'} of the 60 versions" in said
        if "top" in rule:
            rank = (-baseline).argsort().argsort()[row] + 1
            assert f"You ranked {rank} of 40, and the first 12 get “yes”" in said
        elif rule and "within" not in rule:
            assert f"Your score for “yes” was {baseline[row]:.1%}" in said
        if "shortcut" in audit.summary and not counts[row]:
            together = found.flipping_set
            assert decided(scores(together))[row] != decided(baseline)[row]
            assert 2 <= found.fewest_removals <= len(together)
            assert f" {len(together)} other people. A search found" in said


def test_an_audited_person_gets_the_same_as_a_new_one(exact, tmp_path):
    loaded = oneout.load(exact.save(tmp_path / "audit"))
    for person in X.index[60:72]:
        old, new = exact.explain(person), loaded.explain(person, people=X)
        for name in ("decision", "flips", "flipping_set", "fewest_removals"):
            assert getattr(old, name) == getattr(new, name)


def test_a_quota_ranks_an_audited_person_in_their_own_pool():
    audit = audited(tight(), 3, top=10)
    for rows, places in ((TRAIN, 15), (X[60:100], 10)):
        order = np.argsort(-tight().fit(TRAIN, y[:60]).predict_proba(rows)[:, 1])
        for rank in (1, places, places + 1, len(rows)):
            said = text(audit.explain(rows.index[order[rank - 1]]))
            assert f"ranked {rank} of {len(rows)}, and the first {places} get" in said
    assert "3 of the 10 new" not in repr(audit.explain("id100", people=NEW[:20]))
    assert "10 of the 20 new" in repr(audit.explain("id100", people=NEW[:20]))


def test_a_sample_proves_nothing():
    said = text(first(audited(TREE, 5), "flips == 0 and split == 'test'"))
    assert "cannot rule one out" in said and "5 such versions of the model, out of 60" in said
    assert "would have been the same" not in said and "How many" not in said


def test_a_flip_by_ones_own_record_is_no_comfort():
    audit = oneout.from_scores(
        [0.6, 0.1, 0.9], [[0.4, 0.1, 0.9]], is_train=[1, 0, 0], removed=[0], exhaustive=True
    )
    assert "changed when your own record was left out" in text(audit.explain(0))
    assert "If the assumption below holds" in text(audit.explain(1))


def test_a_certified_person_is_told_their_radius():
    audit = audited(tight(), 3, remedy="partitioned", settings={"remedy.n_parts": 7})
    old = first(audit, "certified_radius == 2 and split == 'test'")
    new = audit.explain(old.person["id"], people=X)
    assert text(old) == text(new)
    assert "any 2 other people, or fewer," in text(old) and "At least 3." in text(old)
    assert "of the votes" in text(old)
    assert "cannot rule one out" in text(first(audit, "certified_radius == 0 and flips == 0"))


def test_a_referral_is_no_decision_and_a_move_to_one_is_a_change():
    audit = audited(RandomForestClassifier(2), remedy="selective", settings={"remedy.n_models": 6})
    referred = first(audit, "decision == 'referred' and split == 'test'")
    moved = first(
        audit, "decision != 'referred' and flips == 0 and referral_moves > 0 and split == 'test'"
    )
    assert "made no decision about you" in text(referred)
    assert "could have been left to a person" in text(moved)
    for each in (referred, moved):
        assert "stays the same" not in text(each) and "No one other" not in repr(each)
        assert text(each) == text(audit.explain(each.person["id"], people=X))


@pytest.mark.parametrize("said", VOIDS)
def test_what_voids_the_result_comes_first_and_nothing_is_proved(exact, said):
    found = with_summary(first(exact, "flips == 0 and split == 'test'"), **VOIDS[said])
    opening, _, rest = text(found).partition("This check cannot tell you")
    assert said in opening and "Nothing that you can rely on" in rest
    assert "stays the same" not in rest and not repr(found).startswith("Id")


def test_a_cohort_is_neither_named_nor_taken_for_one_person():
    without = [[0.4, 0.1], [0.6, 0.1]]
    audit = oneout.from_scores([0.6, 0.1], without, removed=["Leeds", "York"], exhaustive=True)
    for person in (0, 1):
        said = text(with_summary(audit.explain(person), perturbation="remove_by"))
        assert "had any one cohort been left out" in said
        assert not re.search("Leeds|York|other person|other people|How many", said)


def test_the_longest_statements_fit_one_page_and_a_users_text_stays_text(page):
    long = SCRIPT + "W" * 500
    scores, classes = np.linspace(0.01, 0.99, 40), [f"a{long}", f"b{long}"]
    for rule in ({"threshold": 0.512345}, {"top": 9}, {"bands": [0.123456789, 0.5]}):
        audit = oneout.from_scores(
            scores, [scores[::-1]], ids=[long] * 40, classes=classes, favourable=classes[1], **rule
        )
        keys = {"frozen": ["x"], "encoded_once": True}
        keys["settings"] = audit.summary["settings"] | {"target": long}
        for voids in ({}, {k: v for each in VOIDS.values() for k, v in each.items()}):
            rows = [with_summary(each, **keys, **voids) for each in audit.explanations(long)]
            odd = {"unknown": long, "id_in_training": True}
            rows = [replace(each, person=pd.Series({**each.person, **odd})) for each in rows]
            assert (pages(page, rows[0]), pages(page, *rows)) == (1, 1)
            expect(page.locator("script")).to_have_count(0)
            expect(page.locator("header")).to_contain_text(SCRIPT)


def test_several_rows_get_no_more_comfort_than_the_worst():
    scores = np.array([0.9] * 9 + [0.55, 0.1, 0.1])
    audit = oneout.from_scores(scores, [scores - 0.1], ids=[*"aaaaaaaaaabc"], exhaustive=True)
    said = text(*audit.explanations("a"))
    assert "For 1 of your 10 records: your decision could have been different" in said
    assert "10“1”Your score for “1” was 55.0%" in said and "6 least firm of your 10" in said
    assert "a, record 10 of 10" in text(audit.explain("a", 10))
    amounts = oneout.from_scores([800, 900, 5], [[700, 800, 5]], ids=[*"aab"], within="5%")
    assert "both of your records: your amount could have moved by over 5%" in text(
        *amounts.explanations("a")
    )


def test_a_score_just_under_the_cut_off_does_not_read_as_on_it():
    audit = oneout.from_scores([0.69996, 0.9], [[0.6, 0.9]], threshold=0.7)
    assert "was 69.996%. That outcome needs at least 70%" in text(audit.explain(0))


def test_the_command_reads_new_people_as_score_does_and_replaces_only_a_statement(command):
    table = loans(130)
    table[:120].to_csv("loans.csv", index=False)
    new = table[120:].assign(job=["pilot", *table["job"][121:]], children="none")
    new.to_csv("new.csv", index=False, sep=";", encoding="utf-16")
    flags = "--target", "repaid", "--id", "applicant", "--model", "logistic", "workers=1"
    assert command("audit", "loans.csv", *flags, "--out", "audit")[0] == 0
    explain = "explain", "audit", "120", "--people", "new.csv", "--missing", "none"
    for _ in range(2):
        status, out, _ = command(*explain, "--out", "letter.html")
        assert status == 0 and "unlike any that the audit saw, in children, job" in out
    assert "Your details (children, job) are unlike" in Path("letter.html").read_text()
    assert "replay" not in out and "(new to the model)" in out
    assert "One id is '120'" in command("explain", "audit", "007", *explain[3:])[2]
    assert "--people, which is not given" in command("explain", "audit", "007", *explain[5:])[2]
    assert "has this id too" in command("explain", "audit", "007", "--people", "loans.csv")[1]
    for place in ("audit/report.html", "loans.csv", "audit", "letter.pdf"):
        before = Path(place).is_file() and Path(place).read_bytes()
        assert command("explain", "audit", "007", "--out", place)[0] == 2
        assert before == (Path(place).is_file() and Path(place).read_bytes())


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
@pytest.mark.parametrize("name", ["estimator", "network", "vote"])
def test_a_released_folder_gives_statements(command, name):
    folder, people = ROOT / "tests/formats/1" / name, ROOT / "tests/formats/1/loans.csv"
    person = oneout.load(folder).people.query("split == 'test'").sort_values("flips")["id"].iloc[-1]
    assert command("explain", folder, person, "--out", "old.html")[0] == 0
    new = "explain", folder, person, "--people", people, "--out", "new.html"
    assert command(*new)[0] == (2 if name == "estimator" else 0)
    assert command(*new, "--trust-model")[0] == 0
    assert Path("old.html").read_text() == Path("new.html").read_text()
