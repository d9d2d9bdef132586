"""How a study tells its caller what is going on."""

from typing import Protocol


class Progress(Protocol):
    def say(self, message: str) -> None:
        """Something that the user should know before the results."""

    def start(self) -> None:
        """Training begins."""

    def advance(self, share: float) -> None:
        """So much more of the work is done, out of 1. Called from another thread."""
