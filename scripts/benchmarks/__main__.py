"""Time each feature beside the plain way to do the same. Name some parts, or none for all.

`exact:adult,5000` runs a part on those tables alone. A number stands for so many made-up rows.
The parts models, methods, workers and gpu need neither Hydra, MLflow nor DVC.
"""

import argparse
from importlib import import_module

MODULES = {
    "training": ("models", "methods", "workers", "gpu"),
    "commands": ("sweep", "startup", "search"),
    "own_models": ("networks", "estimators"),
    "scoring": ("scoring",),
    "exact": ("exact",),
    "changes": ("rules", "changes", "bootstrap"),
    "remedies": ("remedies",),
    "growth": ("growth", "million", "disk"),
}
PARTS = {part: module for module, parts in MODULES.items() for part in parts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    asked = [each.replace(":", ",").split(",") for each in parser.parse_args().parts or PARTS]
    if unknown := {part for part, *_ in asked} - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    for part, *tables in asked:
        print(f"\n{part}")
        for line in getattr(import_module(PARTS[part]), part)(*tables):
            print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
