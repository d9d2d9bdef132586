"""`oneout train`: the Hydra app."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import hydra
from hydra.conf import HydraConf
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from oneout.cli.configs import CONF, input_errors, refuse_shadowed, typed
from oneout.cli.jobs import Compose, JobGroup, group_jobs
from oneout.cli.overrides import MULTIRUN_FLAGS, adding_options, as_given, key_of, normalise
from oneout.cli.progress import progress_bar
from oneout.cli.schema import Config


def train(arguments: Sequence[str]) -> None:
    """Run Hydra on these arguments. With -m it calls `run_jobs`, through oneout's launcher."""
    multirun = any(a in MULTIRUN_FLAGS or a.startswith("experiment=") for a in arguments)
    # Hydra prints the config of one job only.
    multirun &= {"-c", "--cfg", "-i", "--info"}.isdisjoint(map(key_of, arguments))
    rest = normalise([a for a in arguments if a not in MULTIRUN_FLAGS], multirun)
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
            refuse_shadowed(hydra_config)
            overrides = tuple(map(as_given, hydra_config.overrides.task))
            _run([JobGroup(typed(config, Config), overrides, loo_indices=[])])


def run_jobs(jobs: Sequence[Sequence[str]], compose: Compose) -> None:
    _run(group_jobs(jobs, lambda job: compose(adding_options(job))))


def _run(groups: Sequence[JobGroup]) -> None:
    # Importing these only now keeps --help and a mistyped key quick.
    from oneout.cli.filings import filings_of, shared_resources
    from oneout.cli.terminal import print_sweep
    from oneout.engine.pool import Workers
    from oneout.studies.methods.network import Network
    from oneout.studies.sweep.run import run_sweep

    resources, filings = shared_resources(groups), filings_of(groups)
    with progress_bar() as bar, Workers(resources, bar.advance, Network.preload) as workers:
        swept = run_sweep(filings, workers, Path.cwd(), bar)
    print_sweep(filings, swept)
