"""oneout-spec.json, from which an audit can be made again."""

import json
from pathlib import Path

from oneout.errors import InputError
from oneout.files import write_json
from oneout.spec.audit import AuditSpec
from oneout.storage.folder import SPEC

FORMAT = 1


def write_spec(spec: AuditSpec, folder: Path) -> None:
    write_json(folder / SPEC, {"format": FORMAT, **spec.model_dump(mode="json")})


def read_spec(folder: Path) -> AuditSpec | None:
    """Return None for predictions from elsewhere, and for a folder of release 0.1."""
    try:
        values = json.loads((folder / SPEC).read_bytes())
        if values.pop("format") != FORMAT:
            raise ValueError(f"this release reads format {FORMAT}")
        return AuditSpec.checked(values)
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder / SPEC} cannot be read: {error}") from error
