"""--missing reads a word or a code as a gap, and an error offers only the flags that work."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

import oneout
from oneout.data.tables.form import Form
from oneout.data.tables.loading import TableSource, read_table
from oneout.data.tables.roles import Roles

from support import loans

AUDIT = ("audit", "a.csv", "--target", "repaid", "--id", "applicant", "--model", "logistic")
QUICK = ("--removals", "2", "workers=1", "--out", "out")


def with_gaps(income, children, rows=240):
    frame = loans(rows)
    frame.loc[::50, "income"], frame.loc[7::20, "children"] = income, children
    return frame


def read(frame, path, *missing, id_column="applicant"):
    frame.to_csv(path / "a.csv", index=False)
    roles, form = Roles("repaid", id_column), Form(missing=missing)
    return read_table(TableSource(path / "a.csv", roles, None, None, form))


@pytest.mark.parametrize("code", ["-9", "-9.0", "-9.000", "−9", "(9)", "9-"])
def test_a_word_or_code_in_any_spelling_is_an_empty_cell(tmp_path, code):
    table = read(with_gaps("EXEMPT ", code), tmp_path, "Exempt", "-9")
    assert table.data.fingerprint == read(with_gaps("", ""), tmp_path).data.fingerprint
    assert table.notes == ["Gaps by --missing in a.csv: income (5), children (12)."]


def test_a_code_may_have_a_decimal_comma(tmp_path):
    frame = with_gaps("", "-9,000")
    frame["income"] = frame["income"].str.replace(".", ",")
    assert read(frame, tmp_path, "-9").data.features["children"].isna().sum() == 12


def test_a_code_spares_ids_row_numbers_and_thousands(tmp_path):
    frame = with_gaps("99,000", "99").assign(applicant=range(240), row=range(240))
    table = read(frame, tmp_path, "99")
    assert ("99" in table.data.ids, "row" in table.columns.left_out) == (True, True)
    assert table.data.features["income"][0] == 99_000


@pytest.mark.parametrize(
    ("rows", "more", "offered"),
    [
        (240, (), ["--missing", "--category", "--drop"]),
        (1200, (), ["--missing", "--drop"]),
        (1200, ("--feature", "income", "--feature", "applied"), ["--missing"]),
    ],
)
def test_each_flag_that_the_error_offers_works(command, rows, more, offered):
    frame = with_gaps("Exempt", "0", rows)
    frame.loc[::60, "applied"] = "not yet"
    frame.to_csv("a.csv", index=False)
    status, _, err = command(*AUDIT, *QUICK, *more)
    assert (status, "--missing Exempt --missing 'not yet'." in err) == (2, True)
    ways = [shlex.split(each) for each in re.findall(r"pass (--[^.]*)\.", err)]
    assert [way[0] for way in ways] == offered
    for way in ways:
        assert command(*AUDIT, *QUICK, *more, *way)[0] == 0


def test_a_number_with_another_mark_is_not_offered_as_a_gap(command):
    with_gaps("12,5", "0").to_csv("a.csv", index=False)
    status, _, err = command(*AUDIT, *QUICK)
    assert (status, "--missing" in err) == (2, False)


def test_saved_models_and_replay_remember_the_words(command):
    with_gaps("Exempt", "-9").to_csv("a.csv", index=False)
    with_gaps("", "").to_csv("clean.csv", index=False)
    with_gaps("Waived", "-9").to_csv("other.csv", index=False)
    assert command(*AUDIT, "--out", "out", "--missing", "Exempt", "--missing", "-9")[0] == 0
    assert "--missing Exempt --missing -9" in Path("out/report.html").read_text("utf-8")
    err = command("score", "out", "other.csv", "--out", "new.csv")[2]
    assert re.findall("--.*", err) == ["--missing Waived."]
    scored = set()
    for file in (["a.csv"], ["clean.csv"], ["other.csv", "--missing", "Waived"]):
        assert command("score", "out", *file, "--out", "new.csv")[0] == 0
        scored.add(Path("new.csv").read_text())
    assert len(scored) == 1
    audit = oneout.load("out")
    pd.testing.assert_frame_equal(
        audit.score(with_gaps("Exempt", "-9")), audit.score(with_gaps("", ""))
    )
    assert command("replay", "out", "050", "--without", "0")[0] == 0
