"""Time the whole 100-removal command on one worker against 101 ordinary Lightning fits.

python scripts/benchmark.py german adult
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

REMOVALS = 100
# Runs belong in the scratch folder, whatever server the caller's shell names.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"}


@dataclass(frozen=True)
class Cost:
    """Seconds on the clock, CPU seconds of all processes, and the largest one's peak bytes."""

    wall: float
    cpu: float
    memory: int


def measure(arguments: list[str]) -> Cost:
    """Run `oneout` in an empty folder, watching it and its workers."""
    cpu: dict[int, float] = {}
    memory = 0
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = [sys.executable, "-m", "oneout", *arguments]
        process = psutil.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for each in (process, *process.children(recursive=True)):
                    cpu[each.pid] = sum(each.cpu_times()[:2])
                    memory = max(memory, each.memory_info().rss)
            time.sleep(0.05)
        wall = time.perf_counter() - start
    if process.returncode:
        raise SystemExit(f"oneout {' '.join(arguments)} ended with status {process.returncode}")
    return Cost(wall, sum(cpu.values()), memory)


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
    ours = measure(["train", "-m", f"loo_index=range({REMOVALS})", "workers=1", *overrides])
    stock = statistics.median(before + stock_seconds(overrides, jobs)) * (REMOVALS + 1)
    return (
        f"| {dataset} | {stock:.0f} s | {ours.wall:.0f} s | {stock / ours.wall:.1f}× "
        f"| {ours.cpu:.0f} s | {stock / ours.cpu:.1f}× | {ours.memory / 1e9:.2f} GB |"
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
