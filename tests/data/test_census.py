"""The rules that read a column, for all removals at once, against reading it again without each."""

import numpy as np
import pandas as pd
import pytest

from oneout.data.tables.census import NOBODY, Census
from oneout.data.tables.kinds import kind_of, kinds_of, reason_to_leave_out, reasons_to_leave_out
from oneout.data.tables.words import GAP

POOLS = [
    ["1"],
    ["11", "12", "13"],
    ["", "x"],
    ["2024-01-05", "2024-02-06"],
    [str(n) for n in range(30)],
    [str(1_000_000 + 997 * n) for n in range(30)],
    [f"word {n}" for n in range(30)],
    [*map(str, range(1, 21)), ">20"],
    [*map(str, range(400, 420)), "V57"],
    [str(n) for n in range(21)],
]
ODD = ["09", "1.5", "", "3+", "n/a", "2024-03-01", "900", "WORD 1", "12", "<1", "E88", GAP]


@pytest.mark.parametrize("seed", range(100))
def test_each_persons_reading_is_that_of_the_column_without_them(seed):
    random = np.random.default_rng(seed)
    rows = random.choice([4, 21, 22, 23, 30, 168])
    cells = pd.Series(np.resize(POOLS[seed % len(POOLS)], rows), dtype=str)
    for row in random.choice(rows, random.integers(4)):
        cells[row] = random.choice(ODD)
    owners = np.where(random.random(rows) < 0.2, random.integers(NOBODY, 2, rows), np.arange(rows))
    name, census = random.choice(["amount", "client_id", "ward_id"]), Census(owners, rows)
    kinds = kinds_of(cells, census, name)
    is_left_out = np.any([*reasons_to_leave_out(name, cells, kinds, census).values()], axis=0)
    for person in range(min(rows, 30)):
        rest = cells[owners != person]
        assert kinds[1 + person] == (kind := kind_of(rest, name))
        assert is_left_out[1 + person] == bool(reason_to_leave_out(name, rest, kind))
