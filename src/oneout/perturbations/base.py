"""The base of all perturbations."""

from abc import abstractmethod
from typing import ClassVar

from oneout.data.dataset import Dataset
from oneout.data.people import Removal
from oneout.members import Member
from oneout.options import Choice


class Perturbation(Choice):
    """A numbered series of members, each of which differs from the baseline in one way.

    The members must follow from its fields and the data's fingerprint, which key the cache. They
    must come in a random order, as the flip rate takes the first ones for a sample.
    """

    group = "perturbation"

    label: ClassVar[str]
    """Its name on a chart."""
    change: ClassVar[str]
    """Completes "had …" in the headline. `{unit}` stands for a word such as person."""
    takes_one_person: ClassVar[bool] = False
    """Whether proofs about one missing person cover it."""

    def possible(self, data: Dataset) -> int | None:
        """Return how many members it has, or None if they never end."""
        return None

    @abstractmethod
    def member(self, data: Dataset, baseline: Member, index: int) -> Member: ...

    def removal(self, data: Dataset, index: int) -> Removal:
        """Name a member, and list the scored rows whose own flips under it are counted apart."""
        return Removal(index, f"{self.name} {index}", ())
