"""Time the whole 100-removal command on one worker against 101 ordinary Lightning fits.

python scripts/benchmark_sweep.py german adult
python scripts/benchmark_sweep.py german --set robustness=pgd --jobs 1
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from cost import ENVIRONMENT, measure

REMOVALS = 100


def stock_seconds(overrides: list[str], jobs: int) -> list[float]:
    command = [sys.executable, str(Path(__file__).with_name("stock_fit.py").absolute()), str(jobs)]
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output([*command, *overrides], cwd=folder, env=ENVIRONMENT)
    seconds: list[float] = json.loads(output.splitlines()[-1])
    return seconds


def compare(dataset: str, jobs: int, overrides: list[str]) -> str:
    """Return one row of the table. Stock jobs run before and after, since machines drift."""
    overrides = [f"dataset={dataset}", *overrides]
    before = stock_seconds(overrides, jobs)
    with tempfile.TemporaryDirectory() as folder:
        sweep = ["train", "-m", f"loo_index=range({REMOVALS})", "workers=1", *overrides]
        ours = measure(sweep, Path(folder))
    stock = statistics.median(before + stock_seconds(overrides, jobs)) * (REMOVALS + 1)
    return (
        f"| {dataset} | {stock:.0f} s | {ours.wall:.0f} s | {stock / ours.wall:.1f}× "
        f"| {ours.cpu:.0f} s | {stock / ours.cpu:.1f}× | {ours.largest / 1e9:.2f} GB |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=["german", "adult"])
    parser.add_argument("--jobs", type=int, default=3, help="stock jobs timed before, and after")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    print("| Data | 101 stock jobs | oneout | Ratio | Its CPU time | Ratio | Largest process |")
    print("|---|---|---|---|---|---|---|")
    for dataset in arguments.datasets:
        print(compare(dataset, arguments.jobs, arguments.set), flush=True)


if __name__ == "__main__":
    main()
