"""From the jobs of a multirun to audits: jobs that differ only in loo_index are one audit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from omegaconf import DictConfig, OmegaConf, open_dict

from oneout.cli.configs import refuse_ignored, sweep_spec
from oneout.cli.overrides import expand
from oneout.config import OBJECTIVE_OPTIONS
from oneout.errors import InputError
from oneout.methods.robustness import NAMES
from oneout.spec.audit import AuditSpec, RunOptions

Compose = Callable[[list[str]], DictConfig]
REMOVAL_KEYS = ("loo_index=", "controls=")


@dataclass(frozen=True)
class JobGroup:
    """The jobs of one audit, and the overrides that they share."""

    spec: AuditSpec
    options: RunOptions
    overrides: tuple[str, ...]


def group_jobs(jobs: Sequence[Sequence[str]], compose: Compose) -> list[JobGroup]:
    """Compose once for all seeds and removals of a setting: Hydra takes 70 ms each time."""
    grouped: dict[tuple[str, ...], dict[str | None, list[str | None]]]
    grouped = defaultdict(lambda: defaultdict(list))
    cells = [dict(override.split("=", 1) for override in job) for job in _cells(jobs, compose)]
    is_users = [values.get("robustness", "none") not in NAMES for values in cells]
    has_users = any(is_users)
    for values, is_theirs in zip(cells, is_users, strict=True):
        if has_users and not is_theirs:
            # A user's options are for their own method, not for the built-in ones beside it.
            values = {k: v for k, v in values.items() if not k.startswith(OBJECTIVE_OPTIONS)}
        seed, loo_index = values.pop("seed", None), values.pop("loo_index", None)
        grouped[tuple(map("=".join, values.items()))][seed].append(loo_index)
    groups = []
    for overrides, seeds in grouped.items():
        composed = compose(list(overrides))
        refuse_ignored(composed.hydra)
        shared = _without_hydra(composed)
        for seed, loo_indices in seeds.items():
            if seed is not None:
                shared.seed = _whole_number("seed", seed)
            spec, options = sweep_spec(shared)
            rows = [_loo_index(spec, value) for value in loo_indices]
            removals = tuple(sorted({row for row in rows if row is not None}))
            groups.append(JobGroup(spec.changed(removals=removals), options, overrides))
    return groups


def _cells(jobs: Sequence[Sequence[str]], compose: Compose) -> Iterator[Sequence[str]]:
    """Put an experiment's jobs in the place of each job that names one.

    What the user gave stands, except that a cell with no removals gets none, and no controls.
    """

    @cache
    def cells_of(overrides: tuple[str, ...]) -> list[dict[str, str]]:
        cells = _without_hydra(compose(list(overrides))).get("experiment") or []
        return [dict(each.split("=", 1) for each in cell.split()) for cell in cells]

    @cache
    def jobs_of(*cell: tuple[str, str]) -> list[tuple[str, ...]]:
        return expand([], dict(cell))

    for job in jobs:
        given = dict(override.split("=", 1) for override in job)
        if given.get("experiment", "null") == "null":
            yield job
            continue
        for cell in cells_of(tuple(each for each in job if not each.startswith("loo_index="))):
            kept = [
                each for each in job if "loo_index" in cell or not each.startswith(REMOVAL_KEYS)
            ]
            others = ((key, value) for key, value in cell.items() if key not in given)
            yield from ((*kept, *more) for more in jobs_of(*others))


def _without_hydra(composed: DictConfig) -> DictConfig:
    with open_dict(composed):
        del composed["hydra"]
    if "loo_index}" in OmegaConf.to_yaml(composed):
        raise InputError(
            "No key may depend on ${loo_index}: the members of an audit differ in nothing but the "
            "row that they leave out."
        )
    return composed


def _loo_index(spec: AuditSpec, value: str | None) -> int | None:
    if value is None:
        return spec.loo_index
    return None if value == "null" else _whole_number("loo_index", value)


def _whole_number(key: str, value: str) -> int:
    try:
        return int(value)
    except ValueError:
        raise InputError(f"{key} must be a whole number, got {value}.") from None
