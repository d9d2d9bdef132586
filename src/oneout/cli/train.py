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
from oneout.cli.overrides import MULTIRUN_FLAGS, normalise
from oneout.cli.progress import progress_bar
from oneout.reports.wording import evidence, headline, percent


def train(arguments: Sequence[str]) -> None:
    """Run Hydra on these arguments. With -m it calls `run_jobs`, through oneout's launcher."""
    multirun = any(flag in arguments for flag in MULTIRUN_FLAGS)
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
            _run([JobGroup(typed(config), tuple(hydra_config.overrides.task), loo_indices=[])])


def run_jobs(jobs: Sequence[Sequence[str]], compose: Compose) -> None:
    _run(group_jobs(jobs, compose))


def _run(groups: Sequence[JobGroup]) -> None:
    # Importing these only now keeps --help and a mistyped key quick.
    from oneout.cli.requests import requests_of, resources_of
    from oneout.studies.folder import REPORT
    from oneout.studies.sweep import run_sweep

    resources, requests = resources_of(groups), requests_of(groups)
    with progress_bar() as bar:
        outcome = run_sweep(requests, resources, Path.cwd(), bar)
    for request, summary in zip(requests, outcome.summaries, strict=True):
        if len(requests) > 1:
            print(f"[{request.label}]")
        print(headline(summary))
        accuracy = f" Test accuracy is {percent(summary['accuracy']['test'])}."
        print(evidence(summary) + (accuracy if summary["removals"] else ""))
        print(f"Report: {request.folder / REPORT}", end="\n\n" if len(requests) > 1 else "\n")
    print(f"trained {outcome.trained}, reused {outcome.reused}")
