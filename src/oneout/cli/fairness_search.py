"""`oneout search goal=fairness`: a built-in data set or a user's file."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from oneout.cli.configs import compose_as
from oneout.cli.overrides import key_of
from oneout.cli.recipes import network_of, recipe_settings, refuse_idle, resources_of
from oneout.cli.running import conclude, running
from oneout.cli.search_schema import SearchConfig
from oneout.cli.sources import feature_settings, source_of
from oneout.data.fairness_tables import read_fairness_table
from oneout.data.tables.loading import Table, TableSource, read_table
from oneout.data.tables.spelling import spelling_key
from oneout.data.tables.splitting import split_for_search
from oneout.errors import InputError
from oneout.grouping import required_grouping
from oneout.learners.network import NetworkLearner
from oneout.methods.network import Network
from oneout.reports import fairness_wording
from oneout.runner.data import OwnData, own_table
from oneout.runner.planning import first_removals
from oneout.searches.fairness.audits import Audits
from oneout.searches.fairness.candidates import Space, grid_of
from oneout.searches.fairness.run import FairnessSearch, FairnessSearcher
from oneout.searches.fairness.selection import Evaluator
from oneout.storage.folder import REPORT
from oneout.storage.index import folder_name

# What the grid, the list of λ or the search's own split takes the place of.
REPLACED = (
    "model",
    "trainer.batch_size",
    "trainer.learning_rate",
    "trainer.weight_decay",
    "trainer.optimiser",
    "trainer.schedule",
    "trainer.averaging",
    "fairness.weight=",
    "dataset.recipe",
    "dataset.train_rows",
    "dataset.test_rows",
    "dataset.split_file",
    "dataset.loader",
)


def run_fairness_search(
    source: TableSource | None, overrides: Sequence[str], out: Path | None
) -> None:
    config = compose_as(SearchConfig, "search", overrides)
    search, own = plan_search(config, _table(source, config, overrides), out)
    refuse_idle(map(key_of, overrides), search.settings)
    with running(resources_of(config, [search.space.learner.device]), Network.preload) as runner:
        small = fairness_wording.small_groups(search.evaluator.described)
        dev = (
            f"Of those held out, {search.evaluator.dev_rows:,} are dev rows and the rest test rows."
        )
        runner.trainer.progress.say("\n".join(filter(None, [*own.lines, dev, small])))
        selection = FairnessSearcher(search, runner).run()
    print("", *fairness_wording.findings(selection), f"Report: {search.folder / REPORT}", sep="\n")
    conclude(runner)


def _table(source: TableSource | None, config: SearchConfig, overrides: Sequence[str]) -> Table:
    if replaced := [each for each in overrides if each.startswith(REPLACED)]:
        raise InputError(
            f"A search sets {key_of(replaced[0])} itself. It takes lists under grid and "
            "fairness.weights, and dev_share and test_share."
        )
    if (source is None) == (not config.dataset.downloads):
        raise InputError("A search needs either a FILE or dataset=adult, bank, compas or health.")
    if source is not None and config.dataset.groups_are_features:
        raise InputError("For a FILE, name each feature with --feature, the --group columns too.")
    if source is not None and not source.roles.groups:
        raise InputError("A search needs --group, a column with the groups to treat alike.")
    return read_fairness_table(source_of(config.dataset)) if source is None else read_table(source)


def plan_search(
    config: SearchConfig, table: Table, out: Path | None
) -> tuple[FairnessSearch, OwnData]:
    shares = {"dev_share": config.dev_share, "test_share": config.test_share}
    raw, dev_rows = split_for_search(table.data, **shares, seed=config.dataset.split_seed)
    network = network_of("network", config, raw, Path.cwd()).for_data(raw)
    # The candidates differ in their batches, and all train for as many epochs.
    network = replace(network, steps=None)
    own, (data, _) = own_table(table, raw), network.fed(raw)
    loo_indices = first_removals(config.removals, raw)
    own.check(config.dataset.natural_repeats, len(loo_indices) == raw.possible_removals)
    kind, _, split = config.measure.partition(".")
    named = {spelling_key(column): f"{kind}.{column}" for column in data.groups}
    config = replace(config, measure=named.get(spelling_key(split), config.measure))
    evaluator = Evaluator(
        data, dev_rows, required_grouping(data.people, "A search"), config.measure
    )
    robustness, fairness = network.robustness, network.fairness
    shared = {key: value for key, value in own.settings.items() if value is not None} | {
        "favourable": data.classes[evaluator.groups.favourable],
        "seed": config.seed,
        "dataset.split_seed": config.dataset.split_seed,
        **feature_settings(config.dataset),
        **shares,
        **robustness.settings,
    }

    def settings_of(each: NetworkLearner) -> dict[str, Any]:
        penalty = each.penalty and replace(fairness, weight=each.penalty.weight).settings
        return shared | recipe_settings(each.recipe, data) | (penalty or {})

    weights = list(dict.fromkeys(config.fairness.weights))
    settings = _search_settings(config, data.name, shared, network, weights)
    audited = raw.only(np.concatenate([evaluator.parts["train"], evaluator.parts["test"]]))
    audited = replace(audited, dev_sizes=evaluator.dev_sizes)
    name = folder_name({**settings, "model": f"search-{config.strategy}"}, data.fingerprint)
    search = FairnessSearch(
        space=Space(data, network.checked(raw).learner(raw), robustness, config.seed),
        evaluator=evaluator,
        grid=grid_of(asdict(config.grid)),
        weights=weights,
        is_full=config.strategy == "full",
        audits=Audits(audited, own, network, loo_indices, settings_of),
        settings=settings,
        label=f"{data.name}, {config.strategy} search, {fairness.name}, seed {config.seed}",
        folder=out or Path(config.output_dir).expanduser() / name,
    )
    return search, own


def _search_settings(
    config: SearchConfig, name: str, shared: dict[str, Any], network: Network, weights: list[float]
) -> dict[str, Any]:
    """`shared` has the keys that also describe its two audits."""
    own = ("goal", "strategy", "measure", "removals", "batches")
    return {
        "dataset": name,
        **{key: getattr(config, key) for key in own},
        **shared,
        **{k: v for k, v in network.fairness.settings.items() if k != "fairness.weight"},
        "fairness.weights": weights,
        "trainer.max_epochs": network.recipe.epochs,
        "trainer.adam_epsilon": network.recipe.adam_epsilon,
        **{f"grid.{key}": values for key, values in asdict(config.grid).items()},
    }
