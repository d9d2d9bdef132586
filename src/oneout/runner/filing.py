"""Where an audit goes, besides the cache."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from oneout.engine.cache import Cache
from oneout.findings.request import Request
from oneout.reports.gate import holds_back
from oneout.reports.wording import Summary


@dataclass(frozen=True)
class Filing:
    """A request with its folder, and the `label` that names it in MLflow and the terminal.

    `indexed` lists the folder in its parent's index.json. `attach` adds files to the folder as it
    is written. `logs_model` also logs the folder's models to MLflow, unless a gate holds
    them back.
    """

    request: Request
    label: str
    folder: Path
    indexed: bool = True
    attach: Callable[[Cache, Path], None] | None = None
    logs_model: bool = False

    def publishes(self, summary: Summary) -> bool:
        return self.logs_model and not holds_back(summary)
