"""What a sweep is asked for, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from oneout.engine.plan import Plan
from oneout.engine.setting import Setting


@dataclass(frozen=True)
class Request:
    """One audit to make.

    `settings` describes it in the user's keys, seed included, and `label` names it in a few words.
    """

    setting: Setting
    plan: Plan
    settings: Mapping[str, Any]
    label: str
    folder: Path


@dataclass(frozen=True)
class Outcome:
    """Each request's summary, in order, and how many members were trained and reused."""

    summaries: list[dict[str, Any]]
    trained: int
    reused: int


class Progress(Protocol):
    """Hears how a sweep goes."""

    def waiting(self) -> None:
        """Another process is at work on the same setting."""

    def start(self, members: int) -> None:
        """So many members have to be trained."""

    def advance(self, members: float) -> None:
        """So many more have been trained. Called from another thread."""
