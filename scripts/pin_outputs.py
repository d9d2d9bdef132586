"""Check that a change to the code leaves the outputs of small sweeps, audits and searches alone.

python scripts/pin_outputs.py write BEFORE      # on the old code
python scripts/pin_outputs.py write AFTER       # on the new code, on the same machine
python scripts/pin_outputs.py compare BEFORE AFTER
"""

import json
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

TABLE = "loans.csv --target repaid --favourable yes --id applicant --group sex"
BRIEF = "trainer.max_epochs=3"
COMMANDS = [
    f"train -m loo_index=0:4 {BRIEF} controls=true",
    f"train -m loo_index=0:3 {BRIEF} remedy=annealed,selective,partitioned,private",
    f"train -m loo_index=0:2 {BRIEF} robustness=none,pgd,smoothing robustness.draws=20",
    f"audit {TABLE} --removals 6 {BRIEF} --threshold 0.6",
    f"audit {TABLE} --removals 6 --model forest remedy=partitioned remedy.n_parts=3",
    f"audit {TABLE} --model logistic --max-luf 0.05 --max-flip-rate 0.02",
    f"search {TABLE} {BRIEF} grid.hidden=[[8]] grid.batch_size=[64] grid.activation=[relu] "
    "grid.dropout=[0] fairness.weights=[0.05,0.5] removals=3 dev_share=0.3",
    f"search {TABLE} goal=stability {BRIEF} removals=3 dev_removals=3 folds=2 grid.n_parts=[3] "
    "grid.weight_decay=[0.01] grid.epsilon=[4] tolerance.accuracy=0.2 "
    "tolerance.balanced_accuracy=0.2 tolerance.favourable_rate=0.3",
]
PINNED = ("summary.json", "selection.json", "*.csv", "scores.npz")


def write(folder: Path) -> None:
    folder.mkdir(parents=True)
    random, rows = np.random.default_rng(0), 400
    income, debt = random.normal(2500, 800, rows).round(), random.exponential(900, rows).round()
    columns = {
        "applicant": [f"A{number:03}" for number in range(rows)],
        "income": income,
        "debt": debt,
        "job": random.choice(["employed", "self-employed", "student"], rows),
        "sex": random.choice(["female", "male"], rows),
        "repaid": np.where(income - debt + random.normal(0, 900, rows) > 1300, "yes", "no"),
    }
    pd.DataFrame(columns).to_csv(folder / "loans.csv", index=False)
    for number, command in enumerate(COMMANDS):
        arguments = [*shlex.split(command), f"output_dir=audits/{number}"]
        done = subprocess.run([sys.executable, "-m", "oneout", *arguments], cwd=folder)
        if done.returncode not in (0, 3, 4):
            sys.exit(f"oneout {command} ended with status {done.returncode}")


def content(file: Path) -> dict[str, object]:
    """Return a file's values by their key, column or array."""
    if file.suffix == ".json":
        flat = pd.json_normalize(json.loads(file.read_text())).iloc[0]
        return {str(key): repr(value) for key, value in flat.items()}
    if file.suffix == ".csv":
        return {str(name): list(each) for name, each in pd.read_csv(file).map(repr).items()}
    with np.load(file) as arrays:
        return {name: (each.dtype, each.shape, each.tobytes()) for name, each in arrays.items()}


def differences(before: Path, after: Path) -> Iterator[str]:
    old, new = (
        {file.relative_to(root) for each in PINNED for file in (root / "audits").rglob(each)}
        for root in (before, after)
    )
    yield from (f"{name} is in only one of the two" for name in sorted(old ^ new))
    for name in sorted(old & new):
        first, second = content(before / name), content(after / name)
        if keys := [key for key in first | second if first.get(key) != second.get(key)]:
            yield f"{name} differs in {', '.join(keys)}"


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", folder]:
            write(Path(folder))
        case ["compare", before, after]:
            found = list(differences(Path(before), Path(after)))
            print("\n".join(found) or "All outputs are the same.")
            sys.exit(bool(found))
        case _:
            sys.exit(__doc__)
