"""The tables that the benchmark audits, and the pipeline that a user would fit on them."""

import os
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

SIZES = ("6000", "60000")
FLAGS = ["--target", "repaid", "--favourable", "yes", "--id", "id", "--group", "region"]
NARROW = [*(f"number{n}" for n in range(8)), "category0", "category1"]
ALONE: Any = {"controls": False, "reference": False, "workers": 1}
"""The keywords for an audit that trains only what a plain loop does, on one core."""
KEYS = [f"{key}={str(value).lower()}" for key, value in ALONE.items()]
ADULT = (
    "age workclass fnlwgt education years marital occupation relationship race sex gain loss hours "
    "country repaid"
)
COMPAS = "age juv_fel_count juv_misd_count juv_other_count priors_count c_charge_degree"


class Split(NamedTuple):
    train: pd.DataFrame
    labels: Any
    test: pd.DataFrame
    test_labels: Any

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Split":
        features = table.drop(columns=["repaid", "id", "region"], errors="ignore")
        for column in features.select_dtypes("datetime"):
            features[column] = features[column].astype("int64") / 1e11
        train, test, y, y_test = train_test_split(features, table["repaid"], random_state=0)
        return cls(train, y, test, y_test)

    @property
    def everyone(self) -> pd.DataFrame:
        return pd.concat([self.train, self.test])


def made_up(rows: int) -> pd.DataFrame:
    """An id, a group, a target, a date, 6 categories and 40 numbers, one of them with gaps."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(rows, 40))
    repaid = numbers @ random.normal(size=40) + random.normal(0, 5, rows) > 0
    table = pd.DataFrame(numbers.round(3)).add_prefix("number")
    table.loc[random.random(rows) < 0.05, "number0"] = np.nan
    for column in range(6):
        table[f"category{column}"] = random.choice(list("abcde"), rows)
    return table.assign(
        id=np.arange(rows),
        region=random.choice(["north", "south", "east", "west"], rows),
        applied=np.datetime64("2020-01-01") + random.integers(1500, size=rows),
        repaid=np.where(repaid, "yes", "no"),
    )


def loans(rows: str) -> pd.DataFrame:
    """The same with eight numbers and two categories."""
    return made_up(int(rows))[[*NARROW, "id", "region", "repaid"]]


def table_of(name: str) -> pd.DataFrame:
    """The target is `repaid` in each."""
    if name.isdecimal():
        return made_up(int(name))
    folder = Path(os.environ["ONEOUT_DATA"], name)
    if name == "adult":
        return pd.read_csv(folder / "adult.data", names=ADULT.split(), skipinitialspace=True)
    if name == "compas":
        table = pd.read_csv(folder / "compas-scores-two-years.csv")
        return table[COMPAS.split()].assign(repaid=table["two_year_recid"])
    if name == "lending_club":
        table = pd.read_csv(folder / "lending_club.csv")
        return table.drop(columns="rownames").rename(columns={"Class": "repaid"})
    with zipfile.ZipFile(folder / "bank-additional.zip") as archive:
        table = pd.read_csv(archive.open("bank-additional/bank-additional-full.csv"), sep=";")
    return table.drop(columns="duration").rename(columns={"y": "repaid"})


def pipeline(model: Any) -> Any:
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, model)
