"""The paper's data and recipes for the benchmark, read from conf/ without Hydra."""

from pathlib import Path
from typing import Any, NamedTuple

import yaml

from oneout.data.catalogue import load_source
from oneout.data.dataset import Dataset
from oneout.data.downloads import Download
from oneout.data.encoding import encoded
from oneout.data.source import Source
from oneout.members import Member
from oneout.training.recipe import Attack, Recipe

CONF = Path(__file__).parents[2] / "conf"


class Workload(NamedTuple):
    """`data` is encoded. `robust` has the data set's settings for PGD and smoothing."""

    data: Dataset
    recipe: Recipe
    robust: dict[str, Any]

    @property
    def attack(self) -> Attack:
        return Attack(*(self.robust[key] for key in ("norm", "radius", "steps", "step_size")))

    def removals(self, count: int) -> list[Member]:
        return [Member(0, self.data.rows_of(index)) for index in range(count)]


def workload(name: str) -> Workload:
    files = ("common", "trainer/default", f"dataset/{name}")
    common, trainer, own = (yaml.safe_load((CONF / f"{file}.yaml").read_text()) for file in files)
    recipe, robust = (common["dataset"][key] | own[key] for key in ("recipe", "robust"))
    source = Source(
        name=name,
        downloads=tuple(Download(**each) for each in own["downloads"]),
        train_rows=own["train_rows"],
        test_rows=None,
        split_seed=0,
        split_file=None,
        scaling=own.get("scaling"),
        drop_first_level=own.get("drop_first_level"),
    )
    recipe |= {key: tuple(recipe[key]) for key in ("hidden", "filters")}
    return Workload(
        encoded(load_source(source)[0]),
        Recipe(**recipe, adam_epsilon=trainer["adam_epsilon"], batches=common["batches"]),
        common["robustness"] | robust,
    )
