"""Hydra's side of a command: where the configs are, and turning its errors into ours."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar, cast

import hydra
from hydra.conf import HydraConf
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.singleton import Singleton
from hydra.core.utils import JobRuntime
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.version import VersionBase
from omegaconf import DictConfig, OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from oneout.cli.overrides import normalise, refuse_hydra_key
from oneout.cli.schema import AuditConfig, Config
from oneout.cli.search_schema import SearchConfig, StabilityConfig
from oneout.errors import InputError
from oneout.files import CONF

# Every Hydra app in a process shares this store, so these names must be nobody else's.
ConfigStore.instance().store("oneout_schema", Config)
ConfigStore.instance().store("oneout_audit_schema", AuditConfig)
ConfigStore.instance().store("oneout_search_schema", SearchConfig)
ConfigStore.instance().store("oneout_stability_schema", StabilityConfig)
OWN = "In a sweep, --config-dir adds your own. In an audit, robustness.objective names yours."
Schema = TypeVar("Schema")


def compose(arguments: Sequence[str]) -> Config:
    """Compose one sweep's config outside the Hydra app."""
    return compose_as(Config, "config", arguments)


def compose_as(schema: type[Schema], name: str, arguments: Sequence[str]) -> Schema:
    if stray := [argument for argument in arguments if "=" not in argument]:
        raise InputError(
            f"Cannot read the argument {stray[0]!r} as KEY=VALUE. A name with spaces needs quotes "
            "around it, and each column a flag of its own."
        )
    with _apart(), input_errors(), hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        return typed(hydra.compose(name, normalise(arguments, multirun=False)), schema)


@contextmanager
def _apart() -> Iterator[None]:
    """The caller may be a Hydra app itself. Its state is set aside, and comes back at the end."""
    instances, kinds = Singleton._instances, (GlobalHydra, JobRuntime, VersionBase)
    theirs: dict[type, Singleton] = {
        kind: instances.pop(kind) for kind in kinds if kind in instances
    }
    resolvers = dict(BaseContainer._resolvers)
    try:
        yield
    finally:
        for kind in kinds:
            instances.pop(kind, None)
        instances.update(theirs)
        BaseContainer._resolvers.update(resolvers)


def typed(config: DictConfig, schema: type[Schema]) -> Schema:
    """Resolve a composed config, and check every value."""
    if OmegaConf.get_type(config) is not schema:
        raise InputError("A primary config needs the built-in `config` in its defaults list.")
    return cast(Schema, OmegaConf.to_object(config))


def refuse_ignored(hydra_config: HydraConf) -> None:
    """Refuse a config file's idle settings of Hydra, and a file that a built-in one would hide."""
    job = hydra_config.job
    unusual = {
        "hydra.run.dir": hydra_config.run.dir != ".",
        "hydra.sweep.dir": hydra_config.sweep.dir != ".",
        "hydra.job.chdir": job.chdir,
        "hydra.job.env_set": job.env_set,
        "hydra.callbacks": hydra_config.callbacks,
    }
    for key in filter(unusual.get, unusual):
        refuse_hydra_key(key)
    for source in hydra_config.runtime.config_sources:
        folder = Path(source.path)
        if source.schema != "file" or folder.resolve() == CONF:
            continue
        for name in (file.relative_to(CONF) for file in CONF.rglob("*.yaml")):
            if (folder / name).exists():
                raise InputError(
                    f"{folder / name} has the name of a built-in config, so it would be ignored. "
                    "Give it another name."
                )


@contextmanager
def input_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise InputError(_explain(error)) from error


def _explain(error: BaseException) -> str:
    message = str(error).partition("\n")[0]
    if isinstance(error, MissingConfigException) and error.options:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        return f"{group} must be one of {', '.join(error.options)}; got {option}. " + OWN
    if isinstance(error, OverrideParseException):
        return f"Cannot read the argument {error.override!r} as KEY=VALUE: {message}"
    if unknown := re.match(r"Could not override '(.*?)'", message):
        return f"There is no key {unknown[1]}. The command's --help lists the keys."
    if isinstance(error, OmegaConfBaseException):
        return f"{error.full_key}: {message}" if error.full_key else message
    if isinstance(error.__cause__, OmegaConfBaseException):
        return _explain(error.__cause__)
    return " ".join(str(error).split("Config search path")[0].split())
