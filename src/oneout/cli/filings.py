"""From typed configs to what the studies take."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, cast

from oneout.cli.jobs import JobGroup
from oneout.cli.recipes import recipe_of, recipe_settings
from oneout.cli.schema import Config, DatasetConfig
from oneout.data.downloads import Download
from oneout.data.paper_encoding import Scaling
from oneout.data.sources import Source, load_source
from oneout.engine.plan import plan_audit, plan_one_model
from oneout.engine.pool import Resources
from oneout.engine.setting import Setting
from oneout.errors import InputError
from oneout.learners.network import NetworkLearner
from oneout.members import Control
from oneout.studies.sweep.filing import Filing
from oneout.studies.stored.index import folder_name
from oneout.studies.audit.request import MAIN, Arm, Request


def source_of(dataset: DatasetConfig) -> Source:
    return Source(
        name=dataset.name,
        download=Download(**asdict(dataset.download)),
        train_rows=dataset.train_rows,
        split_seed=dataset.split_seed,
        split_file=None if dataset.split_file is None else Path(dataset.split_file).expanduser(),
        scaling=cast(Scaling, dataset.scaling),
        drop_first_level=dataset.drop_first_level,
    )


def resources_of(groups: Sequence[JobGroup]) -> Resources:
    choices = {Resources(group.config.workers, group.config.stack_size) for group in groups}
    if len(choices) > 1:
        raise InputError("workers and stack_size change no result, so each takes one value.")
    return choices.pop()


def filings_of(groups: Sequence[JobGroup]) -> list[Filing]:
    """Load the data and plan each audit. A group with no removals is one model, trained alone."""
    load = cache(load_source)
    filings = {}
    # Where a sweep asks for one audit both with and without controls, the later one stands.
    for group in sorted(groups, key=lambda group: group.config.controls):
        config = group.config
        data, split = load(source_of(config.dataset))
        recipe = recipe_of(config, data.train_rows)
        settings = _settings(config, split.seed, data.train_rows) | recipe_settings(recipe)
        if group.loo_indices:
            plan = plan_audit(
                data, config.seed, group.loo_indices, Control if config.controls else ()
            )
        elif config.controls:
            raise InputError(
                "controls=true trains as many controls as removals, and there are none. "
                "Add -m loo_index=0:100."
            )
        else:
            plan = plan_one_model(data, config.seed, config.loo_index)
            settings["loo_index"] = config.loo_index
        folder = Path(config.output_dir).expanduser() / folder_name(settings, data.fingerprint)
        learner = NetworkLearner(recipe, data.features.shape[1], len(data.classes))
        request = Request({MAIN: Arm(Setting.here(data, learner), plan)}, settings)
        filings[folder] = Filing(request, _label(group), folder)
    return list(filings.values())


def _settings(config: Config, split_seed: int, train_rows: int) -> dict[str, Any]:
    """Return the keys that can change a result, as a user would type them."""
    return {
        "dataset": config.dataset.name,
        "model": config.model.name,
        "robustness": config.robustness.name,
        "seed": config.seed,
        "dataset.train_rows": train_rows,
        "dataset.split_seed": split_seed,
        "dataset.scaling": config.dataset.scaling,
        "dataset.drop_first_level": config.dataset.drop_first_level,
    }


def _label(group: JobGroup) -> str:
    """Name an audit by its data, model and seed, and whatever else the user set."""
    config = group.config
    telling = ("batches=", "robustness=", "dataset.", "model.", "trainer.")
    silent = ("dataset.split_file=", "dataset.download.", "trainer.accelerator=")
    changes = [o for o in group.overrides if o.startswith(telling) and not o.startswith(silent)]
    return ", ".join([config.dataset.name, config.model.name, f"seed {config.seed}", *changes])
