"""What one `oneout` command costs, for the benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

# Runs belong in the scratch folder, whatever server the caller's shell names.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"}


@dataclass(frozen=True)
class Cost:
    """Seconds on the clock and of CPU, and peak bytes of the largest process and of all at once.

    `main_cpu` is the part of the CPU time that is not the workers'.
    """

    wall: float
    cpu: float
    largest: int
    together: int
    main_cpu: float


def measure(arguments: list[str], folder: Path) -> Cost:
    """Run `oneout` in the folder, and look at it and its workers twenty times a second."""
    cpu: dict[int, float] = {}
    largest = together = 0
    start = time.perf_counter()
    command = [sys.executable, "-m", "oneout", *arguments]
    process = psutil.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = (process, *process.children(recursive=True))
            cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            sizes = [each.memory_info().rss for each in family]
            largest, together = max(largest, *sizes), max(together, sum(sizes))
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"oneout {' '.join(arguments)} ended with status {process.returncode}")
    return Cost(time.perf_counter() - start, sum(cpu.values()), largest, together, cpu[process.pid])


def stock_seconds(script: str, jobs: int, overrides: list[str]) -> list[float]:
    """Run one of the yardsticks in a scratch folder, and return the seconds of each job."""
    command = [sys.executable, str(Path(__file__).with_name(script).absolute()), str(jobs)]
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output([*command, *overrides], cwd=folder, env=ENVIRONMENT)
    seconds: list[float] = json.loads(output.splitlines()[-1])
    return seconds
