"""What a command or a call costs: time, memory and disk."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psutil

# Runs belong in the scratch folder, whatever server the caller's shell names.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"}
Result = TypeVar("Result")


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


def measure(arguments: list[str], folder: Path, program: str = "oneout") -> Cost:
    """Run a module in the folder, and look at it and its workers twenty times a second."""
    cpu: dict[int, float] = {}
    largest = together = 0
    start = time.perf_counter()
    command = [sys.executable, "-m", program, *arguments]
    process = psutil.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = (process, *process.children(recursive=True))
            cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            sizes = [each.memory_info().rss for each in family]
            largest, together = max(largest, *sizes), max(together, sum(sizes))
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{program} {' '.join(arguments)} ended with status {process.returncode}")
    return Cost(time.perf_counter() - start, sum(cpu.values()), largest, together, cpu[process.pid])


def cpu_seconds(work: Callable[[], Result]) -> tuple[float, Result]:
    """Any processes that it starts are counted too."""
    start, result = _cpu_clock(), work()
    return _cpu_clock() - start, result


def _cpu_clock() -> float:
    return time.process_time() + sum(os.times()[2:4])


def each_further(seconds: Callable[[int], float], few: int, many: int) -> float:
    """Return what one more of something costs, apart from what any number of them does."""
    seconds(few)
    return (seconds(many) - seconds(few)) / (many - few)


def against(ours: float, plain: float) -> str:
    return f"{ours:.3g} s against {plain:.3g} s, {ours / plain:.2f}×"


def megabytes(*paths: Path) -> str:
    files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
    return f"{sum(file.stat().st_size for file in files) / 1e6:.1f} MB"


def stock_seconds(script: str, jobs: int, overrides: list[str]) -> list[float]:
    """Run one of the yardsticks in a scratch folder, and return the seconds of each job."""
    command = [sys.executable, str(Path(__file__).with_name(script).absolute()), str(jobs)]
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output([*command, *overrides], cwd=folder, env=ENVIRONMENT)
    seconds: list[float] = json.loads(output.splitlines()[-1])
    return seconds
