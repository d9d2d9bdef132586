"""`oneout audit`: a user's file or folder of images, and their model."""

import sys
from dataclasses import asdict
from pathlib import Path

from oneout.cli.audit_command import AuditCommand
from oneout.cli.audit_config import Scope, options_of
from oneout.cli.next_steps import command_line, search_command
from oneout.cli.recipes import resources_of
from oneout.cli.running import conclude, running
from oneout.cli.schema import AuditConfig
from oneout.cli.terminal import print_sweep
from oneout.errors import GateError, InputError, TrackingError, UndecidedError
from oneout.measures.limits import Verdict
from oneout.methods.rules import Model
from oneout.reports.gate import holds_back, outcome, reason, verdict
from oneout.runner.own_filing import Destination, filing_of
from oneout.runner.planning import prepare
from oneout.runner.run import run_sweep
from oneout.serving.saving import score_command
from oneout.storage.folder import check_free


def run_audit(command: AuditCommand, scope: Scope, out: Path | None, log_model: bool) -> None:
    config = command.config()
    if log_model and not config.keep_models:
        raise InputError("--log-model needs the models, so keep_models must be true.")
    if out is not None:
        check_free(out)
    own = command.load(config)
    model, giveaways = (
        command.choice(config, own.data),
        own.about.get("columns", {}).get("giveaways", ()),
    )
    settings = command.settings(config, own, model)
    options = options_of(config, scope, own.data, command.threshold, config.keep_models, giveaways)
    own.check(config.dataset.natural_repeats, options.claims_proof(model, own.data))
    output_dir = Path(config.output_dir).expanduser()
    destination = Destination(out, output_dir, config.keep_models, log_model, asdict(command))
    with running(resources_of(config, [model.device]), model.preload) as runner:
        runner.trainer.progress.say("\n".join(own.lines))
        request = prepare(own.data, model, options, settings, runner.trainer)
        filing = filing_of(own, request, destination, _commands(command, scope, model, config))
        swept = run_sweep([filing], runner, announces=True)
    print()
    print_sweep([filing], swept)
    summary = swept.summaries[0]
    try:
        conclude(runner)
    except TrackingError as error:
        # A build must learn that its gate did not pass, whatever else went wrong.
        if not holds_back(summary):
            raise
        print(f"{error.heading}: {error}", file=sys.stderr)
    if holds_back(summary):
        raise (GateError if outcome(summary) == Verdict.FAILED else UndecidedError)(reason(summary))
    if scope.is_gated:
        print(verdict(summary))


def _commands(
    command: AuditCommand, scope: Scope, model: Model, config: AuditConfig
) -> dict[str, str]:
    arguments = command.arguments()
    given = {key.replace("_", "-"): v for key, v in asdict(scope).items() if v is not None}
    flags = [word for name, value in given.items() for word in (f"--{name}", str(value))]
    commands = {
        "audit": command_line("audit", [*arguments, *flags], command.overrides),
        "search": search_command(arguments, command.overrides),
    }
    return commands | ({"score": score_command(model)} if config.keep_models else {})
