"""The training people are drawn anew, with replacement."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.images.pairs import PairDataset
from oneout.data.people import Removal
from oneout.errors import InputError
from oneout.fingerprints import fingerprint
from oneout.members import Member
from oneout.perturbations.base import Perturbation
from oneout.summary import Settings


@dataclass(frozen=True)
class Resample:
    seed: int
    index: int

    def rows(self, data: Dataset) -> NDArray[np.int64]:
        """Each row keeps its place, and stands there as often as its person was drawn."""
        people = data.possible_removals
        drawn = np.random.default_rng([self.seed, self.index]).integers(people, size=people)
        times = np.bincount(drawn, minlength=people)[data.person_of_row]
        return np.repeat(np.arange(data.train_rows), times)


class Bootstrap(Perturbation):
    label = "People resampled"
    noun = "resample"

    def settings(self, data: Dataset) -> Settings:
        """The same seed draws the same people only from the same list."""
        return self.own_keys | {"perturbation.hash": fingerprint(data.ids[: data.train_rows])[:12]}

    def check(self, data: Dataset) -> None:
        if isinstance(data, PairDataset):
            raise InputError("A bootstrap draws people, and a pair of faces has two.")

    def member(self, data: Dataset, baseline: Member, index: int) -> Member:
        return replace(baseline, draw=Resample(baseline.seed, index))

    def removal(self, data: Dataset, index: int) -> Removal:
        return Removal(index, f"resample {index}", ())

    def had(self, unit: str) -> str:
        return "the training data been another sample of the same size"

    def done(self, unit: str) -> str:
        return "each time on as many people drawn from them with replacement"

    def under(self, name: str) -> str:
        return f"in {name}"
