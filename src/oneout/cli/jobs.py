"""From the jobs of a multirun to audits: jobs that differ only in loo_index are one audit."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from omegaconf import DictConfig, OmegaConf, open_dict

from oneout.cli.configs import refuse_shadowed, typed
from oneout.cli.schema import Config
from oneout.errors import InputError

Compose = Callable[[list[str]], DictConfig]


@dataclass(frozen=True)
class JobGroup:
    """A config, the overrides that made it, and every row that its jobs leave out."""

    config: Config
    overrides: tuple[str, ...]
    loo_indices: list[int]


def group_jobs(jobs: Sequence[Sequence[str]], compose: Compose) -> list[JobGroup]:
    """Compose once for all seeds and removals of a setting: Hydra takes 70 ms each time."""
    grouped: dict[tuple[str, ...], dict[str | None, list[str | None]]]
    grouped = defaultdict(lambda: defaultdict(list))
    for job in jobs:
        values = dict(override.split("=", 1) for override in job)
        seed, loo_index = values.pop("seed", None), values.pop("loo_index", None)
        grouped[tuple(map("=".join, values.items()))][seed].append(loo_index)
    groups = []
    for overrides, seeds in grouped.items():
        composed = compose(list(overrides))
        refuse_shadowed(composed.hydra)
        shared = _without_hydra(composed)
        for seed, loo_indices in seeds.items():
            if seed is not None:
                shared.seed = _whole_number("seed", seed)
            config = typed(shared, Config)
            rows = [_loo_index(config, value) for value in loo_indices]
            groups.append(JobGroup(config, overrides, [row for row in rows if row is not None]))
    return groups


def _without_hydra(composed: DictConfig) -> DictConfig:
    with open_dict(composed):
        del composed["hydra"]
    if "loo_index}" in OmegaConf.to_yaml(composed):
        raise InputError(
            "No key may depend on ${loo_index}: the members of an audit differ in nothing but the "
            "row that they leave out."
        )
    return composed


def _loo_index(config: Config, value: str | None) -> int | None:
    if value is None:
        return config.loo_index
    return None if value == "null" else _whole_number("loo_index", value)


def _whole_number(key: str, value: str) -> int:
    try:
        return int(value)
    except ValueError:
        raise InputError(f"{key} must be a whole number, got {value}.") from None
