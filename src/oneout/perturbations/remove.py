"""Some listed people leave the training data together, as when they have their data erased."""

from pydantic import Field

from oneout.data.dataset import Dataset
from oneout.perturbations.remove_by import RemoveBy
from oneout.summary import Settings


class Remove(RemoveBy):
    """The data has them as its only cohort."""

    file: str | None = None
    column: str = Field(default="", exclude=True)

    label = "The listed people left out"

    def settings(self, data: Dataset) -> Settings:
        people = {data.ids[row] for row in self.removal(data, 0).rows}
        return super().settings(data) | {"perturbation.size": len(people)}

    def had(self, unit: str) -> str:
        people = "one chosen person" if self.size == 1 else f"a chosen set of {self.size:,} people"
        return f"{people} been left out of the training data"

    def done(self, unit: str) -> str:
        return f"without {self._people}"

    def under(self, name: str) -> str:
        return self.done("")

    @property
    def _people(self) -> str:
        count = f"{self.size:,} " * (self.size > 1)
        return "the listed person" if self.size == 1 else f"the {count}listed people"

    def _nothing_left(self) -> str:
        return "The list has everyone in the training data, so without them no row is left."
