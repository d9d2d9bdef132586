"""oneout's sweeper and launcher.

Every Hydra app on the machine imports this module, so it imports oneout only once it is used.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.plugins.launcher import Launcher
from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class StackSweeper(Sweeper):
    """Expands a multirun into jobs without composing them, and hands over all of them at once."""

    def __init__(self, params: dict[str, str]) -> None:
        self.params = params

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.hydra_context = hydra_context
        self.config = config
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=hydra_context, task_function=task_function, config=config
        )

    def sweep(self, arguments: list[str]) -> Sequence[JobReturn]:
        from oneout.cli.overrides import expand

        assert self.hydra_context is not None and self.launcher is not None
        jobs = expand(arguments, self.params, self.hydra_context.config_loader)
        return self.launcher.launch(jobs, initial_job_idx=0)


class StackLauncher(Launcher):
    """Runs all jobs as one sweep, whose members train in stacks."""

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.loader = hydra_context.config_loader
        self.config = config

    def launch(
        self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int
    ) -> Sequence[JobReturn]:
        from oneout.cli.train import run_multirun

        run_multirun(job_overrides, lambda job: self.loader.load_sweep_config(self.config, job))
        return [JobReturn(overrides=job, status=JobStatus.COMPLETED) for job in job_overrides]


@dataclass
class SweeperConfig:
    _target_: str = f"{__name__}.StackSweeper"
    params: dict[str, str] = field(default_factory=dict)


@dataclass
class LauncherConfig:
    _target_: str = f"{__name__}.StackLauncher"


ConfigStore.instance().store("oneout", SweeperConfig, group="hydra/sweeper", provider="oneout")
ConfigStore.instance().store("oneout", LauncherConfig, group="hydra/launcher", provider="oneout")
