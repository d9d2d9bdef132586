"""Time the full search on COMPAS against one ordinary Lightning fit for each of its models."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

from cost import measure, stock_seconds

OVERRIDES = ["dataset=compas", "fairness=differential", "strategy=full"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=24, help="stock jobs timed before, and after")
    jobs = parser.parse_args().jobs
    seconds = stock_seconds("stock_search.py", jobs, OVERRIDES)
    with tempfile.TemporaryDirectory() as folder:
        ours = measure(["search", *OVERRIDES, "workers=2", "--out", "out"], Path(folder))
        selection = json.loads(Path(folder, "out/selection.json").read_text())
    seconds += stock_seconds("stock_search.py", jobs, OVERRIDES)
    audited = sum(audit["removals"] + 1 for audit in selection["audits"].values())
    models = sum(selection["candidates"].values()) + audited
    stock = statistics.mean(seconds) * models
    print(
        "| Models | Stock jobs | oneout | Ratio | Its CPU time | Ratio |\n|---|---|---|---|---|---|"
    )
    print(
        f"| {models:,} | {stock:.0f} s | {ours.wall:.0f} s | {stock / ours.wall:.1f}× "
        f"| {ours.cpu:.0f} s | {stock / ours.cpu:.1f}× |"
    )


if __name__ == "__main__":
    main()
