"""The data sets of the fairness search."""

import numpy as np
import pandas as pd
import pytest

from oneout.data.catalogue import load_source
from oneout.data.fairness_tables import HEALTH_AGES, read_fairness_table
from oneout.data.tables.leaks import leaking_columns
from oneout.data.tables.splitting import split_for_search
from oneout.errors import InputError
from oneout.measures.fairness import Intersections

from support import source_of


def source(name):
    return source_of(f"dataset={name}")


@pytest.mark.parametrize(
    ("name", "rows", "groups", "favourable", "barred"),
    [
        (
            "compas",
            7_214,
            8,
            "0",
            {"is_recid", "is_violent_recid", "decile_score", "event", "name"},
        ),
        ("bank", 41_188, 4, "yes", {"duration"}),
        ("adult", 30_162, 16, ">50K", {"native_country"}),
    ],
)
def test_a_published_table_is_split_by_group_and_leaks_nothing(
    published, name, rows, groups, favourable, barred
):
    data, dev_rows = split_for_search(read_fairness_table(source(name)).data, 0.16, 0.2, 0)
    found = Intersections.of(data.groups)
    assert (len(data.ids), len(found.names), data.classes[data.favourable]) == (
        rows,
        groups,
        favourable,
    )
    assert not (barred | set(data.groups)) & set(data.features)
    assert not leaking_columns(data)
    dev = found.counts(np.arange(data.train_rows, data.train_rows + dev_rows))
    np.testing.assert_allclose(dev, 0.16 * found.counts(np.arange(rows)), atol=1)
    assert data.train_rows == pytest.approx(0.64 * rows, abs=groups)
    assert all(side.any() for side in found.splits(data.marginalised).values())


def test_health_comes_from_a_users_file_with_each_member_on_one_side(tmp_path, monkeypatch):
    monkeypatch.setenv("ONEOUT_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"not public.*health/health\.csv"):
        load_source(source("health"))
    random, ages = np.random.default_rng(0), [*HEALTH_AGES, "age_MISS"]
    index, age, sex = (np.repeat(random.integers(n, size=100), 3) for n in (3, 10, 3))
    columns = {
        "MemberID_t": np.arange(300) // 3 + 1000,
        "YEAR_t": ["Y1", "Y2", "Y3"] * 100,
        "trainset": random.integers(2, size=300),
        **{name: (age == n).astype(int) for n, name in enumerate(ages)},
        **{
            name: (sex == n).astype(float)
            for n, name in enumerate(["sexMALE", "sexFEMALE", "sexMISS"])
        },
        "no_Claims": random.integers(9, size=300),
        "pcg1": random.integers(4, size=300),
        "CharlsonIndexI_max": index,
        "Charlson>0": index > 0,
    }
    (tmp_path / "health").mkdir()
    pd.DataFrame(columns).to_csv(tmp_path / "health/health.csv", index=False)
    table = read_fairness_table(source("health")).data
    assert (list(table.features), table.classes[table.favourable]) == (
        ["no_Claims", "pcg1"],
        "False",
    )
    assert list(table.groups["sex"]) == list(np.array(["male", "female", "missing"])[sex])
    assert list(table.groups["age"] == "80+") == list(age == 8)
    data, split = load_source(source("health"))
    assert (data.train_rows, data.possible_removals, len(data.rows_of(0))) == (240, 80, 3)
    assert data.removal(0).id == split.train[0] not in data.ids[240:]


def test_the_groups_are_features_only_on_request(published):
    def load(*keys):
        return load_source(source_of(*keys))[0]

    blind = load("dataset=compas")
    aware = load("dataset=compas", "dataset.groups_are_features=true")
    assert list(aware.features) == [*blind.features, "race", "sex"]
    assert list(aware.features["sex"]) == list(blind.groups["sex"])
    with pytest.raises(InputError, match="is for compas"):
        load("dataset.groups_are_features=true")
