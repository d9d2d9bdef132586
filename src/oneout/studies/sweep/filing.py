"""Where an audit goes, besides the store."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from oneout.engine.store import Store
from oneout.reports.gate import has_failed
from oneout.reports.wording import Summary
from oneout.studies.audit.request import Request


@dataclass(frozen=True)
class Filing:
    """A request with its folder, and the `label` that names it in MLflow and the terminal.

    `indexed` lists the folder in its parent's index.json. `attach` adds files to the folder as it
    is written. `logs_model` also logs the folder's models to MLflow, unless they fail a gate.
    """

    request: Request
    label: str
    folder: Path
    indexed: bool = True
    attach: Callable[[Store, Path], None] | None = None
    logs_model: bool = False

    def publishes(self, summary: Summary) -> bool:
        return self.logs_model and not has_failed(summary)
