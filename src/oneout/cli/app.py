"""The `oneout` command. Each sub-command imports what it needs, so that --help is quick."""

import io
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import Annotated, Any, Literal, NoReturn

import typer

from oneout.errors import InputError, OneoutError

app = typer.Typer(
    help="Find whose decision hangs on one other person in the training data.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Overrides = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...")]
AuditFolder = Annotated[Path, typer.Argument(help="An audit's folder.")]
Person = Annotated[str, typer.Argument(metavar="ID", help="An id from its people.csv.")]
TrustModel = Annotated[bool, typer.Option("--trust-model", help="Run the code that it names.")]
Sheet = Annotated[str | None, typer.Option(help="The workbook's sheet to read.")]
Encoding = Annotated[str | None, typer.Option(help="For text in neither Unicode nor cp1252.")]
Decimal = Annotated[Literal["point", "comma"] | None, typer.Option(help="How to read 1.234.")]
Dates = Annotated[
    Literal["day-first", "month-first"] | None, typer.Option(help="How to read 01/02/2024.")
]


def _column(meaning: str, *flag: str) -> Any:
    return typer.Option(*flag, metavar="COLUMN", help=meaning)


Target = Annotated[str | None, _column("The column with the outcome to predict.")]
Favourable = Annotated[str | None, typer.Option(help="The outcome that people want.")]
Id = Annotated[str | None, _column("Names each row's person.", "--id")]
Group = Annotated[list[str] | None, _column("A protected attribute, whose groups are compared.")]
Drop = Annotated[list[str] | None, _column("Is not a feature.")]
Feature = Annotated[list[str] | None, _column("Use only the columns so named.")]
Category = Annotated[list[str] | None, _column("Holds categories, however they look.")]
Test = Annotated[Path | None, typer.Option(help="Test rows, in place of a split.")]
Model = Annotated[
    str | None,
    typer.Option(help="network (the default), logistic, forest, boosting or module:factory."),
]
Network = Annotated[str | None, typer.Option(help="module:factory of a torch module.")]
Threshold = Annotated[
    float | None, typer.Option(help="The probability that the favourable outcome needs.")
]
LogModel = Annotated[bool, typer.Option("--log-model", help="Log the models too.")]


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
    file: Annotated[
        Path, typer.Argument(help="A CSV, TSV, Excel or Parquet file, or a folder of images.")
    ],
    overrides: Overrides = None,
    target: Target = None,
    favourable: Favourable = None,
    id_column: Id = None,
    group: Group = None,
    drop: Drop = None,
    feature: Feature = None,
    category: Category = None,
    test: Test = None,
    model: Model = None,
    network: Network = None,
    removals: Annotated[str, typer.Option(metavar="N|all", help="People to leave out.")] = "100",
    threshold: Threshold = None,
    max_luf: Annotated[
        float | None, typer.Option(help="Exit with status 3 if more of the test rows flip: 0.05.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The audit's folder.")] = None,
    log_model: LogModel = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    dates: Dates = None,
) -> None:
    """Audit your own table or images, and your own model.

    Keys: seed, controls, reference, keep_models, workers, stack_size, cluster, output_dir,
    dataset.split_seed, dataset.test_share, dataset.image_size, and remedy with remedy.n_parts,
    remedy.n_models, remedy.alpha or remedy.epsilon. For a network also batches, robustness,
    fairness, model.hidden, trainer.max_epochs, trainer.batch_size and trainer.learning_rate.
    """
    flags = locals().copy()
    from oneout.cli.audit import AuditCommand, run_audit

    run_audit(AuditCommand.of(file, overrides or [], flags), removals, max_luf, out, log_model)


@app.command()
def search(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[FILE] [KEY=VALUE]...")] = None,
    target: Target = None,
    favourable: Favourable = None,
    id_column: Id = None,
    group: Group = None,
    drop: Drop = None,
    feature: Feature = None,
    category: Category = None,
    test: Test = None,
    model: Model = None,
    network: Network = None,
    threshold: Threshold = None,
    out: Annotated[Path | None, typer.Option(help="The search's folder.")] = None,
    log_model: LogModel = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    dates: Dates = None,
) -> None:
    """Look for a fairer or a more stable model that is as good, in a FILE or a dataset.

    Keys for goal=fairness (the default): dataset, fairness (differential or adversarial), strategy
    (full or stagewise), measure, fairness.weights, grid.hidden, grid.batch_size, grid.activation,
    grid.learning_rate, grid.dropout, grid.weight_decay, trainer.max_epochs, removals, dev_share,
    test_share, seed, dataset.split_seed, robustness, workers, cluster and output_dir.

    Keys for goal=stability: those of the audit or sweep to improve, and remedies, grid.variants,
    grid.weight_decay, grid.n_parts, grid.n_models, grid.epsilon, tolerance.accuracy,
    tolerance.balanced_accuracy, tolerance.favourable_rate, folds, dev_removals and removals. Only
    this goal takes --model, --network, --threshold and --log-model.
    """
    flags = {k: v for k, v in locals().items() if k not in ("arguments", "out", "log_model")}
    from oneout.cli.audit import AuditCommand
    from oneout.cli.fairness_search import run_fairness_search
    from oneout.cli.stability_search import run_stability_search

    overrides, command = list(arguments or []), None
    if overrides and ("=" not in overrides[0] or Path(overrides[0]).is_file()):
        command = AuditCommand.of(Path(overrides.pop(0)), [], flags)
    elif any(value not in (None, []) for value in flags.values()):
        raise InputError("The flags describe a FILE, which must come before any KEY=VALUE.")
    if "goal=stability" in overrides:
        run_stability_search(command, overrides, out, log_model)
    elif model or network or threshold is not None or log_model:
        raise InputError(
            "Only goal=stability takes --model, --network, --threshold or --log-model."
        )
    else:
        run_fairness_search(command.table_source() if command else None, overrides, out)


@app.command()
def explain(folder: AuditFolder, person: Person) -> None:
    """Show one person's scores, and the removals that flip them."""
    from oneout.cli.explain import print_explanation

    print_explanation(folder, person)


@app.command()
def replay(
    folder: AuditFolder,
    person: Person,
    without: Annotated[int, typer.Option(metavar="LOO_INDEX", help="The removal to repeat.")],
    trust_model: TrustModel = False,
) -> None:
    """Train the baseline and one removal afresh, and show one person's two decisions."""
    from oneout.cli.replay import run_replay

    run_replay(folder, person, without, trust_model)


@app.command()
def score(
    folder: AuditFolder,
    file: Annotated[Path, typer.Argument(help="A table of new people, or a folder of new images.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write.")],
    trust_model: TrustModel = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    dates: Dates = None,
) -> None:
    """Decide about new people, and mark each as certified, stable, unstable or referred."""
    from oneout.data.tables.form import Form
    from oneout.studies.serving.files import score_file

    print(score_file(folder, file, out, trust_model, Form(sheet, encoding, decimal, dates)))


@app.command()
def split(
    out: Annotated[Path, typer.Option(help="The JSON file to write.")],
    overrides: Overrides = None,
) -> None:
    """Write a data set's split, for dataset.split_file to read."""
    from oneout.cli.configs import compose
    from oneout.cli.sources import source_of
    from oneout.data.sources import load_source
    from oneout.data.splits import write_split

    _, drawn = load_source(source_of(compose(overrides or []).dataset))
    write_split(drawn, out)
    print(f"Split: {out} ({len(drawn.train):,} training rows, {len(drawn.test):,} test rows)")


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(help="A search's or an audit's folder, or many.")],
    out: Annotated[Path, typer.Option(help="The folder to write to.")],
) -> None:
    """Write a stored audit's report, metrics and plot data, or compare several."""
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
    raise Interrupted(number)


def _stop(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
