"""The arguments and flags that several commands take."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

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
Missing = Annotated[
    list[str] | None, typer.Option(metavar="WORD", help="Read this word or code as a gap.")
]
NoHeader = Annotated[
    bool | None, typer.Option("--no-header", help="The columns are 'column 1', 'column 2', ...")
]


def _column(meaning: str, *flag: str) -> Any:
    return typer.Option(*flag, metavar="COLUMN", help=meaning)


Target = Annotated[str | None, _column("The column with the outcome to predict.")]
Favourable = Annotated[str | None, typer.Option(help="The outcome that people want.")]
Id = Annotated[str | None, _column("Names each row's person.", "--id")]
Weight = Annotated[str | None, _column("Has each row's weight in training.")]
Time = Annotated[str | None, _column("Hold out the latest rows, and not a random share.")]
Group = Annotated[list[str] | None, _column("A protected attribute, whose groups are compared.")]
Drop = Annotated[list[str] | None, _column("Is not a feature.")]
Keep = Annotated[list[str] | None, _column("Is a feature, known at the time of the decision.")]
Feature = Annotated[list[str] | None, _column("Use only the columns so named.")]
Category = Annotated[list[str] | None, _column("Holds categories, however they look.")]
Test = Annotated[Path | None, typer.Option(help="Test rows, in place of a split.")]
Model = Annotated[
    str | None,
    typer.Option(
        help="network, logistic, ridge, scorecard, forest, boosting, module:factory or a file."
    ),
]
Fit = Annotated[str | None, typer.Option(help="module:function that trains your model on (X, y).")]
Deployed = Annotated[
    str | None, typer.Option(help="The saved model in use, to hold the baseline against.")
]
Network = Annotated[str | None, typer.Option(help="module:factory of a torch module.")]
Threshold = Annotated[
    float | None, typer.Option(help="The probability that the favourable outcome needs.")
]
LogModel = Annotated[bool, typer.Option("--log-model", help="Log the models too.")]
Top = Annotated[
    float | None,
    typer.Option(metavar="N|SHARE", help="A quota: the best get the favourable outcome."),
]
Bands = Annotated[
    str | None, typer.Option(metavar="A,B,…", help="Cut-offs that band the favourable score.")
]
Amount = Annotated[bool | None, typer.Option("--amount", help="The target is a quantity.")]
Within = Annotated[
    str | None,
    typer.Option(metavar="X|X%", help="An amount flips if it moves by more than this."),
]
