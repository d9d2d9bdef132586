"""From the typed configs of a sweep to the audits that it makes."""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path

from oneout.cli.jobs import JobGroup
from oneout.cli.next_steps import search_command
from oneout.cli.overrides import key_of
from oneout.cli.recipes import network_of, refuse_idle, resources_of
from oneout.cli.sources import source_of, sweep_settings
from oneout.data.catalogue import load_source
from oneout.data.dataset import Dataset
from oneout.engine.plan import Plan, plan_audit, plan_one_model
from oneout.engine.pool import Resources
from oneout.engine.rule import Rule
from oneout.engine.setting import Keeping
from oneout.errors import InputError
from oneout.files import CONF
from oneout.findings.request import MAIN, Arm, Request
from oneout.members import Control
from oneout.methods.network import Network
from oneout.methods.robustness import BUILT_IN
from oneout.methods.rules import rule_of
from oneout.runner.filing import Filing
from oneout.storage.index import folder_name


def shared_resources(groups: Sequence[JobGroup], filings: Sequence[Filing]) -> Resources:
    devices = [filing.request.main.rule.setting.learner.device for filing in filings]
    choices = {(resources_of(g.config, devices), g.config.trainer.accelerator) for g in groups}
    if len(choices) > 1:
        raise InputError(
            "workers, stack_size, cluster and trainer.accelerator each take one value in a sweep."
        )
    return choices.pop()[0]


def filings_of(groups: Sequence[JobGroup]) -> list[Filing]:
    """Load the data and plan each audit. A group with no removals is one model, trained alone."""
    load, filings = cache(load_source), {}
    rules: dict[str, tuple[Network, Rule]] = {}
    has_attack = any(group.config.robustness.name in BUILT_IN for group in groups)
    # Where a sweep asks for one audit both with and without controls, the later one stands.
    for group in sorted(groups, key=lambda group: group.config.controls):
        config = group.config
        data, split = load(source_of(config.dataset))
        plan, network = _plan(group, data), network_of(config.model.name, config, data, Path.cwd())
        if (key := repr((data.fingerprint, network))) not in rules:
            network = network.for_data(data).checked(data)
            # A ResNet's weights would take 100 MB for each member.
            keeping: Keeping = "no models" if network.recipe.pretrained else "all models"
            rules[key] = network, rule_of(network, data, keeping)
        network, rule = rules[key]
        settings = sweep_settings(config, split, data, network)
        if not group.loo_indices:
            settings["loo_index"] = config.loo_index
        robustness = network.robustness
        if has_attack and not rule.vote:
            # The plain model faces the same attack as the robust ones beside it.
            robustness = robustness.with_radius(network.fed(data)[0])
        attacked = None if rule.vote else robustness.attacked(rule.setting)
        about = network.about(data) | {"commands": _next_commands(group, data)}
        request = Request(data, {MAIN: Arm(rule, plan)}, settings, about, attacked)
        folder = Path(config.output_dir).expanduser() / folder_name(settings, data.fingerprint)
        filings[folder] = Filing(request, _label(group, settings), folder)
    given = [key_of(override) for group in groups for override in group.overrides]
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


def _label(group: JobGroup, settings: Collection[str]) -> str:
    """Name an audit by its data, model, method and seed, and whatever else the user set."""
    config = group.config
    # The words below say those without a dot. A recipe's keys reach the settings under others.
    keys = [key for key in settings if "." in key or key == "batches"]
    recipes = ("dataset.recipe.", "dataset.robust.")
    given = (each.replace("\\", "") for each in group.overrides)
    changes = [each for each in given if key_of(each) in keys or each.startswith(recipes)]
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
