"""A removal is what the same command gives on the file with that person deleted."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from support import assert_same_bits, awkward_loans, loans

FLAGS = ("--target", "repaid", "--id", "applicant", "--test", "test.csv", "--group", "sex")
ALONE = ("controls=false", "reference=false", "keep_models=false")


@pytest.fixture
def audit(command):
    """Audit some training rows, and return the test rows' arrays and each removal's id."""

    def run(train, *more):
        train.to_csv("train.csv", index=False)
        status, _, err = command("audit", "train.csv", *FLAGS, "--out", "out", *ALONE, *more)
        assert (status, err) == (0, "")
        stored, rows = np.load("out/scores.npz"), slice(len(train), None)
        removed = pd.read_csv("out/removals.csv", dtype=str)["id"]
        return stored["baseline"][rows], dict(zip(removed, stored["without"][:, rows], strict=True))

    return run


@pytest.mark.parametrize(
    ("seed", "model"), list(enumerate(["network", "logistic", "forest", "boosting"]))
)
def test_deleting_a_person_from_the_file_gives_their_removal_bit_for_bit(audit, seed, model):
    train, test, people = awkward_loans(seed, rows=56)
    test.to_csv("test.csv", index=False)
    baseline, without = audit(train, "--model", model, "--removals", "all")
    for person in people:
        rest = train[train["applicant"] != person]
        assert_same_bits(audit(rest, "--model", model, "--removals", "1")[0], without[person])
        assert not np.array_equal(baseline, without[person])


@pytest.mark.parametrize(("seed", "model"), [(4, "network"), (5, "logistic")])
def test_no_certified_person_flips_when_someone_is_deleted_from_the_file(audit, seed, model):
    train, test, people = awkward_loans(seed, rows=90)
    test.to_csv("test.csv", index=False)
    keys = ("--model", model, "remedy=partitioned", "remedy.n_parts=5")
    baseline, without = audit(train, *keys, "--removals", "all")
    is_certified = pd.read_csv("out/people.csv").query("split == 'test'")["certified_radius"] > 0
    assert 0.3 < is_certified.mean() < 1
    for person in people:
        scores = audit(train[train["applicant"] != person], *keys, "--removals", "1")[0]
        assert_same_bits(scores, without[person])
        assert np.array_equal(scores.argmax(1)[is_certified], baseline.argmax(1)[is_certified])


def test_the_flips_of_an_outliers_removal_are_counted_and_scored(command):
    frame = loans(300)
    frame.loc[5, "income"] = "250000"
    frame[:100].to_csv("train.csv", index=False)
    frame[:100].drop(5).to_csv("less.csv", index=False)
    frame[100:].to_csv("test.csv", index=False)
    for name, removals in (("train", "all"), ("less", "1")):
        flags = ("--removals", removals, "--out", name, *ALONE[:2])
        assert command("audit", f"{name}.csv", *FLAGS, *flags)[0] == 0
    command("score", "train", "test.csv", "--out", "new.csv")
    scored, after = pd.read_csv("new.csv"), pd.read_csv("less/people.csv")[99:]
    changed = scored["decision"].to_numpy() != after["decision"].to_numpy()
    assert changed.sum() > 20
    assert set(scored["status"][changed]) == {"unstable"}
    assert json.loads(Path("train/summary.json").read_text())["flipped"]["test"] >= changed.sum()


def with_cell(usual, odd):
    return [*np.resize(usual, 5), odd, *np.resize(usual, 114)]


DECIDED = {
    "a leading zero": (with_cell(["11", "12", "13", "14", "15", "16"], "09"), "--category extra"),
    "the only flag": (with_cell(["0"], "1"), "--keep extra"),
    "the only value": (with_cell([""], "7"), "--drop extra"),
    "a broken count": ([*map(str, range(5)), "9999", *map(str, range(6, 120))], "--keep extra"),
    "a day over 12": (with_cell(["01/02/2024", "03/04/2024"], "13/02/2024"), "--dates day-first"),
    "a word among codes": (with_cell(["EU", "NA", "APAC"], "other"), "--drop extra"),
}


@pytest.mark.parametrize(("cells", "flag"), DECIDED.values(), ids=DECIDED)
def test_a_proof_stops_where_one_person_decides_how_a_column_is_read(command, cells, flag):
    frame = loans(120).assign(extra=cells).drop(columns="applied")
    frame[:100].to_csv("train.csv", index=False)
    frame[100:].to_csv("test.csv", index=False)
    flags = ("audit", "train.csv", *FLAGS, "--model", "logistic", "--out", "out", "--removals")
    for proof in (("all",), ("3", "remedy=partitioned")):
        status, _, err = command(*flags, *proof)
        assert (status, f"Settle it with {flag}," in err, "row 7 " in err) == (2, True, True)
    assert command(*flags, "3", "remedy=partitioned", *flag.split())[0] == 0


def test_a_proof_stops_where_one_persons_gap_makes_oneout_encode_the_columns(command):
    frame = loans(60)[["applicant", "income", "children", "sex", "repaid"]]
    frame.loc[3, "income"] = ""
    frame[:40].to_csv("train.csv", index=False)
    frame[40:].to_csv("test.csv", index=False)
    model = ("--model", "sklearn.neighbors:KNeighborsClassifier", "--removals", "all")
    status, _, err = command("audit", "train.csv", *FLAGS, *model)
    assert (status, "Only the id 003 has a gap" in err) == (2, True)


def test_a_vote_stops_where_one_person_alone_has_a_class(command):
    frame = loans(60)
    frame.loc[3, "repaid"] = "maybe"
    frame[:40].to_csv("train.csv", index=False)
    frame[40:].to_csv("test.csv", index=False)
    status, _, err = command(
        "audit", "train.csv", *FLAGS, "--model", "logistic", "remedy=partitioned"
    )
    assert (status, "Only one training person has the class 'maybe'" in err) == (2, True)
