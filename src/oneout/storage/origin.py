"""The command that made an audit of a user's file, as its folder keeps it."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oneout.errors import InputError
from oneout.files import write_json
from oneout.reports.wording import Summary
from oneout.storage.folder import ORIGIN

FORMAT = 1


def write_origin(folder: Path, arguments: Mapping[str, Any]) -> None:
    write_json(folder / ORIGIN, {"format": FORMAT, **arguments})


def read_origin(folder: Path) -> dict[str, Any] | None:
    """Return the command's arguments, or None if the audit came from a sweep or from Python."""
    try:
        origin: dict[str, Any] = json.loads((folder / ORIGIN).read_bytes())
        if origin.pop("format") != FORMAT:
            raise ValueError(f"this release reads format {FORMAT}")
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / ORIGIN} cannot be read: {error}.") from error
    return origin


def can_replay(folder: Path, summary: Summary) -> bool:
    """A sweep of built-in options needs no stored command, as its settings are its keys."""
    keys = set(summary["settings"])
    has_users_code = not keys.isdisjoint(("dataset.loader", "robustness.objective"))
    return read_origin(folder) is not None or ("dataset.train_rows" in keys and not has_users_code)


def runs_users_code(folder: Path, summary: Summary) -> bool:
    """Whether a replay would import, read or fetch something that the folder names."""
    if (origin := read_origin(folder)) is None:
        named = [f"{key}={value}" for key, value in summary["settings"].items()]
    else:
        keys = [
            k for k in origin.get("overrides", []) if not k.startswith(("cluster=", "output_dir="))
        ]
        named = [str(origin.get("model")), str(origin.get("network")), *keys]
    return any(re.search(r"[:/\\]|hydra|pretrained|downloads", each) for each in named)
