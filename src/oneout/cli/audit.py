"""`oneout audit`: a user's file or folder of images, and their model."""

import sys
from collections.abc import Sequence
from pathlib import Path

from oneout.cli.arguments import Flags, arguments_of, spec_of
from oneout.cli.configs import parsed
from oneout.cli.next_steps import command_line, search_command
from oneout.cli.terminal import conclude, print_audit
from oneout.errors import GateError, InputError, TrackingError, UndecidedError
from oneout.measures.limits import Verdict
from oneout.reports.gate import holds_back, outcome, reason, verdict
from oneout.runner.data import load_data
from oneout.runner.job import Output
from oneout.runner.run import run
from oneout.runner.runner import Runner
from oneout.storage.folder import check_free


def run_audit(
    file: Path, overrides: Sequence[str], flags: Flags, out: Path | None, log_model: bool
) -> None:
    spec, options = spec_of(file, flags, parsed(overrides))
    if log_model and not options.keep_models:
        raise InputError("--log-model needs the models, so keep_models must be true.")
    if out is not None:
        check_free(out)
    commands = {
        "audit": command_line("audit", arguments_of(spec, has_scope=True), overrides),
        "search": search_command(arguments_of(spec, has_scope=False), overrides),
    }
    if not spec.perturbation.takes_one_person:
        del commands["search"]
    output = Output(out, options.output_folder, commands=commands, logs_model=log_model)
    with Runner(options, Path.cwd(), tracks=True) as runner:
        summary = run(spec, load_data(spec), runner, output).summary
    print()
    folder = output.folder_for(summary["settings"], summary["data_hash"])
    print_audit(summary, folder, next(iter(runner.logged_models.values()), None))
    try:
        conclude(runner)
    except TrackingError as error:
        # A build must learn that its gate did not pass, whatever else went wrong.
        if not holds_back(summary):
            raise
        print(f"{error.heading}: {error}", file=sys.stderr)
    if holds_back(summary):
        raise (GateError if outcome(summary) == Verdict.FAILED else UndecidedError)(reason(summary))
    if spec.limits:
        print(verdict(summary))
