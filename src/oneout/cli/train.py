"""`oneout train`: the Hydra app."""

import os
import sys
from collections.abc import Callable, Sequence

import hydra
from hydra.conf import HydraConf
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from oneout.cli.configs import input_errors, refuse_ignored, sweep_spec
from oneout.cli.overrides import (
    MULTIRUN_FLAGS,
    adding_options,
    as_given,
    has_several_values,
    key_of,
    normalise,
)
from oneout.errors import InputError
from oneout.files import CONF

SHOWING_FLAGS = ("-c", "--cfg", "-i", "--info")


def train(arguments: Sequence[str]) -> None:
    """Run Hydra on these arguments. With -m oneout's launcher calls `run_multirun`."""
    multirun = any(a in MULTIRUN_FLAGS or a.startswith("experiment=") for a in arguments)
    rest = normalise([a for a in arguments if a not in MULTIRUN_FLAGS], multirun)
    # Hydra prints the config of one job only.
    if multirun and (shown := [key for key in map(key_of, rest) if key in SHOWING_FLAGS]):
        for each in filter(has_several_values, rest):
            raise InputError(
                f"{shown[0]} shows one job, and {each} has several. Give it one value."
            )
        multirun = False
    # Hydra reads sys.argv, and wants no -m among the overrides.
    sys.argv = ["oneout train", *(["-m"] if multirun else []), *rest]
    # This makes Hydra raise, where it would print a traceback and exit with status 1.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    # A single job runs once Hydra has returned, as Hydra adds a line of its own to a job's error.
    single: list[tuple[DictConfig, HydraConf]] = []

    @hydra.main(str(CONF), "config", version_base="1.3")
    def compose(config: DictConfig) -> None:
        single.append((config, HydraConfig.get()))

    with input_errors():
        compose()
        for config, hydra_config in single:
            refuse_ignored(hydra_config)
            _run_one(config, tuple(map(as_given, hydra_config.overrides.task)))


def run_multirun(jobs: Sequence[Sequence[str]], compose: Callable[[list[str]], DictConfig]) -> None:
    from oneout.cli.jobs import group_jobs
    from oneout.cli.sweep import run_groups

    run_groups(group_jobs(jobs, lambda job: compose(adding_options(job))))


def _run_one(config: DictConfig, overrides: tuple[str, ...]) -> None:
    # Importing these only now keeps --help and a mistyped key quick.
    from oneout.cli.jobs import JobGroup
    from oneout.cli.sweep import run_groups

    run_groups([JobGroup(*sweep_spec(config), overrides)])
