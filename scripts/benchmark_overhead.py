"""What an audit costs besides training: disk, and the main process's CPU time."""

import tempfile
from pathlib import Path

from benchmark_exact import FLAGS, made_up

from cost import measure

NARROW = [*(f"number{n}" for n in range(8)), "category0", "category1", "id", "region", "repaid"]
AUDITS = {
    "Defaults": (7_000, []),
    "10,000 removals of the logistic model": (
        14_000,
        ["--model", "logistic", "--removals", "10000"],
    ),
}


def megabytes(*paths: Path) -> str:
    files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
    return f"{sum(file.stat().st_size for file in files) / 1e6:.1f} MB"


def main() -> None:
    print("| Audit | File | Time | Main process's CPU | Folder | Cache | MLflow |")
    print("|---|---|---|---|---|---|---|")
    for name, (rows, more) in AUDITS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            made_up(rows)[NARROW].to_csv(folder / "table.csv", index=False)
            cost = measure(["audit", "table.csv", *FLAGS, *more, "--out", "out"], folder)
            print(
                f"| {name} | {rows:,} rows, {megabytes(folder / 'table.csv')} | {cost.wall:.0f} s "
                f"| {cost.main_cpu:.0f} s, {cost.main_cpu / cost.cpu:.1%} "
                f"| {megabytes(folder / 'out')} | {megabytes(folder / '.oneout')} "
                f"| {megabytes(folder / 'mlruns', folder / 'mlflow.db')} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
