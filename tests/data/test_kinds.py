"""Columns that look like one kind and are another."""

import numpy as np
import pandas as pd
import pytest

from oneout.data.tables.form import Form
from oneout.data.tables.loading import TableSource, read_table
from oneout.data.tables.roles import Roles
from oneout.errors import InputError

from support import loans

YEARS = [str(n) for n in range(1, 21)]


@pytest.fixture
def read(tmp_path):
    def with_column(name, cells):
        loans(400).assign(**{name: np.resize(cells, 400)}).to_csv(tmp_path / "a.csv", index=False)
        return read_table(TableSource(tmp_path / "a.csv", Roles("repaid"), None, None, Form()))

    return with_column


@pytest.mark.parametrize(
    "cells",
    [
        ["<1", *YEARS, ">20"],
        ["under 1", *YEARS, "21 or more"],
        ["≤ 0", *YEARS, "21+"],
        [*map(str, range(390, 450)), "250.01", "V57", "E888.1"],
    ],
)
def test_open_ends_and_codes_among_numbers_are_categories(read, cells):
    assert set(read("x", cells).data.features["x"]) == set(cells)


def test_full_width_digits_are_numbers(read):
    assert list(read("x", ["\uff13", "4.5"]).data.features["x"][:2]) == [3, 4.5]


def test_an_amount_may_end_in_its_minus_and_a_grade_too(read):
    amounts = read("x", ["1,234.50-", "7.5-", "300-", "2,000-", "12"]).data.features["x"]
    assert list(amounts[:5]) == [-1234.5, -7.5, -300, -2000, 12]
    assert set(read("x", ["1", "2", "2-", "3"]).data.features["x"]) == {"1", "2", "2-", "3"}


@pytest.mark.parametrize("odd", ["<0.5", "Exempt"])
def test_a_word_among_many_amounts_does_not_make_them_categories(read, odd):
    with pytest.raises(InputError, match="is not a number"):
        read("x", [odd, *(str(n / 8) for n in range(150))])


@pytest.mark.parametrize("name", ["discharge_id", "wardId"])
def test_an_id_with_few_values_in_many_rows_is_a_category(read, name):
    table = read(name, range(1, 27))
    assert set(table.data.features[name]) == set(map(str, range(1, 27)))
    assert f"If {name} names people" in table.notes[0]


@pytest.mark.parametrize(("name", "values"), [("patient_id", 26), ("id", 26), ("loan_id", 90)])
def test_an_id_of_people_is_still_left_out(read, name, values):
    assert name in read(name, range(values)).columns.left_out


@pytest.mark.parametrize("form", ["%d%b%y", "%d%b%Y", "%d%b%y:%H:%M:%S", "%d%b%Y %H:%M:%S"])
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_dates_as_sas_and_stata_write_them(read, form, case):
    days = pd.to_datetime(["1939-03-16", "2004-12-01", "1968-01-31"])
    assert list(read("x", days.strftime(form).map(case)).data.features["x"][:3]) == list(days)
