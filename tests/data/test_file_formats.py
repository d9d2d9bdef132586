"""One table gives the same data in every format, and a broken or huge file is refused."""

import csv
import gzip
import io
import sys
import zipfile

import pandas as pd
import pyreadstat
import pytest

from oneout.data.tables import limits
from oneout.data.tables.form import Form
from oneout.data.tables.loading import TableSource, read_table
from oneout.data.tables.roles import Roles
from oneout.errors import InputError

from support import loans

TEXT = loans().assign(account=[str(40_000_000_000 + 7919 * n) for n in range(240)])
TEXT.loc[3, ["income", "children", "job"]] = None
TYPED = TEXT.astype(
    {"income": float, "children": float, "applied": "datetime64[ns]", "account": float}
)


def read(path):
    return read_table(TableSource(path, Roles("repaid", "applicant"), None, None, Form()))


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def workbook():
    TYPED.to_excel(content := io.BytesIO(), index=False)
    return content.getvalue()


def spss(path):
    coded = TYPED.assign(sex=(TYPED["sex"] == "m") + 1.0, children=TYPED["children"].fillna(-9))
    labels, gaps = {"sex": {1: "f", 2: "m"}}, {"children": [-9]}
    pyreadstat.write_sav(coded, path, variable_value_labels=labels, missing_ranges=gaps)


def weka(path):
    jobs = ",".join(f"'{job}'" for job in TEXT["job"].dropna().unique())
    kinds = ["string", "integer", "numeric", f"{{{jobs}}}", 'date "yyyy-MM-dd"']
    kinds += ["{f,m}", "{no,yes}", "real"]
    head = [f"@attribute {name} {kind}" for name, kind in zip(TEXT, kinds, strict=True)]
    rows = TEXT.assign(job="'" + TEXT["job"] + "'").to_csv(index=False, header=False, na_rep="?")
    path.write_text("\n".join(["% Loans", "@relation loans", *head, "@data", rows]), "utf-8")


def json_lines(path):
    frame = TYPED.assign(applied=TEXT["applied"], tags=[["a"], ["b"]] * 120)
    frame.to_json(path, orient="records", lines=True)


CSV = TEXT.to_csv(index=False)
SAVED = {
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(CSV.encode("cp1252"))),
    "a.zip": lambda path: zipped(path, {"a/a.csv": CSV, "__MACOSX/._a.csv": "x", "README": "x"}),
    "book.zip": lambda path: zipped(path, {"a.xlsx": workbook()}),
    "a.jsonl": json_lines,
    "a.jsonl.gz": json_lines,
    "a.dta": lambda path: TYPED.astype({"job": "category", "income": "float32"}).to_stata(
        path, write_index=False, version=118
    ),
    "a.SAV": spss,
    "a.arff": weka,
}


@pytest.mark.parametrize("name", SAVED)
def test_each_format_gives_the_data_of_the_csv_file(tmp_path, name):
    (tmp_path / "a.csv").write_text(CSV, "utf-8")
    SAVED[name](tmp_path / name)
    saved, clean = read(tmp_path / name).data, read(tmp_path / "a.csv").data
    pd.testing.assert_frame_equal(saved.features, clean.features, check_exact=True)
    assert saved.fingerprint == clean.fingerprint


@pytest.mark.parametrize("name", SAVED)
def test_each_format_has_the_limit_on_rows(tmp_path, monkeypatch, name):
    SAVED[name](tmp_path / name)
    monkeypatch.setattr(limits, "ROWS", 200)
    with pytest.raises(InputError, match="rows, and the limit is 200"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip"])
def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    SAVED[name](tmp_path / name)
    monkeypatch.setattr(limits, "BYTES", len(CSV) - 100)
    with pytest.raises(InputError, match="when unpacked"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", [*SAVED, "a.sas7bdat"])
def test_text_under_another_ending_is_refused(tmp_path, name):
    (tmp_path / name).write_text(CSV, "utf-8")
    with pytest.raises(InputError, match="cannot be read"):
        read(tmp_path / name)


def test_a_broken_json_line_is_named(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"repaid": 1}\r{"repaid": 0,}\r')
    with pytest.raises(InputError, match="row 2 is not one JSON object"):
        read(tmp_path / "a.jsonl")


def test_a_zip_with_two_tables_names_them(tmp_path):
    zipped(tmp_path / "a.zip", {"train.csv": CSV, "test.csv": CSV})
    with pytest.raises(InputError, match=r"one table, and holds train\.csv, test\.csv"):
        read(tmp_path / "a.zip")


def test_a_workbook_named_csv_is_told_its_ending(tmp_path):
    (tmp_path / "a.csv").write_bytes(workbook())
    with pytest.raises(InputError, match=r"is a workbook.* its own ending, \.xlsx"):
        read(tmp_path / "a.csv")


def test_spss_names_its_extra(tmp_path, monkeypatch):
    spss(tmp_path / "a.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match="`spss` extra"):
        read(tmp_path / "a.sav")


@pytest.mark.parametrize(
    ("separator", "quoting"),
    [(" ", csv.QUOTE_NONNUMERIC), (",", csv.QUOTE_NONNUMERIC), ("\t", 0), (",", 0)],
)
def test_the_row_names_of_r_are_the_first_column(tmp_path, separator, quoting):
    (tmp_path / "a.csv").write_text(CSV, "utf-8")
    named = TEXT.astype({"income": float}).set_axis([str(n + 1) for n in range(240)])
    named.to_csv(tmp_path / "a.txt", sep=separator, quoting=quoting, index_label=False, na_rep="NA")
    saved = read(tmp_path / "a.txt")
    assert saved.data.fingerprint == read(tmp_path / "a.csv").data.fingerprint
    assert "column 1" in saved.columns.left_out


@pytest.mark.parametrize("cell", ["{},50", "{},500.25", "Smith, Jo{}"])
def test_a_comma_in_every_row_makes_no_row_names(tmp_path, cell):
    rows = [f"a{n},{cell.format(n)},{'yes' if n % 3 else 'no'}" for n in range(60)]
    (tmp_path / "a.csv").write_text("\n".join(["applicant,x,repaid", *rows]))
    with pytest.raises(InputError, match="row 2 has 4 cells"):
        read(tmp_path / "a.csv")
