"""--no-header names the columns by their places, and loses no row."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

from oneout.data.tables.files import read_cells
from oneout.data.tables.form import Form
from oneout.errors import InputError

from support import loans

QUICK = ("--model", "logistic", "--removals", "2", "workers=1", "--out", "out")
NUMBERED = loans().set_axis([f"column {n}" for n in range(1, 8)], axis="columns")


def scored(command, frame, header=False):
    frame.to_csv("new.csv", index=False, header=header)
    status, _, err = command("score", "out", "new.csv", "--out", "scored.csv", "--trust-model")
    return err if status else Path("scored.csv").read_text()


def test_the_error_offers_the_flag_and_new_people_are_read_by_place(command):
    loans().to_csv("a.csv", index=False, header=False)
    err = command("audit", "a.csv", "--target", "repaid", *QUICK)[2]
    assert "--no-header" in err
    target = shlex.split(err.split("as in ")[1].strip(".\n"))
    assert command("audit", "a.csv", "--no-header", *target, "--id", "column 1", *QUICK)[0] == 0
    assert sorted(pd.read_csv("out/people.csv", dtype=str)["id"]) == list(loans()["applicant"])
    assert "--no-header" in Path("out/report.html").read_text("utf-8")
    assert command("replay", "out", "000", "--without", "0")[0] == 0
    expected = scored(command, NUMBERED)
    assert expected.count("\n") == 241
    assert scored(command, NUMBERED.iloc[:, :-1]) == expected
    assert scored(command, NUMBERED.iloc[:, ::-1], header=True) == expected
    assert "has 5 columns, and the audited file 7" in scored(command, NUMBERED.iloc[:, 1:-1])


def test_a_workbook_may_have_no_header(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for sheet in ("2023", "2024"):
            loans().to_excel(book, sheet_name=sheet, index=False, header=False)
    with pytest.raises(InputError, match="Choose with --sheet"):
        read_cells(tmp_path / "a.xlsx", ["column 7"], Form(no_header=True))
    cells = read_cells(tmp_path / "a.xlsx", ["column 7"], Form("2024", no_header=True))
    assert cells.table.to_dict("list") == NUMBERED.to_dict("list")


def test_a_header_does_not_become_a_person(tmp_path):
    loans().to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError, match="first row is like a header"):
        read_cells(tmp_path / "a.csv", ["column 7"], Form(no_header=True))
