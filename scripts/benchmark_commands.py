"""The parts of the benchmark that time whole commands."""

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cost import Cost, measure, stock_seconds

STOCK_JOBS = 3


def audit(name: str, removals: int, *keys: str, times: int = 1) -> list[Cost]:
    """Run an audit on one worker in an empty folder, so many times."""
    sweep = ["train", "-m", f"loo_index=0:{removals}", f"dataset={name}", "workers=1", *keys]
    with tempfile.TemporaryDirectory() as folder:
        return [measure(sweep, Path(folder)) for _ in range(times)]


def commands() -> Iterator[str]:
    audit("german", 1)
    for name in ("german", "adult"):
        # Stock jobs run before and after, since machines drift.
        before = stock_seconds("stock_fit.py", STOCK_JOBS, [name])
        (first, again), (held,) = audit(name, 100, times=2), audit(name, 100, "batches=held")
        stock = 101 * statistics.median(before + stock_seconds("stock_fit.py", STOCK_JOBS, [name]))
        yield f"{name}: 101 stock jobs {stock:.0f} s, a cached rerun {again.wall:.1f} s"
        for batches, cost in (("reshuffled", first), ("held", held)):
            yield (
                f"  {batches}: {cost.wall:.1f} s, {stock / cost.wall:.1f}×; "
                f"by CPU time {stock / cost.cpu:.1f}×; largest process {cost.largest / 1e9:.2f} GB"
            )
    yield f"--help: {statistics.median(measure(['--help'], Path()).wall for _ in range(5)):.2f} s"


def growth() -> Iterator[str]:
    (few,), (many,) = audit("adult", 100), audit("adult", 1000)
    yield (
        f"Adult, from 100 to 1,000 removals: {few.wall:.0f} s to {many.wall:.0f} s, "
        f"{many.wall / few.wall:.1f}×; all processes {few.together / 1e9:.2f} GB to "
        f"{many.together / 1e9:.2f} GB, {many.together / few.together:.2f}×; "
        f"the largest {many.largest / few.largest:.2f}×"
    )
