"""The `oneout` command. Each sub-command imports what it needs, so that --help is quick."""

import gc
import io
import logging
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import Annotated, NoReturn

import typer

from oneout.cli import flags
from oneout.errors import OneoutError

NEW_OBJECTS = 50_000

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
def audit(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(help="A table, such as a CSV or Excel file, or a folder of images.")
    ],
    overrides: flags.Overrides = None,
    target: flags.Target = None,
    favourable: flags.Favourable = None,
    id_column: flags.Id = None,
    weight: flags.Weight = None,
    time: flags.Time = None,
    group: flags.Group = None,
    drop: flags.Drop = None,
    keep: flags.Keep = None,
    feature: flags.Feature = None,
    category: flags.Category = None,
    test: flags.Test = None,
    model: flags.Model = None,
    fit: flags.Fit = None,
    deployed: flags.Deployed = None,
    network: flags.Network = None,
    removals: Annotated[
        str | None,
        typer.Option(metavar="N|all", help="People to leave out: 100, or all of a linear model."),
    ] = None,
    remove_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Leave out each value's rows together.")
    ] = None,
    remove: Annotated[Path | None, typer.Option(help="Leave out these ids together.")] = None,
    add: Annotated[Path | None, typer.Option(help="Add these rows to the training data.")] = None,
    bootstrap: Annotated[
        int | None, typer.Option(metavar="N", help="Resample the training people N times.")
    ] = None,
    threshold: flags.Threshold = None,
    top: flags.Top = None,
    bands: flags.Bands = None,
    amount: flags.Amount = None,
    within: flags.Within = None,
    max_luf: Annotated[
        float | None,
        typer.Option(help="Pass only on proof that no more of the test rows can flip: 0.05."),
    ] = None,
    max_flip_rate: Annotated[
        float | None,
        typer.Option(help="Pass only if one removal flips no more of them on average: 0.01."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The audit's folder.")] = None,
    log_model: flags.LogModel = False,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    decimal: flags.Decimal = None,
    dates: flags.Dates = None,
    missing: flags.Missing = None,
    no_header: flags.NoHeader = None,
) -> None:
    """Audit your own table or images, and your own model.

    A gate ends with status 0 if it is passed, 3 if it is failed and 4 if it is undecided.

    Keys: seed, controls, reference, keep_models, max_refits, shortcut, frozen_unseen, workers,
    stack_size, cluster, output_dir, dataset.split_seed, dataset.test_share, dataset.image_size,
    dataset.natural_repeats, and remedy with remedy.penalty, remedy.n_parts, remedy.voting,
    remedy.n_bags, remedy.share, remedy.n_models, remedy.alpha or remedy.epsilon.
    For a network also batches, robustness, fairness, model.hidden,
    trainer.max_epochs, trainer.batch_size and trainer.learning_rate.
    """
    from oneout.cli.audit import run_audit

    run_audit(file, overrides or [], context.params, out, log_model)


@app.command()
def search(
    context: typer.Context,
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[FILE] [KEY=VALUE]...")] = None,
    target: flags.Target = None,
    favourable: flags.Favourable = None,
    id_column: flags.Id = None,
    weight: flags.Weight = None,
    time: flags.Time = None,
    group: flags.Group = None,
    drop: flags.Drop = None,
    keep: flags.Keep = None,
    feature: flags.Feature = None,
    category: flags.Category = None,
    test: flags.Test = None,
    model: flags.Model = None,
    fit: flags.Fit = None,
    deployed: flags.Deployed = None,
    network: flags.Network = None,
    threshold: flags.Threshold = None,
    top: flags.Top = None,
    bands: flags.Bands = None,
    amount: flags.Amount = None,
    within: flags.Within = None,
    out: Annotated[Path | None, typer.Option(help="The search's folder.")] = None,
    log_model: flags.LogModel = False,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    decimal: flags.Decimal = None,
    dates: flags.Dates = None,
    missing: flags.Missing = None,
    no_header: flags.NoHeader = None,
) -> None:
    """Look for a fairer or a more stable model that is as good, in a FILE or a dataset.

    Keys for goal=fairness (the default): dataset, fairness (differential or adversarial), strategy
    (full or stagewise), measure, fairness.weights, grid.hidden, grid.batch_size, grid.activation,
    grid.learning_rate, grid.dropout, grid.weight_decay, trainer.max_epochs, removals, dev_share,
    test_share, seed, dataset.split_seed, robustness, workers, cluster and output_dir.

    Keys for goal=stability: those of the audit or sweep to improve, and remedies, grid.variants,
    grid.weight_decay, grid.penalty, grid.n_parts, grid.voting, grid.n_bags, grid.share,
    grid.n_models, grid.epsilon, tolerance.accuracy, tolerance.balanced_accuracy,
    tolerance.favourable_rate, tolerance.auc, tolerance.brier, tolerance.rmse, folds, dev_removals
    and removals. Only this goal takes --model, --network, a decision rule and --log-model.
    """
    from oneout.cli.search import run_search

    run_search(list(arguments or []), context.params, out, log_model)


@app.command()
def explain(
    folder: flags.AuditFolder,
    person: flags.Person,
    people: Annotated[
        Path | None, typer.Option(metavar="FILE", help="New people, of whom ID is one.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a statement for the person.")
    ] = None,
    row: Annotated[int | None, typer.Option(help="Only this one of their rows, from 1.")] = None,
    trust_model: flags.TrustModel = False,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    decimal: flags.Decimal = None,
    dates: flags.Dates = None,
    missing: flags.Missing = None,
    no_header: flags.NoHeader = None,
) -> None:
    """Show one person's scores, the removals that flip them, and how many it would take."""
    from oneout.cli.explain import print_explanation
    from oneout.data.tables.form import Form

    form = Form(sheet, encoding, decimal, dates, tuple(missing or ()), bool(no_header))
    print_explanation(folder, person, trust_model, row, people, form, out)


@app.command()
def replay(
    folder: flags.AuditFolder,
    person: flags.Person,
    without: Annotated[int, typer.Option(metavar="LOO_INDEX", help="The removal to repeat.")],
    trust_model: flags.TrustModel = False,
) -> None:
    """Train the baseline and one removal afresh, and show one person's two decisions."""
    from oneout.cli.replay import run_replay

    run_replay(folder, person, without, trust_model)


@app.command()
def score(
    folder: flags.AuditFolder,
    file: Annotated[Path, typer.Argument(help="A table of new people, or a folder of new images.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    trust_model: flags.TrustModel = False,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    decimal: flags.Decimal = None,
    dates: flags.Dates = None,
    missing: flags.Missing = None,
    no_header: flags.NoHeader = None,
) -> None:
    """Decide about new people, and say whose decision flips, and whose provably does not."""
    from oneout.data.tables.form import Form
    from oneout.serving.files import score_file

    form = Form(sheet, encoding, decimal, dates, tuple(missing or ()), bool(no_header))
    print(score_file(folder, file, out, trust_model, form))


@app.command()
def compare(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR DIR...", help="Audits on the same test people.")
    ],
    out: Annotated[Path, typer.Option(help="The comparison's folder.")],
) -> None:
    """Set your models side by side: how good, how steady, and who gets another decision."""
    from oneout.cli.compare import print_comparison

    print_comparison(folders, out)


@app.command()
def split(
    out: Annotated[Path, typer.Option(help="The JSON file to write.")],
    overrides: flags.Overrides = None,
) -> None:
    """Write a data set's split, for dataset.split_file to read."""
    from oneout.cli.configs import compose
    from oneout.data.catalogue import load_source
    from oneout.data.splits import write_split
    from oneout.spec.data import DataSet

    dataset = compose(overrides or []).spec.dataset
    assert isinstance(dataset, DataSet)
    _, drawn = load_source(dataset.source())
    write_split(drawn, out)
    print(f"Split: {out} ({len(drawn.train):,} training rows, {len(drawn.test):,} test rows)")


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(help="A search's or an audit's folder, or many.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
) -> None:
    """Write a stored audit's report, metrics and plot data, or the paper's tables of several."""
    from oneout.export import export_report

    print(f"Report: {export_report(folder, out)}")


@app.command()
def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="A port on 127.0.0.1.")] = 5000,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Show this folder's runs in MLflow."""
    from oneout.cli.ui import show_runs

    show_runs(Path.cwd(), port, browser)


@app.command()
def clean(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it holds.")] = False,
) -> None:
    """Free this folder's cache of trained members. Audits and MLflow's runs stay."""
    from oneout.engine.cache import DiskCache

    cache = DiskCache.of(Path.cwd())
    members, size = cache.contents()
    print(f"The cache in {cache.root} holds {members:,} members, in {size / 1e6:,.1f} MB.")
    if size and not dry_run:
        cache.clear()
        print("It is empty now. A command that needs them trains them again.")


class Interrupted(BaseException):
    """SIGINT or SIGTERM. It is no Exception, so that no library takes it for a failure to retry."""

    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and end any failure that a user can mend with one message."""
    # Most objects come from imports and stay, so frequent collections find little.
    gc.set_threshold(NEW_OBJECTS)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks ε, or a letter of someone's name, must not end the run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="oneout")
    except OneoutError as error:
        _stop(f"{error.heading}: {error}", error.exit_status)
    except OSError as error:
        _stop(f"Error: {error}", 1)
    except Interrupted as stop:
        _stop("Stopped. Whatever had finished is kept.", stop.exit_status)


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    # SQLAlchemy, if this lands in one of its queries, would log a traceback as it cleans up.
    logging.disable()
    raise Interrupted(number)


def _stop(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
