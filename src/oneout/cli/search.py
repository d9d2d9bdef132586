"""`oneout search`: which of the two searches the arguments ask for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oneout.cli.audit_command import AuditCommand
from oneout.cli.fairness_search import run_fairness_search
from oneout.cli.stability_search import run_stability_search
from oneout.errors import InputError

NEED_NO_FILE = ("arguments", "out", "log_model")


def run_search(
    overrides: list[str], flags: Mapping[str, Any], out: Path | None, log_model: bool
) -> None:
    """A first argument that is no KEY=VALUE is the user's file."""
    command = None
    if overrides and ("=" not in overrides[0] or Path(overrides[0]).is_file()):
        command, overrides = AuditCommand.of(Path(overrides[0]), [], flags), overrides[1:]
    elif any(value not in (None, (), []) for n, value in flags.items() if n not in NEED_NO_FILE):
        raise InputError("The flags describe a FILE, which must come before any KEY=VALUE.")
    if "goal=stability" in overrides:
        run_stability_search(command, overrides, out, log_model)
    elif log_model or any(flags[name] is not None for name in ("model", "network", "threshold")):
        raise InputError(
            "Only goal=stability takes --model, --network, --threshold or --log-model."
        )
    else:
        run_fairness_search(command.table_source() if command else None, overrides, out)
