"""The default values in conf/, with a user's keys in their place.

Hydra composes sweeps. Every other command, and every Python call, reads the same files here.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic_core import to_jsonable_python

from oneout.errors import InputError, no_such_key
from oneout.files import CONF

Keys = Mapping[str, object]
"""Values by their dotted keys. A group's name as the key chooses one of its options."""
OBJECTIVE_OPTIONS = "robustness.options."
"""The keys of a user's objective, which no file lists."""
ADDING_OPTIONS = (
    "In a sweep, --config-dir adds your own. In an audit, robustness.objective names yours."
)


def configured(name: str, keys: Keys) -> dict[str, Any]:
    """Return the values of conf/NAME.yaml and of the files in its defaults list.

    >>> configured("audit", {"model": "narrow", "seed": 3})["model"]["hidden"]
    [64, 32, 8]
    """
    values = to_jsonable_python(dict(keys), fallback=_plain, inf_nan_mode="constants")
    try:
        config = OmegaConf.merge(*_layers(PurePosixPath(name), values))
        for key, value in values.items():
            found = OmegaConf.select(config, key, default=...)
            is_group = isinstance(found, DictConfig) and not isinstance(value, dict)
            if (found is ... and not key.startswith(OBJECTIVE_OPTIONS)) or is_group:
                raise no_such_key(key)
            OmegaConf.update(config, key, value)
        return cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from error


@cache
def defaults_of(name: str) -> Mapping[str, Any]:
    return configured(name, {})


def no_such_option(group: str, option: object, options: Sequence[str]) -> InputError:
    return InputError(
        f"{group} must be one of {', '.join(options)}; got {option}. {ADDING_OPTIONS}"
    )


def _plain(value: Any) -> object:
    if not hasattr(value, "tolist"):
        raise InputError(f"A key takes a number, a word or a list of them, got {value!r:.60}.")
    return value.tolist()


def _layers(name: PurePosixPath, keys: dict[str, Any]) -> Iterator[DictConfig]:
    """Yield the files to merge, in order. Each key that chooses an option is taken from `keys`."""
    defaults, content = _read(name)
    for entry in defaults:
        if isinstance(entry, dict):
            ((group, option),) = entry.items()
            if (option := keys.pop(group, option)) is None and entry[group] is None:
                continue
            if option not in (options := sorted(f.stem for f in (CONF / group).glob("*.yaml"))):
                raise no_such_option(group, option, options)
            yield from _layers(PurePosixPath(group, option), keys)
        elif entry != "_self_":
            yield from _layers(name.with_name(entry), keys)
    yield content


@cache
def _read(name: PurePosixPath) -> tuple[list[Any], DictConfig]:
    text = (CONF / f"{name}.yaml").read_text("utf-8")
    content = cast(dict[str, Any], OmegaConf.to_container(OmegaConf.create(text)))
    defaults, group = content.pop("defaults", []), name.parent.name
    is_global = not group or text.startswith("# @package _global_")
    return defaults, OmegaConf.create(content if is_global else {group: content})
