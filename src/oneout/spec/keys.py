"""From a user's keys to a spec. A key that would be ignored is refused."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from oneout.config import Keys, configured
from oneout.errors import InputError
from oneout.spec.audit import AuditSpec, RunOptions
from oneout.spec.data import DataSet

PRESETS = ("recipe", "robust", "study")
"""A data set's sections that other keys take their values from."""
NETWORK_KEYS = (
    "batches",
    "model",
    "trainer",
    "robustness",
    "fairness",
    "dataset.recipe",
    "dataset.robust",
)
ENCODING_KEYS = ("dataset.scaling", "dataset.drop_first_level", "dataset.pairs")
OPTIONAL_KEYS = ("robustness.", "fairness.", "remedy.", "perturbation.", "model.", *ENCODING_KEYS)
ALWAYS_USED = (
    "robustness.name",
    "robustness.norm",
    "robustness.radius",
    "robustness.options",
    "model.name",
    "remedy.name",
    "perturbation.name",
)


class Specified(NamedTuple):
    spec: AuditSpec
    options: RunOptions


def specified(values: Mapping[str, Any], dataset: Keys, fields: Keys | None = None) -> Specified:
    """Check a config's values, with any further `fields` of the spec and of its `dataset`."""
    rows = {key: value for key, value in values["dataset"].items() if key not in PRESETS}
    options = {key: values[key] for key in RunOptions.model_fields if key in values}
    rest = {key: value for key, value in values.items() if key not in options}
    spec = AuditSpec.checked({**rest, **(fields or {}), "dataset": {**rows, **dataset}})
    return Specified(spec, RunOptions.checked(options))


def audit_spec(keys: Keys, dataset: Keys, fields: Keys) -> Specified:
    """Describe an audit of a user's data."""
    path = Path(str(fields.get("folder", "")), str(dataset.get("file")))
    values = configured("audit_images" if "file" in dataset and path.is_dir() else "audit", keys)
    if "file" not in dataset:
        del values["dataset"]["image_size"], values["dataset"]["test_share"]
    spec, _ = found = specified(values, dataset, fields)
    idle: tuple[str, ...] = () if spec.network is None else ("model", "dataset.recipe.hidden")
    for key in keys:
        if key.startswith(idle if spec.is_network else NETWORK_KEYS):
            raise InputError(f"The key {key} does not apply to the model {spec.model_name}.")
    refuse_idle(keys, keys_used_by(spec))
    return found


def keys_used_by(spec: AuditSpec) -> set[str]:
    """Return those of the optional keys that have an effect."""
    layers = () if spec.model.pretrained else ("hidden", "filters", "dropout", "activation")
    encoding = ENCODING_KEYS if isinstance(spec.dataset, DataSet) else ()
    methods = (spec.robustness.settings, spec.fairness.settings, spec.remedy.settings())
    return {f"model.{key}" for key in layers}.union(
        encoding,
        *methods,
        spec.perturbation.own_keys,
        (f"remedy.{key}" for key in type(spec.remedy).model_fields),
    )


def refuse_idle(given: Iterable[str], used: Collection[str]) -> None:
    for key in given:
        is_used = key in used or key in ALWAYS_USED or "pretrained" in key
        if key.startswith(OPTIONAL_KEYS) and not is_used:
            raise InputError(
                f"The key {key} applies to no data set, model or method in this command."
            )
