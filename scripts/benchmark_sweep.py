"""Time the whole 100-removal command on one worker against 101 ordinary Lightning fits.

python scripts/benchmark_sweep.py german adult
python scripts/benchmark_sweep.py german --set robustness=pgd --jobs 1
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from cost import measure, stock_seconds

REMOVALS = 100


def compare(dataset: str, jobs: int, overrides: list[str]) -> str:
    """Return one row of the table. Stock jobs run before and after, since machines drift."""
    overrides = [f"dataset={dataset}", *overrides]
    before = stock_seconds("stock_fit.py", jobs, overrides)
    with tempfile.TemporaryDirectory() as folder:
        sweep = ["train", "-m", f"loo_index=range({REMOVALS})", "workers=1", *overrides]
        ours = measure(sweep, Path(folder))
    stock = statistics.median(before + stock_seconds("stock_fit.py", jobs, overrides)) * (
        REMOVALS + 1
    )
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
