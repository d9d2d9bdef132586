"""One training person is left out, with all their rows."""

from collections.abc import Sequence
from dataclasses import replace

from oneout.data.dataset import Dataset
from oneout.data.people import Removal
from oneout.members import Member
from oneout.perturbations.base import Perturbation


class OneOut(Perturbation):
    label = "One row left out"
    takes_one_person = only_removes = True

    def possible(self, data: Dataset) -> int:
        return data.possible_removals

    def member(self, data: Dataset, baseline: Member, index: int) -> Member:
        return replace(baseline, left_out=data.rows_of(index))

    def removal(self, data: Dataset, index: int) -> Removal:
        return data.removal(index)

    def takes_all(self, data: Dataset, rows: Sequence[int]) -> str | None:
        ids = {data.ids[row] for row in rows}
        return ids.pop() if len(ids) == 1 else None

    def had(self, unit: str) -> str:
        return f"one other {unit} been left out of the training data"

    def done(self, unit: str) -> str:
        return f"each time with one {unit} left out"

    def under(self, name: str) -> str:
        return f"without id {name}"


ONE_OUT = OneOut(name="one_out")
