"""Hydra's side of a command: where the configs are, and turning its errors into ours."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import hydra
from hydra.conf import HydraConf
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from oneout.cli.overrides import normalise, refuse_hydra_key
from oneout.config import Keys, defaults_of, no_such_option
from oneout.errors import InputError, no_such_key
from oneout.files import CONF

if TYPE_CHECKING:
    from oneout.spec.keys import Specified


def compose(arguments: Sequence[str]) -> "Specified":
    """Compose one sweep's config outside the Hydra app."""
    with input_errors(), hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        return sweep_spec(hydra.compose("config", _one_job(arguments)))


def parsed(arguments: Sequence[str]) -> Keys:
    """Read KEY=VALUE arguments, whose values are in Hydra's grammar."""
    with input_errors():
        overrides = OverridesParser.create().parse_overrides(_one_job(arguments))
    for each in overrides:
        if each.is_sweep_override():
            raise InputError(
                f"{each.input_line} has several values. Only `oneout train -m` sweeps."
            )
    return {each.key_or_group: each.value() for each in overrides}


def _one_job(arguments: Sequence[str]) -> list[str]:
    if stray := [argument for argument in arguments if "=" not in argument]:
        raise InputError(
            f"Cannot read the argument {stray[0]!r} as KEY=VALUE. A name with spaces needs quotes "
            "around it, and each column a flag of its own."
        )
    return normalise(arguments, multirun=False)


def sweep_spec(config: DictConfig) -> "Specified":
    """Resolve a composed config, and check every value. It has no removals yet."""
    # Importing this only now keeps --help quick.
    from oneout.spec.keys import PRESETS, specified

    if "loo_index" not in config:
        raise InputError("A primary config needs the built-in `config` in its defaults list.")
    values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    values.pop("experiment", None)
    for preset in PRESETS:
        for key in set(values["dataset"][preset]) - set(defaults_of("search")["dataset"][preset]):
            raise no_such_key(f"dataset.{preset}.{key}")
    return specified(values, {"kind": "data set", "scale": values.pop("scale")}, {"removals": []})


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
        return str(no_such_option(group, option, error.options))
    if isinstance(error, OverrideParseException):
        return f"Cannot read the argument {error.override!r} as KEY=VALUE: {message}"
    if unknown := re.match(r"Could not override '(.*?)'", message):
        return str(no_such_key(unknown[1]))
    if isinstance(error, OmegaConfBaseException):
        return f"{error.full_key}: {message}" if error.full_key else message
    if isinstance(error.__cause__, OmegaConfBaseException):
        return _explain(error.__cause__)
    return " ".join(str(error).split("Config search path")[0].split())
