"""Where an audit's rows come from, and how they are split."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from oneout.data.dataset import Scaling
from oneout.data.downloads import Download
from oneout.data.source import PairMode, Source
from oneout.data.tables.form import Form
from oneout.data.tables.loading import TableSource
from oneout.data.tables.roles import Roles
from oneout.errors import InputError
from oneout.learners.user_code import Factory
from oneout.options import Count, Fraction, Options, Seed, Word


class Rows(Options):
    """What all sources share. A search for fairness sets a `dev_share`, which its audits skip."""

    split_seed: Seed
    natural_repeats: bool
    test_share: Fraction | None = None
    dev_share: Fraction | None = None


class InMemory(Rows):
    """The arrays of a Python call, which no folder holds."""

    kind: Literal["in memory"] = "in memory"


class UserFile(Rows):
    """A table or a folder of images, with the flags that say how to read it."""

    kind: Literal["user file"] = "user file"
    file: str
    test: str | None = None
    target: str | None = None
    favourable: str | None = None
    id: str | None = None
    weight: str | None = None
    time: str | None = None
    group: tuple[str, ...] = ()
    feature: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    form: Form = Form()
    image_size: Count | None = None

    @property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """The columns of each flag that can be repeated."""
        return {n: getattr(self, n) for n in ("group", "feature", "drop", "category", "keep")}

    def table(
        self, folder: Path, is_amount: bool = False, cohort: str | None = None
    ) -> TableSource:
        if self.target is None:
            raise InputError("A table needs --target, the column with the outcome to predict.")
        if self.time is not None and self.test is not None:
            raise InputError("--time and --test each choose the test rows. Pass only one of them.")
        roles = Roles(
            self.target,
            self.id,
            self.group,
            self.feature,
            self.drop,
            self.category,
            self.keep,
            self.weight,
            self.time,
            is_amount,
            cohort,
        )
        test = None if self.test is None else folder / self.test
        return TableSource(folder / self.file, roles, self.favourable, test, self.form)


class DataSet(Rows):
    """An option of the config group `dataset`, at a `scale`."""

    kind: Literal["data set"] = "data set"
    name: Word
    downloads: tuple[Download, ...]
    loader: str | None
    train_rows: Count | None
    test_rows: Count | None
    split_file: str | None
    scaling: Scaling | None
    drop_first_level: bool | None
    pairs: PairMode | None
    groups_are_features: bool
    scale: str | None = None

    def source(self, folder: Path = Path()) -> Source:
        return Source(
            name=self.name,
            downloads=self.downloads,
            train_rows=self.train_rows,
            test_rows=self.test_rows,
            split_seed=self.split_seed,
            split_file=None
            if self.split_file is None
            else folder / Path(self.split_file).expanduser(),
            scaling=self.scaling,
            drop_first_level=self.drop_first_level,
            pairs=self.pairs,
            loader=None if self.loader is None else Factory.named(self.loader, folder),
            groups_are_features=self.groups_are_features,
            natural_repeats=self.natural_repeats,
        )


AnyRows = Annotated[InMemory | UserFile | DataSet, Field(discriminator="kind")]
