"""Time the exact audit of a logistic model against a loop that refits it for every removal.

Name the tables: adult, bank, or a number of made-up rows.
"""

import argparse
import os
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

import oneout

from cost import measure

ADULT = (
    "age workclass fnlwgt education years marital occupation relationship race sex gain loss hours "
    "country repaid"
)
EXPLAINED = 40
FLAGS = ["--target", "repaid", "--favourable", "yes", "--id", "id", "--group", "region"]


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


def table_of(name: str) -> pd.DataFrame:
    """The target is `repaid` in each."""
    if name.isdecimal():
        return made_up(int(name))
    folder = Path(os.environ["ONEOUT_DATA"])
    if name == "adult":
        return pd.read_csv(folder / "adult/adult.data", names=ADULT.split(), skipinitialspace=True)
    with zipfile.ZipFile(folder / "bank/bank-additional.zip") as archive:
        table = pd.read_csv(archive.open("bank-additional/bank-additional-full.csv"), sep=";")
    return table.drop(columns="duration").rename(columns={"y": "repaid"})


def pipeline() -> Any:
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(columns, LogisticRegression(solver="newton-cholesky", tol=1e-12))


def cpu_seconds(work: Callable[[], Any]) -> tuple[float, Any]:
    """Any processes that it starts are counted too."""
    start, result = os.times(), work()
    return sum(os.times()[:4]) - sum(start[:4]), result


def refit(train: pd.DataFrame, labels: Any, people: pd.DataFrame, without: Any) -> Any:
    with threadpool_limits(1):
        return clone(pipeline()).fit(train.drop(without), labels.drop(without)).predict(people)


def compare(name: str) -> None:
    table = table_of(name)
    features = table.drop(columns=["repaid", "id", "region"], errors="ignore")
    for column in features.select_dtypes("datetime"):
        features[column] = features[column].astype("int64") / 1e11
    train, test, labels, test_labels = train_test_split(features, table["repaid"], random_state=0)
    times = [cpu_seconds(partial(refit, train, labels, features, [i]))[0] for i in train.index[:5]]
    each = float(np.median(times))
    loop = each * len(train)
    print(f"{name}: {len(train):,} removals, {each:.3f} s a refit, {loop:,.0f} s for all")

    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(Path(scratch, "table.csv"), index=False)
        flags = FLAGS if name.isdecimal() else FLAGS[:2]
        command = ["audit", "table.csv", *flags, "--model", "logistic", "--out", "out"]
        cost = measure(command, Path(scratch))
        size = sum(file.stat().st_size for file in Path(scratch, "out").rglob("*"))
        summary = oneout.load(Path(scratch, "out")).summary
    print(
        f"  command: {cost.cpu:.1f} s of CPU, {loop / cost.cpu:,.0f}×, "
        f"{cost.cpu / each:.1f} refits; {cost.wall:.1f} s, {cost.together / 1e9:.2f} GB, "
        f"a folder of {size / 1e6:.1f} MB; "
        f"{summary['flipped']['test']} of {summary['test_rows']:,} flip, {summary['shortcut']}"
    )
    if name.isdecimal():
        return

    data = train, labels, test, test_labels
    seconds, audit = cpu_seconds(lambda: oneout.audit(pipeline(), *data))
    print(f"  Python: {seconds:.2f} s, {loop / seconds:,.0f}×; {audit.summary['shortcut']}")
    seconds, _ = cpu_seconds(lambda: audit.score(test))
    print(f"  scoring the test rows: {seconds:.2f} s")
    explain(audit, data, each)


def explain(audit: oneout.Audit, data: Any, each: float) -> None:
    """Each person starts from the folder, as `oneout explain` does. A refit checks each set."""
    train, labels, test, _ = data
    times, sizes, bounds, flipped = [], [], [], 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = audit.save(Path(scratch, "audit"))
        for person in test.index[:EXPLAINED]:
            start, found = time.process_time(), oneout.load(folder).explain(person)
            times.append((time.process_time() - start) / each)
            bounds.append(found.fewest_removals)
            if found.flipping_set:
                sizes.append(len(found.flipping_set))
                without = list(map(int, found.flipping_set))
                flipped += (
                    str(refit(train, labels, test.loc[[person]], without)[0]) != found.decision
                )
    print(
        f"  sets for {len(sizes)} of {EXPLAINED} people, and {flipped} flip them; a median of "
        f"{np.median(sizes):.0f} people, and a lower bound of {np.median(bounds):.0f}; "
        f"{np.median(times):.0f} refits a person, and {max(times):.0f} at most"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["adult", "bank", "100000", "1000000"])
    for name in parser.parse_args().tables:
        compare(name)


if __name__ == "__main__":
    main()
