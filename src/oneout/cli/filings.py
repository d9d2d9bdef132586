"""From the typed configs of a sweep to the audits that it makes."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, cast

from oneout.cli.configs import CONF
from oneout.cli.jobs import JobGroup
from oneout.cli.next_steps import search_command
from oneout.cli.recipes import network_of, network_settings, refuse_idle, resources_of
from oneout.cli.schema import Config, SourceConfig
from oneout.data.dataset import Dataset, Scaling
from oneout.data.downloads import Download
from oneout.data.source import PairMode, Source
from oneout.data.sources import load_source
from oneout.data.splits import Split
from oneout.engine.plan import Plan, plan_audit, plan_one_model
from oneout.engine.pool import Resources
from oneout.engine.setting import Keeping
from oneout.errors import InputError
from oneout.learners.user_code import Factory
from oneout.members import Control
from oneout.studies.audit.request import MAIN, Arm, Request
from oneout.studies.audit.rule import Rule
from oneout.studies.methods.network import Network
from oneout.studies.methods.robustness import OWN_KEYS
from oneout.studies.methods.rules import rule_of
from oneout.studies.stored.index import folder_name
from oneout.studies.sweep.filing import Filing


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
    )


def shared_resources(groups: Sequence[JobGroup]) -> Resources:
    choices = {resources_of(group.config) for group in groups}
    if len(choices) > 1:
        raise InputError(
            "workers, stack_size, cluster and trainer.accelerator each take one value in a sweep."
        )
    return choices.pop()


def filings_of(groups: Sequence[JobGroup]) -> list[Filing]:
    """Load the data and plan each audit. A group with no removals is one model, trained alone."""
    load, filings = cache(load_source), {}
    rules: dict[str, tuple[Network, Rule]] = {}
    has_attack = any(group.config.robustness.name in OWN_KEYS for group in groups)
    # Where a sweep asks for one audit both with and without controls, the later one stands.
    for group in sorted(groups, key=lambda group: group.config.controls):
        config = group.config
        data, split = load(source_of(config.dataset))
        plan, network = _plan(group, data), network_of(config.model.name, config, data, Path.cwd())
        if (key := repr((data.fingerprint, network))) not in rules:
            network.remedy.check(data)
            network = network.for_data(data).checked(data)
            # A ResNet's weights would take 100 MB for each member.
            keeping: Keeping = "no models" if network.recipe.pretrained else "all models"
            rules[key] = network, rule_of(network, data, keeping)
        (network, rule), robustness = rules[key], rules[key][0].robustness
        settings = sweep_settings(config, split, data, network)
        if not group.loo_indices:
            settings["loo_index"] = config.loo_index
        if has_attack and not rule.vote:
            # The plain model faces the same attack as the robust ones beside it.
            robustness = robustness.with_radius(rule.setting.data)
        attacked = None if rule.vote else robustness.attacked(rule.setting)
        about = network.about(data) | {"commands": _next_commands(group, data)}
        request = Request(data, {MAIN: Arm(rule, plan)}, settings, about, attacked)
        folder = Path(config.output_dir).expanduser() / folder_name(settings, data.fingerprint)
        filings[folder] = Filing(request, _label(group), folder)
    given = [override.partition("=")[0] for group in groups for override in group.overrides]
    refuse_idle(given, {key for filing in filings.values() for key in filing.request.settings})
    return list(filings.values())


def _plan(group: JobGroup, data: Dataset) -> Plan:
    config = group.config
    if group.loo_indices:
        return plan_audit(data, config.seed, group.loo_indices, Control if config.controls else ())
    if config.controls:
        raise InputError(
            "controls=true trains as many controls as removals, and there are none. "
            "Add -m loo_index=0:100."
        )
    return plan_one_model(data, config.seed, config.loo_index)


def _next_commands(group: JobGroup, data: Dataset) -> dict[str, str]:
    """A search knows only the built-in configs, and would take days on images."""
    given = [each.partition("=") for each in group.overrides]
    files = [CONF / key / f"{value}.yaml" for key, _, value in given if (CONF / key).is_dir()]
    if data.image_shape is not None or not all(map(Path.exists, files)):
        return {}
    keys = [f"dataset={group.config.dataset.name}", *group.overrides]
    keys += [f"seed={group.config.seed}"] if group.config.seed else []
    return {"search": search_command([], list(dict.fromkeys(keys)))}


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
    }
    given = {key: value for key, value in settings.items() if value is not None}
    return given | network_settings(network, data) | network.robustness.settings


def _label(group: JobGroup) -> str:
    """Name an audit by its data, model, method and seed, and whatever else the user set."""
    config = group.config
    telling = ("batches=", "robustness.", "fairness.", "remedy.", "dataset.", "model.", "trainer.")
    silent = ("dataset.split_file=", "dataset.downloads", "dataset.study.", "trainer.accelerator=")
    changes = [o for o in group.overrides if o.startswith(telling) and not o.startswith(silent)]
    words = [
        config.dataset.name,
        config.dataset.pairs,
        config.model.name,
        config.robustness.name,
        config.fairness.name,
        config.remedy.name,
        config.scale,
    ]
    told = [word for word in words if word and word not in ("redrawn", "none", "paper")]
    return ", ".join([*told, f"seed {config.seed}", *changes])
