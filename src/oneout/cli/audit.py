"""`oneout audit`: a user's file and model."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from oneout.cli.audit_config import audit_config, model_settings, named_model
from oneout.cli.outcome import print_outcome
from oneout.cli.progress import progress_bar
from oneout.cli.recipes import recipe_of
from oneout.cli.schema import AuditConfig
from oneout.data.tables.form import Form
from oneout.data.tables.loading import Table, TableSource, load_table
from oneout.data.tables.roles import Roles
from oneout.engine.pool import Resources, Workers
from oneout.errors import InputError
from oneout.learners.user_code import Factory
from oneout.studies.stored.folder import check_free
from oneout.studies.audit.gate import Gate
from oneout.studies.own.model import AuditOptions, ModelChoice, first_removals, prepare
from oneout.studies.sweep.run import run_sweep
from oneout.studies.own.table import Destination, describe_columns, filing_of


@dataclass(frozen=True)
class AuditCommand:
    """The arguments that decide the data and the model, and the `folder` they were given in.

    They are stored with the audit, so a change to these fields is a change of its format.
    """

    folder: str
    file: str
    target: str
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

    def here_if_moved(self) -> "AuditCommand":
        """Look in the working folder for a file that is no longer where it was."""
        return self if self._path(self.file).exists() else replace(self, folder=str(Path.cwd()))

    def table(self, config: AuditConfig) -> Table:
        named = (self.groups, self.features, self.drop, self.categories)
        source = TableSource(
            path=self._path(self.file),
            roles=Roles(self.target, self.id, *map(tuple, named)),
            favourable=self.favourable,
            test=None if self.test is None else self._path(self.test),
            form=Form(**self.form),
            test_share=config.dataset.test_share,
            split_seed=config.dataset.split_seed,
        )
        return load_table(source)

    def choice(self, config: AuditConfig, table: Table) -> ModelChoice:
        recipe = recipe_of(config, table.data.train_rows)
        if self.network is None:
            return named_model(self.model or "network", recipe, Path(self.folder))
        if self.model not in (None, "network"):
            raise InputError("--model and --network each name the model. Give one of them.")
        factory = Factory.named(self.network, Path(self.folder))
        return ModelChoice(str(factory), recipe, factory)

    def settings(self, config: AuditConfig, table: Table, model: ModelChoice) -> dict[str, Any]:
        roles, data = table.roles, table.data
        settings = {
            "target": roles.target,
            "favourable": None if data.favourable is None else data.classes[data.favourable],
            "id": roles.id,
            "groups": list(roles.groups) or None,
            "test": self.test and Path(self.test).name,
            "dataset.test_share": None if self.test else config.dataset.test_share,
            **model_settings(model, config, [each.partition("=")[0] for each in self.overrides]),
        }
        return {key: value for key, value in settings.items() if value is not None}

    def _path(self, name: str) -> Path:
        return Path(name) if Path(self.folder) == Path.cwd() else Path(self.folder, name)


def run_audit(
    command: AuditCommand, removals: str, max_luf: float | None, out: Path | None, log_model: bool
) -> None:
    config = audit_config(command.overrides)
    if log_model and not config.keep_models:
        raise InputError("--log-model needs the models, so keep_models must be true.")
    if out is not None:
        check_free(out)
    table = command.table(config)
    model, loo_indices = command.choice(config, table), first_removals(removals, table.data)
    settings = command.settings(config, table, model)
    gate = (
        None if max_luf is None else Gate(max_luf, len(loo_indices), table.data.possible_removals)
    )
    options = AuditOptions(
        loo_indices,
        config.seed,
        config.controls,
        config.reference,
        command.threshold,
        config.keep_models,
    )
    destination = Destination(out, Path(config.output_dir).expanduser(), log_model, asdict(command))
    resources = Resources(config.workers, config.stack_size)
    with progress_bar() as bar, Workers(resources, bar.advance, model.preload) as workers:
        columns = describe_columns(table, bar)
        prepared = prepare(table.data, model, options, settings, workers, bar)
        filing = filing_of(table, columns, prepared, destination)
        outcome = run_sweep([filing], workers, Path.cwd(), bar)
    print()
    print_outcome([filing], outcome)
    if gate is not None:
        print(gate.check(outcome.summaries[0]))
