"""A sweep's data set, from its config and back to its keys."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from oneout.cli.recipes import network_settings
from oneout.cli.schema import Config, SourceConfig
from oneout.data.dataset import Dataset, Scaling
from oneout.data.downloads import Download
from oneout.data.source import PairMode, Source
from oneout.data.splits import Split
from oneout.learners.user_code import Factory
from oneout.methods.network import Network


def source_of(dataset: SourceConfig) -> Source:
    return Source(
        name=dataset.name,
        downloads=tuple(Download(**asdict(each)) for each in dataset.downloads),
        train_rows=dataset.train_rows,
        test_rows=dataset.test_rows,
        split_seed=dataset.split_seed,
        split_file=None if dataset.split_file is None else Path(dataset.split_file).expanduser(),
        scaling=cast(Scaling | None, dataset.scaling),
        drop_first_level=dataset.drop_first_level,
        pairs=cast(PairMode | None, dataset.pairs),
        loader=None if dataset.loader is None else Factory.named(dataset.loader, Path.cwd()),
        groups_are_features=dataset.groups_are_features,
        natural_repeats=dataset.natural_repeats,
    )


def feature_settings(dataset: SourceConfig) -> dict[str, bool]:
    return {"dataset.groups_are_features": True} if dataset.groups_are_features else {}


def sweep_settings(config: Config, split: Split, data: Dataset, network: Network) -> dict[str, Any]:
    """Return the keys that can change a result, as a user would type them."""
    own = ("loader", "test_rows", "scaling", "drop_first_level", "pairs")
    settings = {
        "dataset": config.dataset.name,
        "model": config.model.name,
        "robustness": config.robustness.name,
        "seed": config.seed,
        "scale": config.scale,
        "dataset.train_rows": len(split.train) if config.dataset.pairs is None else data.train_rows,
        "dataset.split_seed": split.seed,
        **{f"dataset.{key}": getattr(config.dataset, key) for key in own},
        **feature_settings(config.dataset),
    }
    given = {key: value for key, value in settings.items() if value is not None}
    return given | network_settings(network, data) | network.robustness.settings
