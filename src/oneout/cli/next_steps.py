"""The command lines that a report shows."""

import shlex
from collections.abc import Sequence

from oneout.searches.stability.options import SET_BY_SEARCH

IDLE = ("output_dir=", "workers=", "stack_size=", "cluster=", "hydra.")
"""These keys change no result."""


def command_line(name: str, arguments: Sequence[str], overrides: Sequence[str]) -> str:
    return shlex.join(
        ["oneout", name, *arguments, *(o for o in overrides if not o.startswith(IDLE))]
    )


def search_command(arguments: Sequence[str], overrides: Sequence[str]) -> str:
    """Return the search for stability on an audit's data and model.

    >>> search_command(["my loans.csv"], ["seed=1", "workers=2", "remedy=annealed"])
    "oneout search 'my loans.csv' goal=stability seed=1"
    """
    kept = [each for each in overrides if not each.startswith(SET_BY_SEARCH)]
    return command_line("search", [*arguments, "goal=stability"], kept)
