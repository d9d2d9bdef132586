"""The parts of the benchmark that time whole commands."""

import json
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cost import Cost, against, measure, stock_seconds

STOCK_JOBS, STOCK_CANDIDATES, REPEATS = 3, 24, 3
SEARCH = ["dataset=compas", "fairness=differential", "strategy=full"]


def audit(name: str, removals: int, *keys: str, times: int = 1) -> list[Cost]:
    """Run an audit on one worker in an empty folder, so many times."""
    sweep = ["train", "-m", f"loo_index=0:{removals}", f"dataset={name}", "workers=1", *keys]
    with tempfile.TemporaryDirectory() as folder:
        return [measure(sweep, Path(folder)) for _ in range(times)]


def sweep(*names: str) -> Iterator[str]:
    audit("german", 1)
    for name in names or ("german", "adult"):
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


def startup() -> Iterator[str]:
    audit("german", 1)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "imports.py").write_text("import torch, pytorch_lightning")
        pairs = [
            (audit("german", 2)[0], measure([], Path(scratch), "imports")) for _ in range(REPEATS)
        ]
    for clock in ("cpu", "wall"):
        ours, plain = (statistics.median(getattr(p[n], clock) for p in pairs) for n in (0, 1))
        yield f"Two removals and importing torch and Lightning, {clock}: {against(ours, plain)}"
    yield f"--help: {statistics.median(measure(['--help'], Path()).wall for _ in range(5)):.2f} s"


def search() -> Iterator[str]:
    """The yardstick is one ordinary Lightning fit for each of the search's models."""
    seconds = stock_seconds("stock_search.py", STOCK_CANDIDATES, SEARCH)
    with tempfile.TemporaryDirectory() as folder:
        ours = measure(["search", *SEARCH, "workers=2", "--out", "out"], Path(folder))
        selection = json.loads(Path(folder, "out/selection.json").read_text())
    seconds += stock_seconds("stock_search.py", STOCK_CANDIDATES, SEARCH)
    audited = sum(audit["removals"] + 1 for audit in selection["audits"].values())
    models = sum(selection["candidates"].values()) + audited
    stock = statistics.mean(seconds) * models
    yield (
        f"{models:,} stock jobs {stock:.0f} s; oneout {ours.wall:.0f} s, {stock / ours.wall:.1f}×; "
        f"{ours.cpu:.0f} s of CPU, {stock / ours.cpu:.1f}×"
    )
