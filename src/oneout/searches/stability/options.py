"""The keys of a search for stability, and the candidates that they name."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, JsonValue, model_validator

from oneout.config import Keys
from oneout.errors import InputError
from oneout.options import NOT_EMPTY, NOT_NEGATIVE, Count, Fraction, Options, Positive, must
from oneout.remedies import REMEDIES
from oneout.searches.stability.selection import Tolerance
from oneout.spec.audit import RemovalCount
from oneout.summary import Settings

NAMES = [name for name in REMEDIES if name != "none"]
SET_BY_SEARCH = (
    "loo_index",
    "controls",
    "reference",
    "keep_models",
    "max_refits",
    "experiment",
    "remedy",
)
"""Keys of an audit or a sweep. A search takes them only with the values in AS_IT_IS."""
AS_IT_IS = {
    "controls": (False, None),
    "reference": (False, None),
    "keep_models": (True,),
    "remedy": ("none",),
}


class RemedyGrid(Options):
    """A further remedy's lists need only be in conf/stability.yaml."""

    model_config = ConfigDict(extra="allow")

    variants: Annotated[list[str], NOT_EMPTY]
    weight_decay: Annotated[list[Annotated[float, NOT_NEGATIVE]], NOT_EMPTY]
    n_parts: Annotated[list[Count], NOT_EMPTY]
    voting: Annotated[list[Literal["hard", "soft"]], NOT_EMPTY]
    n_bags: Annotated[list[Count], NOT_EMPTY]
    share: Annotated[list[Fraction], NOT_EMPTY]
    penalty: Annotated[list[Positive], NOT_EMPTY]
    n_models: Annotated[list[Count], NOT_EMPTY]
    epsilon: Annotated[list[Positive], NOT_EMPTY]


class StabilityOptions(Options):
    """conf/stability.yaml explains each."""

    goal: Literal["stability"]
    remedies: Annotated[
        list[Annotated[str, must(f"be {' or '.join(NAMES)}", NAMES.__contains__)]], NOT_EMPTY
    ]
    folds: Annotated[int, must("be from 2 to 20", range(2, 21).__contains__)]
    few_rows: int
    dev_removals: Count
    removals: RemovalCount
    tolerance: Tolerance
    grid: RemedyGrid
    variants: dict[str, dict[str, JsonValue]]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not set(given := self.grid.variants) <= set(self.variants):
            raise InputError(f"grid.variants must list {' or '.join(self.variants)}, got {given}.")
        return self

    @property
    def settings(self) -> Settings:
        groups = {"tolerance": asdict(self.tolerance), "grid": dict(self.grid)}
        return (
            self.model_dump(exclude={*groups, "variants"})
            | {"removals": str(self.removals)}
            | {f"{group}.{key}": value for group in groups for key, value in groups[group].items()}
        )

    def candidates(self, given: Keys) -> Iterator[tuple[str, Keys]]:
        """Yield each one's name, and the user's keys with its own in their place."""
        for remedy in self.remedies:
            for more in REMEDIES[remedy].candidates(dict(self.grid), self.variants):
                keys = {"remedy": remedy, **more}
                said = {key: value for key, value in keys.items() if value != "hard"}
                words = (
                    f"{k}={v:g}" if isinstance(v, float) else f"{k}={v}" for k, v in said.items()
                )
                # Another model takes the place of the user's layers too.
                replaced = tuple(f"{key}." for key in keys)
                kept = {k: v for k, v in given.items() if not f"{k}.".startswith(replaced)}
                yield " ".join(words), kept | keys


def split_keys(keys: Keys) -> tuple[Keys, Keys]:
    """Return the search's keys, and those of the audit or sweep that it improves."""
    ours = {k: v for k, v in keys.items() if k.partition(".")[0] in StabilityOptions.model_fields}
    theirs = {k: v for k, v in keys.items() if k not in ours and v not in AS_IT_IS.get(k, ())}
    for key in theirs:
        if key.startswith(SET_BY_SEARCH):
            hint = " It takes remedies=[…], and lists under grid." * key.startswith("remedy")
            raise InputError(f"A search sets {key} itself, so leave that out.{hint}")
    return ours, theirs
