"""The `oneout` command. Each sub-command imports what it needs, so that --help is quick."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import Annotated, NoReturn

import typer

from oneout.errors import OneoutError

app = typer.Typer(
    help="Find whose decision hangs on one other person in the training data.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.command(
    add_help_option=False,
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
)
def train(context: typer.Context) -> None:
    """Train one model, or audit it: -m loo_index=0:100."""
    from oneout.cli.train import train

    train(context.args)


@app.command()
def split(
    out: Annotated[Path, typer.Option(help="The JSON file to write.")],
    overrides: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...")] = None,
) -> None:
    """Write a data set's split, for dataset.split_file to read."""
    from oneout.cli.configs import compose
    from oneout.cli.requests import source_of
    from oneout.data.sources import load_source
    from oneout.data.splits import write_split

    _, drawn = load_source(source_of(compose(overrides or []).dataset))
    write_split(drawn, out)
    print(f"Split: {out} ({len(drawn.train):,} training rows, {len(drawn.test):,} test rows)")


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(help="An audit's folder, or one that holds just one.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
) -> None:
    """Write a stored audit's report, metrics and plot data."""
    from oneout.studies.export import export_report

    print(f"Report: {export_report(folder, out)}")


@app.command()
def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="A port on 127.0.0.1.")] = 5000,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Show this folder's runs in MLflow."""
    from oneout.cli.ui import show_runs

    show_runs(Path.cwd(), port, browser)


class Interrupted(BaseException):
    """SIGINT or SIGTERM. It is no Exception, so that no library takes it for a failure to retry."""

    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and end any failure that a user can mend with one message."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    try:
        app(arguments, prog_name="oneout")
    except OneoutError as error:
        _stop(f"Error: {error}", error.exit_status)
    except OSError as error:
        _stop(f"Error: {error}", 1)
    except Interrupted as stop:
        _stop("Stopped. Whatever had finished is kept.", stop.exit_status)


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    raise Interrupted(number)


def _stop(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
