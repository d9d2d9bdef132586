"""The file and flags that `oneout audit` and `oneout search` share, to a spec and back."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path

from oneout.config import Keys
from oneout.data.tables.form import Form
from oneout.perturbations.flags import chosen_perturbation, flags_of
from oneout.spec.audit import AuditSpec
from oneout.spec.data import UserFile
from oneout.spec.keys import Specified, audit_spec

Flags = Mapping[str, object]
"""A command's parsed parameters."""
FORM = [each.name for each in fields(Form)]
MODEL = ("fit", "deployed", "network", "threshold", "top", "within")
SCOPE = ("removals", "max_luf", "max_flip_rate")


def file_of(file: Path, flags: Flags) -> Keys:
    """Return the spec's `dataset`, but for the keys of its split."""
    named = ("target", "favourable", "weight", "group", "feature", "drop", "category", "keep")
    return {
        "kind": "user file",
        "file": str(file),
        "test": flags["test"] and str(flags["test"]),
        "id": flags["id_column"],
        "time": flags["time"],
        "form": {name: flags[name] for name in FORM if flags[name]},
        **{name: flags[name] for name in named if flags[name] is not None},
    }


def spec_of(file: Path, flags: Flags, keys: Keys) -> Specified:
    given = {name: flags.get(name) for name in (*MODEL, *SCOPE)}
    if (bands := flags.get("bands")) is not None:
        given["bands"] = str(bands).split(",")
    given |= {
        "amount": bool(flags.get("amount")),
        "estimator": flags["model"],
        "folder": str(Path.cwd()),
    }
    given |= chosen_perturbation(dict(flags), given["removals"])
    return audit_spec(keys, file_of(file, flags), given)


def arguments_of(spec: AuditSpec, has_scope: bool) -> list[str]:
    """Return the file and the flags, as they would be typed."""
    file = spec.dataset
    assert isinstance(file, UserFile)
    scope = {name: getattr(spec, name) for name in SCOPE} | flags_of(
        spec.perturbation, spec.removals
    )
    flags: list[tuple[str, object]] = [
        *((name, getattr(file, name)) for name in ("target", "favourable", "id", "weight", "test")),
        ("time", file.time),
        ("model", spec.estimator),
        *((name, getattr(spec, name)) for name in MODEL),
        ("bands", spec.bands and ",".join(map(str, spec.bands))),
        *((flag, column) for flag, columns in file.columns.items() for column in columns),
        *((name.replace("_", "-"), value) for name, value in scope.items() if has_scope),
    ]
    words = (w for n, v in flags if v is not None for w in (f"--{n}", str(v)))
    return [file.file, *words, *["--amount"] * spec.amount, *file.form.arguments()]
