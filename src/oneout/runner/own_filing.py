"""Where the audit of a user's data goes, and what its folder keeps."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oneout.engine.cache import Cache
from oneout.findings.request import Request
from oneout.runner.data import OwnData
from oneout.runner.filing import Filing
from oneout.serving.saving import save_models
from oneout.storage.folder import MODELS
from oneout.storage.index import folder_name
from oneout.storage.origin import write_origin


@dataclass(frozen=True)
class Destination:
    """The audit goes to `out`, or else to a folder of its own in `output_dir`.

    `origin` is any command with a file, kept in the folder so that a flip can be replayed.
    """

    out: Path | None
    output_dir: Path
    keeps_models: bool
    logs_model: bool
    origin: Mapping[str, Any] | None


def filing_of(
    own: OwnData, request: Request, destination: Destination, commands: Mapping[str, str]
) -> Filing:
    """`commands` are those that the report may suggest next."""
    request = request.telling({**own.about, "commands": dict(commands)})
    settings = request.settings

    def attach(store: Cache, folder: Path) -> None:
        if destination.origin is not None:
            write_origin(folder, destination.origin)
        if destination.keeps_models:
            save_models(folder / MODELS, own.inputs, request, store)

    told = [settings[key] for key in ("dataset", "model", "remedy") if key in settings]
    return Filing(
        request,
        label=", ".join([*told, f"seed {settings['seed']}"]),
        folder=destination.out
        or destination.output_dir / folder_name(settings, request.data.fingerprint),
        indexed=destination.out is None,
        attach=attach,
        logs_model=destination.logs_model,
    )
