"""The keys of a search for fairness."""

from typing import Annotated, Literal

from oneout.config import Keys, configured
from oneout.errors import InputError
from oneout.options import NOT_EMPTY, NOT_NEGATIVE, Count, Fraction, Options, Positive, Share
from oneout.spec.audit import RemovalCount
from oneout.spec.data import Rows
from oneout.spec.keys import Specified, specified
from oneout.training.recipe import Activation

SET_BY_SEARCH = (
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
"""What the grid, the list of λ or the search's own split takes the place of."""


class Grid(Options):
    hidden: Annotated[list[list[Count]], NOT_EMPTY]
    batch_size: Annotated[list[Count], NOT_EMPTY]
    activation: Annotated[list[Activation], NOT_EMPTY]
    learning_rate: Annotated[list[Positive], NOT_EMPTY]
    dropout: Annotated[list[Share], NOT_EMPTY]
    weight_decay: Annotated[list[Annotated[float, NOT_NEGATIVE]], NOT_EMPTY]


class FairnessOptions(Options):
    """conf/search.yaml explains each."""

    goal: Literal["fairness", "stability"]
    strategy: Literal["full", "stagewise"]
    measure: str
    dev_share: Fraction
    test_share: Fraction
    removals: RemovalCount
    grid: Grid


def fairness_spec(keys: Keys, rows: Keys | None) -> tuple[FairnessOptions, Specified]:
    """Return the search's options, and what its candidates share. `rows` names a user's data."""
    for key in keys:
        if f"{key}=".startswith(SET_BY_SEARCH):
            raise InputError(
                f"A search sets {key} itself. It takes lists under grid and fairness.weights, and "
                "dev_share and test_share."
            )
    values = configured("search", keys)
    options = FairnessOptions.checked(
        {key: values.pop(key) for key in FairnessOptions.model_fields}
    )
    if options.dev_share + options.test_share >= 1:
        raise InputError("dev_share and test_share leave no rows to train on.")
    if (rows is None) == (not values["dataset"]["downloads"]):
        raise InputError("A search needs either a FILE or dataset=adult, bank, compas or health.")
    if rows is not None:
        if values["dataset"]["groups_are_features"]:
            raise InputError(
                "For a FILE, name each feature with --feature, the --group columns too."
            )
        values["dataset"] = {k: v for k, v in values["dataset"].items() if k in Rows.model_fields}
    shares = options.model_dump(include={"dev_share", "test_share"})
    dataset = {**(rows or {"kind": "data set"}), **shares}
    spec, _ = found = specified(values, dataset, {"removals": options.removals})
    if spec.remedy.settings():
        raise InputError(f"In a search for fairness, remedy must be none, got {spec.remedy.name}.")
    if spec.fairness.name == "none":
        raise InputError("In a search, fairness must be differential or adversarial, got none.")
    if not spec.fairness.weights:
        raise InputError("fairness.weights is empty, so there is nothing to search.")
    return options, found
