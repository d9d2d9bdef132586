"""The base of all perturbations."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from oneout.data.dataset import Dataset
from oneout.data.people import Removal
from oneout.members import Member
from oneout.options import Choice
from oneout.summary import Settings

USUAL_MEMBERS = 100


class Perturbation(Choice):
    """A numbered series of members, each of which differs from the baseline in one way.

    The members must follow from its `settings` and the data's fingerprint, which key the cache.
    They must come in a random order, as the flip rate takes the first ones for a sample. A report
    fills in `size` from the settings. In its phrases, `unit` is a word such as person.
    """

    size: int = Field(default=0, exclude=True)
    group = "perturbation"

    label: ClassVar[str]
    """Its name on a chart."""
    noun: ClassVar[str] = "removal"
    """What one of its members is called."""
    usual: ClassVar[int | None] = USUAL_MEMBERS
    """How many members an audit takes by default. None takes all."""
    takes_one_person: ClassVar[bool] = False
    """Whether proofs about one missing person cover it."""
    only_removes: ClassVar[bool] = False
    """Whether the other rows can keep their batch positions."""

    def settings(self, data: Dataset) -> Settings:
        """Return its keys, with the `size` and a `hash` of anything that it takes from the data."""
        return self.own_keys

    def check(self, data: Dataset) -> None:
        """Refuse data that it cannot work with."""

    def possible(self, data: Dataset) -> int | None:
        """Return how many members it has, or None if they never end."""
        return None

    @abstractmethod
    def member(self, data: Dataset, baseline: Member, index: int) -> Member: ...

    def removal(self, data: Dataset, index: int) -> Removal:
        """Name a member, and list the scored rows whose own flips under it are counted apart."""
        return Removal(index, f"{self.name} {index}", ())

    def takes_all(self, data: Dataset, rows: Sequence[int]) -> str | None:
        """Name any member that leaves out all these training rows, if there are some."""
        return None

    def had(self, unit: str) -> str:
        """Complete "would get a different decision had …"."""
        raise NotImplementedError

    def done(self, unit: str) -> str:
        """Complete "It was trained again in the same way, …"."""
        raise NotImplementedError

    def under(self, name: str) -> str:
        """Complete "They get “no” …" for the member with this name."""
        raise NotImplementedError
