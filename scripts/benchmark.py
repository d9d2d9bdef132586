"""Measure the engine's speed, each ratio in one run. Name some parts, or none for all.

The parts models, methods, workers and gpu need neither Hydra, MLflow nor DVC.
"""

import argparse
from importlib import import_module

PARTS = {
    **dict.fromkeys(("models", "methods", "workers", "gpu"), "benchmark_training"),
    **dict.fromkeys(("commands", "growth"), "benchmark_commands"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    parts = parser.parse_args().parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    for part in parts:
        for line in getattr(import_module(PARTS[part]), part)():
            print(line, flush=True)


if __name__ == "__main__":
    main()
