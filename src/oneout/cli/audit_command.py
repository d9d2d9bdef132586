"""The arguments that name a user's data and model, which audits, searches and replays share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from oneout.cli.audit_config import audit_config, model_settings, named_model
from oneout.cli.overrides import key_of
from oneout.cli.recipes import network_of
from oneout.cli.schema import AuditConfig
from oneout.data.dataset import Dataset
from oneout.data.images.folders import load_folder
from oneout.data.tables.form import Form
from oneout.data.tables.loading import TableSource, read_table
from oneout.data.tables.roles import Roles
from oneout.data.tables.splitting import split_for_audit
from oneout.errors import InputError
from oneout.learners.user_code import Factory
from oneout.methods.rules import Model
from oneout.runner.data import OwnData, own_images, own_table


@dataclass(frozen=True)
class AuditCommand:
    """The arguments that decide the data and the model, and the `folder` they were given in.

    They are stored with the audit, so a change to these fields is a change of its format.
    """

    folder: str
    file: str
    target: str | None
    favourable: str | None
    id: str | None
    groups: list[str]
    drop: list[str]
    features: list[str]
    categories: list[str]
    test: str | None
    model: str | None
    network: str | None
    threshold: float | None
    form: dict[str, str | None]
    overrides: list[str]
    keep: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, file: Path, overrides: list[str], flags: Mapping[str, Any]) -> "AuditCommand":
        """`flags` has the parsed parameters of `oneout audit` or `oneout search`."""
        return cls(
            folder=str(Path.cwd()),
            file=str(file),
            target=flags["target"],
            favourable=flags["favourable"],
            id=flags["id_column"],
            groups=list(flags["group"] or ()),
            drop=list(flags["drop"] or ()),
            features=list(flags["feature"] or ()),
            categories=list(flags["category"] or ()),
            test=flags["test"] and str(flags["test"]),
            model=flags["model"],
            network=flags["network"],
            threshold=flags["threshold"],
            form={name: flags[name] for name in ("sheet", "encoding", "decimal", "dates")},
            overrides=overrides,
            keep=list(flags["keep"] or ()),
        )

    def here_if_moved(self) -> "AuditCommand":
        """Look in the working folder for a file that is no longer where it was."""
        return self if self._path(self.file).exists() else replace(self, folder=str(Path.cwd()))

    def config(self) -> AuditConfig:
        return audit_config(self.overrides, for_images=self._path(self.file).is_dir())

    def load(self, config: AuditConfig) -> OwnData:
        path, dataset = self._path(self.file), config.dataset
        test = None if self.test is None else self._path(self.test)
        split = (dataset.test_share, dataset.split_seed)
        if path.is_dir():
            if any((self.target, self.id, *self._named.values(), *self.form.values())):
                raise InputError(
                    f"{path} is a folder of images, whose sub-folders are the classes. "
                    "It takes no flag about columns or cells."
                )
            return own_images(load_folder(path, test, self.favourable, dataset.image_size, *split))
        if not path.exists():
            raise InputError(f"There is no file {path}, and no such folder.")
        source = self.table_source()
        if dataset.image_size is not None:
            raise InputError("The key dataset.image_size applies only to a folder of images.")
        table = read_table(source)
        return own_table(table, split_for_audit(table.data, *split))

    def table_source(self) -> TableSource:
        if self.target is None:
            raise InputError("A table needs --target, the column with the outcome to predict.")
        roles = Roles(self.target, self.id, *map(tuple, self._named.values()))
        test = None if self.test is None else self._path(self.test)
        return TableSource(self._path(self.file), roles, self.favourable, test, Form(**self.form))

    def choice(self, config: AuditConfig, data: Dataset) -> Model:
        if self.network is None:
            return named_model(self.model or "network", config, data, Path(self.folder))
        if self.model not in (None, "network"):
            raise InputError("--model and --network each name the model. Give one of them.")
        factory = Factory.named(self.network, Path(self.folder))
        return network_of(str(factory), config, data, Path(self.folder), factory)

    def settings(self, config: AuditConfig, own: OwnData, model: Model) -> dict[str, Any]:
        data, keys = own.data, list(map(key_of, self.overrides))
        settings = {
            **own.settings,
            "favourable": None if data.favourable is None else data.classes[data.favourable],
            "test": self.test and Path(self.test).name,
            "dataset.test_share": None if self.test else config.dataset.test_share,
            **model_settings(model, config, data, keys),
        }
        return {key: value for key, value in settings.items() if value is not None}

    def arguments(self) -> list[str]:
        """Return the file and the flags, as they would be typed."""
        single = ("target", "favourable", "id", "test", "model", "network", "threshold")
        flags = [(name, getattr(self, name)) for name in single] + list(self.form.items())
        flags += [(flag, column) for flag, each in self._named.items() for column in each]
        return [self.file, *(w for n, v in flags if v is not None for w in (f"--{n}", str(v)))]

    @property
    def _named(self) -> dict[str, list[str]]:
        """The columns of each flag that can be repeated, in the order of `Roles`."""
        named = (self.groups, self.features, self.drop, self.categories, self.keep)
        return dict(zip(("group", "feature", "drop", "category", "keep"), named, strict=True))

    def _path(self, name: str) -> Path:
        return Path(name) if Path(self.folder) == Path.cwd() else Path(self.folder, name)
