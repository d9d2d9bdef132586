"""The one progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console


class Bar:
    """Shows a sweep's progress on standard error, when that is a terminal."""

    def __init__(self, display: progress.Progress) -> None:
        self._display = display

    def waiting(self) -> None:
        self._display.console.print("Waiting for another sweep that has the same settings.")

    def start(self, members: int) -> None:
        self._task = self._display.add_task("Training", total=members, visible=members > 0)

    def advance(self, members: float) -> None:
        self._display.advance(self._task, members)


@contextmanager
def progress_bar() -> Iterator[Bar]:
    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("Training {task.total:,} models"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    ) as display:
        yield Bar(display)
