"""A user's file: as people save it, it gives the clean file's data, or an error with the cause."""

import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest

from oneout.data.tables import limits
from oneout.data.tables.form import Form
from oneout.data.tables.leaks import leaking_columns
from oneout.data.tables.loading import TableSource, read_table
from oneout.data.tables.roles import Roles
from oneout.data.tables.splitting import split_for_audit
from oneout.errors import InputError
from oneout.learners.table_encoder import TableEncoder

from support import loans

ROLES = Roles("repaid", id="applicant", groups=("sex",))


def load_file(path, roles=ROLES, **changes):
    table = read_table(replace(TableSource(path, roles, "yes", None, Form()), **changes))
    return replace(table, data=split_for_audit(table.data, 0.25, 0))


@pytest.fixture
def load(tmp_path):
    def write_and_load(frame, roles=ROLES, sep=",", **changes):
        frame.to_csv(tmp_path / "loans.csv", index=False, sep=sep)
        return load_file(tmp_path / "loans.csv", roles, **changes)

    return write_and_load


def column(table, name):
    """Return a feature in the file's order."""
    return table.data.features[name].set_axis(table.data.ids).sort_index()


def with_cell(name, value, row=5):
    frame = loans()
    frame.loc[row, name] = value
    return frame


def typed(frame):
    return frame.astype({"income": float, "children": int, "applied": "datetime64[s]"})


def european(frame, path):
    dates = pd.to_datetime(frame["applied"]).dt.strftime("%d.%m.%Y")
    amounts = [f"{float(v):,.2f} €".translate(str.maketrans(",.", ".,")) for v in frame["income"]]
    text = frame.assign(income=amounts, applied=dates).to_csv(index=False, sep=";")
    lines = ["Prêts, année 2023;;;;;;", "", *text.splitlines(), ";;;;;;"]
    lines.insert(50, "")
    path.write_bytes("\r\n".join(lines).encode("cp1252"))


def american(frame, path):
    dates = pd.to_datetime(frame["applied"]).dt.strftime("%m/%d/%y")
    amounts = [f"${float(value):,.2f}" for value in frame["income"]]
    frame.assign(income=amounts, applied=dates).to_csv(path, index=False, encoding="utf-8-sig")


def sloppy(frame, path):
    frame = frame.assign(applied=pd.to_datetime(frame["applied"]).dt.strftime("%d %b %Y"))
    for name in ("repaid", "job", "sex"):
        frame.loc[::7, name] = frame.loc[::7, name].str.upper() + " "
    frame.rename(columns={"repaid": " repaid "}).to_csv(path, index=True)


def workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Made-up loans"]}).to_excel(book, sheet_name="Notes", index=False)
        typed(frame).to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.csv", european),
        ("a.csv", american),
        ("a.csv", sloppy),
        ("a.txt", lambda frame, path: frame.to_csv(path, sep="\t", index=False, encoding="utf-16")),
        ("a.xlsx", workbook),
        (
            "a.parquet",
            lambda frame, path: typed(frame).astype({"job": "category"}).to_parquet(path),
        ),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_data(load, tmp_path, name, save):
    clean = load(loans())
    save(loans(), tmp_path / name)
    saved = load_file(tmp_path / name)
    pd.testing.assert_frame_equal(saved.data.features, clean.data.features, check_exact=True)
    assert saved.data.fingerprint == clean.data.fingerprint
    assert list(saved.data.groups["sex"]) == list(clean.data.groups["sex"])


def test_each_column_gets_its_kind_and_ids_keep_their_zeros(load):
    table = load(loans())
    kinds = {feature.name: feature.kind for feature in table.columns.features}
    assert kinds == {"income": "number", "children": "number", "job": "category", "applied": "date"}
    assert list(table.columns.left_out) == ["applicant", "sex"]
    assert column(table, "income")["007"] == float(loans()["income"][7])
    assert (table.data.classes, table.data.favourable) == (("no", "yes"), 1)


def test_another_code_page_can_be_named(tmp_path):
    loans().replace("salarié", "служащий").to_csv(tmp_path / "a.csv", encoding="cp1251")
    table = load_file(tmp_path / "a.csv", form=Form(encoding="cp1251"))
    assert "служащий" in set(table.data.features["job"])


def test_a_late_accent_is_read_right(tmp_path):
    frame = loans(9000).replace("salarié", "employed")
    frame.loc[8990:, "job"] = "salarié à l'étranger"
    frame.to_csv(tmp_path / "a.csv", index=False, encoding="cp1252")
    assert "salarié à l'étranger" in set(load_file(tmp_path / "a.csv").data.features["job"])


@pytest.mark.parametrize("blank", ["n/a", "?", " ", "", "NA", "#N/A", "-"])
def test_a_blank_among_numbers_is_a_missing_number(load, blank):
    income = column(load(with_cell("income", blank)), "income")
    assert (income.dtype, list(income.index[income.isna()])) == (float, ["005"])


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("income", "12o"),
        ("children", "2x"),
        ("income", "1e999"),
        ("income", "inf"),
        ("applied", "2023-02-30"),
        ("applied", "soon"),
        ("applicant", ""),
    ],
)
def test_a_slip_is_named_by_row_and_column(load, name, cell):
    with pytest.raises(InputError, match=f"row 7, column '{name}': '{cell}'"):
        load(with_cell(name, cell))


def test_words_that_recur_among_a_few_numbers_are_categories(load):
    table = load(loans().replace({"children": {"3": "3+"}}))
    assert set(column(table, "children")) == {"0", "1", "2", "3+"}


@pytest.mark.parametrize(
    ("cells", "flag", "form", "first"),
    [
        (["1.234", "950"], "--decimal", Form(decimal="comma"), 1234),
        (["01/02/2024", "03/04/2024"], "--dates", Form(dates="day-first"), "2024-02-01"),
    ],
)
def test_two_readings_are_not_guessed(load, cells, flag, form, first):
    frame = loans().drop(columns="income").assign(x=cells * 120)
    with pytest.raises(InputError, match=f"row 2, column 'x'.* two ways.* {flag}"):
        load(frame, sep=";")
    assert str(column(load(frame, sep=";", form=form), "x").iloc[0]).startswith(str(first))


def test_another_column_settles_how_to_read_a_number(load):
    assert column(load(loans().assign(x=["1.234", "950"] * 120), sep=";"), "x").iloc[0] == 1.234


def test_ids_names_and_free_text_are_left_out_unless_asked_for(load):
    rows = np.arange(240)
    extra = {
        "row": rows + 1,
        "account": 40_000_000 + rows * 7919,
        "customer_id": rows // 4,
        "surname": [f"Name{n % 60}" for n in rows],
        "comment": [f"called on day {n}" for n in rows],
        "country": "FR",
        "spare": "",
    }
    frame = loans().assign(**extra)
    assert list(load(frame, Roles("repaid")).columns.left_out) == ["applicant", *extra]
    asked = load(frame, Roles("repaid", groups=("sex",), features=("row", "sex")))
    assert list(asked.data.features) == ["sex", "row"]


def test_a_repeated_title_is_one_column_or_two(load):
    frame = loans()
    twice = pd.concat(
        [frame, frame[["income"]], frame[["job"]][::-1].reset_index(drop=True)], axis=1
    )
    assert list(load(twice).data.features) == ["income", "children", "job", "applied", "job.1"]


def test_a_row_with_no_target_is_left_out_and_counted(load):
    table = load(with_cell("repaid", ""))
    assert ("005" in table.data.ids, len(table.data.ids)) == (False, 239)
    assert "no repaid: 1, of which the first is row 7" in table.notes[0]


def test_an_empty_group_is_called_missing(load):
    groups = pd.Series(load(with_cell("sex", "")).data.groups["sex"]).value_counts()
    assert (groups["missing"], groups.sum()) == (1, 240)


def test_one_id_stays_on_one_side_and_goes_as_a_whole(load):
    frame = loans()
    frame.loc[:159, "applicant"] = [f"big{row % 4}" for row in range(160)]
    data = load(frame).data
    train, test = data.ids[: data.train_rows], data.ids[data.train_rows :]
    assert not set(train) & set(test)
    removed = [[train[row] for row in data.rows_of(n)] for n in range(data.possible_removals)]
    assert all(len(set(ids)) == 1 for ids in removed)
    assert {len(ids) for ids in removed} == {1, 40}
    assert sum(map(len, removed)) == data.train_rows


def test_the_split_is_a_stratified_quarter(load):
    data = load(loans()).data
    held = np.bincount(data.labels[data.train_rows :])
    assert list(held) == list(np.round(np.bincount(data.labels) / 4))


def test_a_test_file_may_be_saved_differently_and_have_new_categories(load, tmp_path):
    frame = loans()
    frame.loc[239, "job"] = "pilot"
    european(frame[200:], tmp_path / "test.csv")
    table = load(frame[:200], test=tmp_path / "test.csv")
    assert (table.data.train_rows, table.data.ids) == (200, tuple(frame["applicant"]))
    assert list(table.data.features["income"]) == list(frame["income"].astype(float))
    encoder = TableEncoder().fit(table.data.features[:200])
    assert np.isfinite(encoder.transform(table.data.features)).all()
    with pytest.raises(InputError, match="'200' is in both"):
        load(frame[:201], test=tmp_path / "test.csv")


@pytest.mark.parametrize(
    ("frame", "changes", "cause"),
    [
        (loans().assign(repaid="yes"), {}, "one class"),
        (loans(), {"favourable": "good"}, "'good' never occurs"),
        (loans(), {"roles": Roles("repayd")}, "Did you mean repaid"),
        (loans(), {"roles": Roles("income")}, "For a quantity"),
        (loans(), {"roles": Roles("repaid", features=("repaid",))}, "no other part"),
        (loans(), {"roles": Roles("repaid", groups=("income",))}, "240 groups"),
        (loans(1200), {"roles": Roles("repaid", features=("applicant",))}, "1,200 categories"),
        (loans()[["applicant", "repaid", "sex"]], {}, "no column to learn from"),
        (loans()[:0], {}, "no rows"),
    ],
)
def test_a_table_that_cannot_be_audited_says_why(load, frame, changes, cause):
    with pytest.raises(InputError, match=cause):
        load(frame, **changes)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "empty|no columns"),
        ("a.csv", b"repaid,x\nyes,1\nno,2,3\nno,4\nyes,5\n", "row 3 has 3 cells"),
        ("a.csv", b'repaid,x\nyes,1\nno,"2\nyes,3\n', "from line 3"),
        ("a.xlsx", b"repaid,x\n", "cannot be read"),
        ("a.parquet", b"repaid,x\n", "cannot be read"),
        ("a.csv", b"repaid,x\n" + b"1,2\n" * (limits.ROWS + 1), "limit is 2,000,000"),
        ("a.csv", b"repaid" + b",x" * limits.COLUMNS + b"\n1,2\n", "limit is 2,000"),
    ],
    ids=range(7),
)
def test_a_broken_or_huge_file_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_file(tmp_path / name, Roles("repaid"))


def test_a_workbook_is_measured_before_it_is_unpacked(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "repaid", "stray"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="16,384 columns"):
        load_file(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 200_000)
    monkeypatch.setattr(limits, "BYTES", 100_000)
    with pytest.raises(InputError, match="when unpacked"):
        load_file(tmp_path / "big.xlsx")


def test_two_fitting_sheets_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, rows in (("2023", 40), ("2024", 60)):
            loans(rows).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(InputError, match=r"2023, 2024\. Choose with --sheet"):
        load_file(tmp_path / "a.xlsx")
    assert len(load_file(tmp_path / "a.xlsx", form=Form(sheet="2024")).data.ids) == 60


def test_columns_that_give_away_the_target_are_found(load):
    frame = loans(800)
    defaulted = frame["repaid"] == "no"
    leaks = {
        "status": np.where(defaulted ^ (frame.index % 40 == 0), "written off", "closed"),
        "recovered": frame["children"].where(defaulted, ""),
    }
    data = load(frame.assign(**leaks)).data
    assert list(leaking_columns(data)) == ["recovered", "status"]


def test_compas_names_its_leaks(published):
    path = published / "compas/compas-scores-two-years.csv"
    table = load_file(path, Roles("two_year_recid", id="id"), favourable="0")
    assert {"name", "first", "last", "c_case_number"} <= set(table.columns.left_out)
    found = leaking_columns(table.data)
    assert {"is_recid", "r_charge_degree", "r_jail_in", "is_violent_recid"} <= set(found)
    assert not {"age", "priors_count", "decile_score"} & set(found)


def test_a_value_that_echoes_a_title_is_no_header(tmp_path):
    frame = loans().rename(columns={"repaid": "default"}).replace({"no": "default"})
    frame.to_csv(tmp_path / "a.csv")
    assert len(load_file(tmp_path / "a.csv", Roles("default")).data.ids) == 240


def test_a_row_of_totals_is_nobody(load):
    frame = loans()
    frame.loc[240] = ["Total", "612345.67", "360", "", "", "", "151"]
    table = load(frame)
    assert table.data.fingerprint == load(loans()).data.fingerprint
    assert "from row 242" in table.notes[0]


@pytest.mark.parametrize(("name", "save"), [("a.xlsx", "to_excel"), ("a.parquet", "to_parquet")])
def test_a_stored_number_never_has_a_decimal_comma(tmp_path, name, save):
    frame = loans().drop(columns="income").assign(x=[1.234, 7.0] * 120, y=["1,5", "2"] * 120)
    getattr(frame, save)(tmp_path / name, index=False)
    assert set(load_file(tmp_path / name).data.features["x"]) == {1.234, 7}


def test_a_test_file_with_no_clue_is_read_like_the_first(load, tmp_path):
    frame = loans().assign(applied="13/02/2024", income="1.234,5")
    frame.loc[100:, ["applied", "income"]] = ["01/02/2024", "1.234"]
    frame[200:].to_csv(tmp_path / "test.csv", sep=";", index=False)
    last = load(frame[:200], sep=";", test=tmp_path / "test.csv").data.features.iloc[-1]
    assert (last["income"], last["applied"].month) == (1234, 2)


def test_several_slips_do_not_turn_numbers_into_text(load):
    frame = loans(40)
    frame.loc[5:8, "income"] = ["12o", "l00", "3 k", "9x"]
    with pytest.raises(InputError, match=r"row 7, column 'income': '12o' \(and 3 more"):
        load(frame)


def office_workbook(path, frame):
    """It has a second sheet, a header of two rows, a total with notes, and formatted ids."""
    book = openpyxl.Workbook()
    book.active.append(["repaid", "count"])
    book.active.append(["yes", 3])
    sheet = book.create_sheet("Book")
    sheet.append(["Loan book"])
    sheet.append(["applicant", "Household", None, "job", "applied", "sex", "repaid"])
    sheet.append([None, "income", "children"])
    for merged in ("A2:A3", "B2:C2", "D2:D3", "E2:E3", "F2:F3", "G2:G3"):
        sheet.merge_cells(merged)
    for number, row in enumerate(frame.to_numpy().tolist()):
        sheet.append([int(row[0]), *row[1:]] if number % 3 else row)
    for row in (["TOTAL", 612345.67, None, None, None, None, "67% repaid"], [], ["Confidential"]):
        sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("features", [(), ("income", "children")])
def test_a_workbook_as_offices_keep_it_gives_the_clean_data(load, tmp_path, features):
    frame, roles = loans(), replace(ROLES, features=features)
    frame.loc[200:, "applicant"] = frame["applicant"][:40].to_numpy()
    table = load_file(office_workbook(tmp_path / "a.xlsx", frame), roles)
    assert table.data.fingerprint == load(frame, roles).data.fingerprint
    assert "the sheet Book of a.xlsx" in table.notes[-1]


def test_a_column_that_no_sheet_has_is_named(tmp_path):
    with pytest.raises(InputError, match="no column 'gender'"):
        load_file(
            office_workbook(tmp_path / "a.xlsx", loans()), Roles("repaid", groups=("gender",))
        )


def test_a_first_row_with_no_target_is_no_header(tmp_path):
    with_cell("repaid", "", row=0).to_csv(tmp_path / "a.csv")
    assert "income" in load_file(tmp_path / "a.csv", Roles("repaid")).data.features


def test_ids_that_repeat_ask_for_the_flag(load):
    frame = loans().assign(applicant=[f"A{row % 200}" for row in range(240)])
    assert "If applicant names people" in load(frame, Roles("repaid")).notes[0]
    assert not load(frame).notes
    assert not load(loans(), Roles("repaid")).notes
