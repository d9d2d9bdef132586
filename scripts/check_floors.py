"""Audit on the oldest libraries that pyproject.toml allows, and compare with the installed ones.

The old ones go into a scratch folder, ahead of this environment, which stays as it is.
"""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
# Either would fetch torch, which takes gigabytes. No audit calls DVC.
KEPT = ("torch", "pytorch-lightning", "dvc")
AUDIT = "audit loans.csv --target repaid --id applicant --group sex workers=1 controls=false"
COMMANDS = (
    f"{AUDIT} --model lender:pipeline --removals 20 --out estimator --log-model",
    "score estimator loans.csv --trust-model --out estimator.csv",
    "explain estimator 007",
    f"{AUDIT} --model logistic --out exact",
    "score exact loans.csv --out exact.csv",
)
COMPARED = ("estimator/people.csv", "estimator.csv", "exact/people.csv", "exact.csv")
MODEL = """\
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def pipeline():
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((numbers, ["income"]), (OneHotEncoder(), ["job"]))
    return make_pipeline(columns, KNeighborsClassifier(3))
"""


def floors() -> list[str]:
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    bounds = dict(re.findall(r"^([\w-]+)>=([\d.]+)", "\n".join(needed), re.MULTILINE))
    return [f"{name}=={floor}" for name, floor in bounds.items() if name not in KEPT]


def loans(rows: int = 240) -> pd.DataFrame:
    random = np.random.default_rng(0)
    income, days = random.normal(2500, 900, rows), random.integers(365, size=rows)
    return pd.DataFrame(
        {
            "applicant": [f"{row:03}" for row in range(rows)],
            "income": np.where(random.random(rows) < 0.05, np.nan, income.round(2)),
            "job": random.choice(["cook", "nurse", "pilot", ""], rows),
            "sex": random.choice(["f", "m"], rows),
            "applied": (pd.Timestamp("2023") + pd.to_timedelta(days, "D")).strftime("%d.%m.%Y"),
            "repaid": np.where(income + random.normal(0, 1500, rows) > 2400, "yes", "no"),
        }
    )


def verdicts(folder: Path, *first: Path) -> dict[str, pd.DataFrame]:
    """Run the commands in a new folder, with libraries from `first` where it has them."""
    folder.mkdir()
    loans().to_csv(folder / "loans.csv", index=False)
    (folder / "lender.py").write_text(MODEL)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("MLFLOW_")}
    environment["PYTHONPATH"] = os.pathsep.join(map(str, [*first, ROOT / "src"]))
    for command in COMMANDS:
        arguments = [sys.executable, "-m", "oneout", *command.split()]
        subprocess.run(
            arguments, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL
        )
    return {name: pd.read_csv(folder / name)[["id", "decision", "flips"]] for name in COMPARED}


def main() -> None:
    if sys.version_info >= (3, 12):
        print("The floors are checked on Python 3.11: some have no wheels for a later one.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        # In a folder of any other name, oneout would take the libraries for a user's code.
        old = Path(scratch, "site-packages")
        install = ["install", "--quiet", "--no-compile", "--no-warn-conflicts", "--target"]
        subprocess.run([sys.executable, "-m", "pip", *install, old, *floors()], check=True)
        on_floors, expected = verdicts(Path(scratch, "old"), old), verdicts(Path(scratch, "new"))
    for name in COMPARED:
        pd.testing.assert_frame_equal(on_floors[name], expected[name], obj=name)
        assert expected[name]["flips"].any(), f"{name} has no flips to compare"
    print(f"The same decisions and flips on {', '.join(floors())}.")


if __name__ == "__main__":
    main()
