"""`oneout search`: either goal, on a user's file or a built-in data set."""

from functools import partial
from pathlib import Path

from oneout.cli.arguments import MODEL, Flags, file_of, spec_of
from oneout.cli.configs import compose, parsed
from oneout.cli.overrides import overrides_of
from oneout.cli.terminal import conclude
from oneout.config import Keys
from oneout.errors import InputError
from oneout.runner.job import Output
from oneout.runner.runner import Runner
from oneout.searches.fairness.run import FairnessSearch
from oneout.searches.stability.run import StabilitySearch
from oneout.spec.keys import Specified, keys_used_by, refuse_idle
from oneout.storage.folder import REPORT

NEED_NO_FILE = ("arguments", "out", "log_model")


def run_search(overrides: list[str], flags: Flags, out: Path | None, log_model: bool) -> None:
    """A first argument that is no KEY=VALUE is the user's file."""
    file = None
    if overrides and ("=" not in overrides[0] or Path(overrides[0]).is_file()):
        file, overrides = Path(overrides[0]), overrides[1:]
    elif any(value not in (None, (), []) for n, value in flags.items() if n not in NEED_NO_FILE):
        raise InputError("The flags describe a FILE, which must come before any KEY=VALUE.")
    keys = parsed(overrides)
    search: StabilitySearch | FairnessSearch
    if keys.get("goal") == "stability":
        search = StabilitySearch(keys, partial(spec_of, file, flags) if file else _of_sweep)
    elif log_model or any(
        flags.get(name) is not None for name in ("model", "bands", "amount", *MODEL)
    ):
        raise InputError(
            "Only goal=stability takes --model, --fit, --deployed, --network, --threshold, "
            "another decision rule or --log-model."
        )
    else:
        search = FairnessSearch(keys, file_of(file, flags) if file else None)
    folder = out or search.run_options.output_folder / search.folder_name
    with Runner(search.run_options, Path.cwd(), tracks=True) as runner:
        found = search.run(runner, folder, Output(commands={}, logs_model=log_model))
    print("", *found.findings, sep="\n")
    if isinstance(search, StabilitySearch) and search.chosen_label in runner.logged_models:
        print(f"MLflow model: {runner.logged_models[search.chosen_label]}")
    print(f"Report: {folder / REPORT}")
    conclude(runner)


def _of_sweep(keys: Keys) -> Specified:
    found = compose(overrides_of(keys))
    refuse_idle(keys, keys_used_by(found.spec))
    return found
