"""Audit made-up CSV files of 50 columns with the logistic model and 100 removals."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from cost import measure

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[50_000, 500_000])
    print("| Rows | Time | Against the first | All processes | Largest | Report |")
    print("|---|---|---|---|---|---|")
    first = None
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            made_up(rows).to_csv(folder / "table.csv", index=False)
            audit = ["audit", "table.csv", *FLAGS, "--model", "logistic", "--out", "out"]
            cost = measure([*audit, "workers=2"], folder)
            report = (folder / "out/report.html").stat().st_size
        first = first or cost.wall
        print(
            f"| {rows:,} | {cost.wall:.0f} s | {cost.wall / first:.1f}× "
            f"| {cost.together / 1e9:.2f} GB | {cost.largest / 1e9:.2f} GB "
            f"| {report / 1e6:.2f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
