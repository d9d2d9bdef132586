"""The KEY=VALUE arguments of a command: checking them, and expanding a multirun into jobs."""

import itertools
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import NoReturn

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString

from oneout.config import OBJECTIVE_OPTIONS
from oneout.errors import InputError

MOST_JOBS = 1_000_000
VERBATIM_KEYS = ("output_dir", "dataset.split_file", "cluster")
"""A path or an address may hold signs that mean something in Hydra's grammar."""
MULTIRUN_FLAGS = ("-m", "--multirun", "hydra.mode=MULTIRUN")
HONOURED = (
    "hydra.searchpath",
    "hydra.sweeper.params",
    "hydra.verbose",
    "hydra.job.name",
    "hydra.mode",
)
AS_IT_IS = (
    "hydra.run.dir=.",
    "hydra.sweep.dir=.",
    "hydra.output_subdir=null",
    "hydra.job.chdir=false",
)


def key_of(override: str) -> str:
    return override.partition("=")[0]


def overrides_of(values: Mapping[str, object]) -> list[str]:
    """Write Python values as arguments.

    >>> overrides_of({"model": "deep", "model.hidden": (8, 4), "controls": None})
    ['model=deep', 'model.hidden=[8, 4]', 'controls=null']
    """
    return [
        f"{key}={json.dumps(value) if value is None or isinstance(value, list | tuple) else value}"
        for key, value in values.items()
    ]


def normalise(arguments: Sequence[str], multirun: bool) -> list[str]:
    """Refuse what Hydra would get wrong in silence, and put the rest in Hydra's grammar.

    >>> normalise(["loo_index=0:100", "output_dir=résultats (2)"], multirun=True)
    ['loo_index=range(0,100)', "output_dir='résultats (2)'"]
    """
    seen = set()
    for key in (key_of(a) for a in arguments if not a.startswith("-") and "=" in a):
        if key in seen:
            raise InputError(
                f"{key} is given more than once, and only the last would count. "
                f"To sweep it, list the values once: -m {key}=A,B,C."
            )
        seen.add(key)
    return adding_options([a if a.startswith("-") else _normalise(a, multirun) for a in arguments])


def adding_options(overrides: Sequence[str]) -> list[str]:
    """Let Hydra take the options of a user's objective, which no built-in config lists."""
    return [f"++{each}" if each.startswith(OBJECTIVE_OPTIONS) else each for each in overrides]


def as_given(override: str) -> str:
    """Undo `adding_options`."""
    return override.removeprefix("++")


def has_several_values(argument: str) -> bool:
    value = argument.partition("=")[2]
    return bool(re.fullmatch(r"-?\d+:-?\d+|range\(.*\)|[^\[{('\"]*,.*", value))


def _normalise(argument: str, multirun: bool) -> str:
    key, _, value = argument.partition("=")
    if key.startswith(("+", "~")) and not key.lstrip("+~").startswith("hydra."):
        raise InputError(
            f"Keys cannot be added or deleted, as {argument} would. Set one that exists, with no "
            f"{key[0]} before it: the command's --help lists them."
        )
    if key in ("hydra/launcher", "hydra/sweeper"):
        raise InputError(f"{key} cannot be changed: oneout's own is what trains in stacks.")
    name = key.lstrip("+~")
    if (
        name.startswith("hydra.")
        and not name.startswith(HONOURED)
        and argument.lower() not in AS_IT_IS
    ):
        refuse_hydra_key(name)
    if key in VERBATIM_KEYS and value != "null" and not value.startswith(("'", '"')):
        return f"{key}={QuotedString(value, Quote.single).with_quotes()}"
    span = re.fullmatch(r"(-?\d+):(-?\d+)", value)
    if not multirun and has_several_values(argument):
        raise InputError(f"{argument} has several values. Only `oneout train -m` sweeps.")
    return f"{key}=range({span[1]},{span[2]})" if span else argument


def refuse_hydra_key(key: str) -> NoReturn:
    raise InputError(
        f"{key} would have no effect, as all jobs run as one sweep in the working folder. "
        "output_dir says where the audits go."
    )


def expand(
    arguments: Sequence[str], defaults: Mapping[str, str], loader: ConfigLoader | None = None
) -> list[tuple[str, ...]]:
    """Return the overrides of each job. `defaults` are the sweeps that a config file sets."""
    given = normalise([f"{key}={value}" for key, value in defaults.items()], multirun=True)
    overrides = OverridesParser.create(loader).parse_overrides([*given, *arguments])
    axes = list({as_given(o.get_key_element()): _values(o) for o in overrides}.values())
    if math.prod(map(len, axes)) > MOST_JOBS:
        raise InputError(f"A sweep may have {MOST_JOBS:,} jobs, and this one has more.")
    return list(itertools.product(*axes))


def _values(override: Override) -> list[str]:
    key = as_given(override.get_key_element())
    if not override.is_sweep_override():
        return [f"{key}={override.get_value_element_as_str()}"]
    if not override.is_discrete_sweep():
        raise InputError(f"{override.input_line} is not a list or a range of values.")
    try:
        values = list(itertools.islice(override.sweep_string_iterator(), MOST_JOBS + 1))
    except ValueError as error:
        raise InputError(f"{override.input_line} is not a range: {error}.") from error
    if not values:
        raise InputError(f"{override.input_line} is empty, so there is nothing to train.")
    return [f"{key}={value}" for value in dict.fromkeys(values)]
