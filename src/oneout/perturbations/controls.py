"""Controls: arbitrary changes that remove nobody, and so show how much of LUF is noise."""

from dataclasses import replace

from oneout.data.dataset import Dataset
from oneout.members import Member
from oneout.perturbations.base import Perturbation


class Order(Perturbation):
    label = "Rows in another order"

    def member(self, data: Dataset, baseline: Member, index: int) -> Member:
        return replace(baseline, order=index + 1)


class Rounding(Perturbation):
    label = "One rounding error"

    def member(self, data: Dataset, baseline: Member, index: int) -> Member:
        return replace(baseline, nudge=index)


class Seed(Perturbation):
    label = "Another random start"

    def member(self, data: Dataset, baseline: Member, index: int) -> Member:
        return baseline.with_other_seed(index)


ORDER, ROUNDING, SEED = Order(name="order"), Rounding(name="rounding"), Seed(name="seed")
CONTROLS = (ORDER, ROUNDING, SEED)
