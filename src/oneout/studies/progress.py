"""How a study tells its caller what is going on."""

from typing import Protocol


class Progress(Protocol):
    def say(self, message: str) -> None:
        """Something that the user should know before the results."""

    def start(self, members: int) -> None:
        """So many members have to be trained."""

    def advance(self, members: float) -> None:
        """So many more have been trained. Called from another thread."""
