"""Controls: arbitrary changes that remove nobody, and so show how much of LUF is noise."""

from dataclasses import dataclass, replace

from oneout.data.dataset import Dataset
from oneout.data.jitter import jittered
from oneout.members import Member, Stream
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


@dataclass(frozen=True)
class Jittered:
    seed: int
    index: int

    is_control = True

    def applied(self, data: Dataset) -> Dataset:
        random = Member(self.seed).random(Stream.JITTER, self.index)
        return replace(data, features=jittered(data, random))


class Jitter(Perturbation):
    label = "Last digits moved by 1"

    def member(self, data: Dataset, baseline: Member, index: int) -> Member:
        return replace(baseline, edit=Jittered(baseline.seed, index))


ORDER, ROUNDING, SEED = Order(name="order"), Rounding(name="rounding"), Seed(name="seed")
JITTER = Jitter(name="jitter")
CONTROLS = (ORDER, ROUNDING, SEED, JITTER)
