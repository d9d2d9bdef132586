"""Frozen, validated settings, whose errors name the key as a user would type it."""

import math
from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from oneout.errors import InputError, no_such_key


def must(rule: str, holds: Callable[[Any], object]) -> AfterValidator:
    """Annotate a field. `rule` completes the sentence "KEY must …"."""

    def check(value: object) -> object:
        if not holds(value):
            raise ValueError(rule)
        return value

    return AfterValidator(check)


ABOVE_0 = must("be a number above 0", lambda value: 0 < value < math.inf)
NOT_NEGATIVE = must("be 0 or more", lambda value: 0 <= value < math.inf)
NOT_EMPTY = must("list at least one value", len)
Count = Annotated[int, ABOVE_0]
Positive = Annotated[float, ABOVE_0]
Share = Annotated[float, must("be from 0 to under 1", lambda value: 0 <= value < 1)]
Fraction = Annotated[float, must("lie between 0 and 1", lambda value: 0 < value < 1)]
Seed = Annotated[int, must(f"be from 0 to {2**32 - 1}", lambda value: 0 <= value < 2**32)]
Word = Annotated[str, must("be one word", lambda value: value.replace("-", "_").isidentifier())]


class Options(BaseModel):
    """A group of keys. Their default values are in conf/."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )

    @classmethod
    def checked(cls, values: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(_explained(error.errors()[0])) from error

    def changed(self, **values: object) -> Self:
        """Return a copy with these values, which are not checked."""
        return self.model_copy(update=values)


class Choice(Options):
    """One of several kinds. A subclass's fields are its keys under `group` in conf/common.yaml."""

    name: str
    group: ClassVar[str]

    @property
    def own_keys(self) -> dict[str, object]:
        values = self.model_dump(mode="json", exclude={"name"})
        return {self.group: self.name} | {f"{self.group}.{key}": values[key] for key in values}


def kinds_in(package: str, besides: Collection[str]) -> dict[str, Any]:
    """Return the class that each of a package's modules is named after."""
    return {
        name: getattr(import_module(f"{package}.{name}"), name.title().replace("_", ""))
        for _, name, _ in iter_modules(import_module(package).__path__)
        if name not in besides
    }


def _explained(error: Mapping[str, Any]) -> str:
    # The location also holds positions in lists, and the tags of unions, which have a space.
    key = ".".join(part for part in error["loc"] if isinstance(part, str) and " " not in part)
    context, value = error.get("ctx", {}), error["input"]
    if isinstance(context.get("error"), InputError):
        return str(context["error"])
    if error["type"] == "extra_forbidden":
        return str(no_such_key(key))
    if error["type"] == "missing":
        return f"The key {key} has no value."
    rule = context.get("error") or error["msg"].removeprefix("Input should ").partition(",")[0]
    if error["type"] == "literal_error":
        rule = "be " + context["expected"].replace("'", "")
    subject = f"Each of {key}" if isinstance(error["loc"][-1], int) else key
    return f"{subject} must {rule}, got {value}."
