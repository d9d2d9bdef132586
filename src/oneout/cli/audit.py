"""`oneout audit`: a user's file or folder of images, and their model."""

from dataclasses import asdict, replace
from pathlib import Path

from oneout.cli.audit_command import AuditCommand
from oneout.cli.audit_config import options_of
from oneout.cli.next_steps import command_line, search_command
from oneout.cli.progress import progress_bar
from oneout.cli.recipes import resources_of
from oneout.cli.schema import AuditConfig
from oneout.cli.terminal import print_sweep
from oneout.engine.pool import Workers
from oneout.errors import GateError, InputError
from oneout.reports.gate import has_failed, reason, verdict
from oneout.studies.audit.gate import Gate
from oneout.studies.methods.network import Network
from oneout.studies.methods.rules import Model
from oneout.studies.own.filing import Destination, filing_of
from oneout.studies.own.model import first_removals, prepare
from oneout.studies.serving.saving import score_command
from oneout.studies.stored.folder import check_free
from oneout.studies.sweep.run import run_sweep


def run_audit(
    command: AuditCommand, removals: str, max_luf: float | None, out: Path | None, log_model: bool
) -> None:
    config = command.config()
    if log_model and not config.keep_models:
        raise InputError("--log-model needs the models, so keep_models must be true.")
    if out is not None:
        check_free(out)
    own = command.load(config)
    model, loo_indices = command.choice(config, own.data), first_removals(removals, own.data)
    settings = command.settings(config, own, model)
    gate = None if max_luf is None else Gate(max_luf, len(loo_indices), own.data.possible_removals)
    options = options_of(config, loo_indices, command.threshold, config.keep_models)
    output_dir = Path(config.output_dir).expanduser()
    destination = Destination(out, output_dir, config.keep_models, log_model, asdict(command))
    resources = resources_of(config, isinstance(model, Network))
    with progress_bar() as bar, Workers(resources, bar.advance, model.preload) as workers:
        bar.say("\n".join(own.lines))
        prepared = prepare(own.data, model, options, settings, workers, bar)
        gated = replace(prepared, request=replace(prepared.request, gate=gate))
        filing = filing_of(own, gated, destination, _commands(command, removals, model, config))
        swept = run_sweep([filing], workers, Path.cwd(), bar, announces=True)
    print()
    print_sweep([filing], swept)
    if has_failed(summary := swept.summaries[0]):
        raise GateError(reason(summary))
    if gate is not None:
        print(verdict(summary))


def _commands(
    command: AuditCommand, removals: str, model: Model, config: AuditConfig
) -> dict[str, str]:
    arguments = command.arguments()
    commands = {
        "audit": command_line("audit", [*arguments, "--removals", removals], command.overrides),
        "search": search_command(arguments, command.overrides),
    }
    return commands | ({"score": score_command(model)} if config.keep_models else {})
