"""The one progress bar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console


class Bar:
    """Shows progress on standard error, when that is a terminal or a notebook."""

    def __init__(self, display: progress.Progress) -> None:
        self._display = display
        self._task = display.add_task("Training", total=1, visible=False)

    def say(self, message: str) -> None:
        print(message, flush=True)

    def start(self) -> None:
        self._display.reset(self._task, visible=True)

    def advance(self, share: float) -> None:
        self._display.advance(self._task, share)


@contextmanager
def progress_bar() -> Iterator[Bar]:
    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("Training"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not (console.is_terminal or console.is_jupyter),
        redirect_stdout=sys.stdout.isatty(),
    ) as display:
        yield Bar(display)
