"""The search that an audit's report suggests next."""

import shlex
from collections.abc import Sequence

# These change no result, or are the search's own to set.
LEFT_OUT = (
    *("loo_index=", "controls=", "reference=", "keep_models=", "experiment=", "remedy"),
    *("output_dir=", "workers=", "stack_size=", "cluster=", "hydra."),
)


def search_command(arguments: Sequence[str], overrides: Sequence[str]) -> str:
    """Return the search for stability on an audit's data and model.

    >>> search_command(["my loans.csv"], ["seed=1", "workers=2", "remedy=annealed"])
    "oneout search 'my loans.csv' goal=stability seed=1"
    """
    kept = [each for each in overrides if not each.startswith(LEFT_OUT)]
    return shlex.join(["oneout", "search", *arguments, "goal=stability", *kept])
