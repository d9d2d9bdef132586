"""From audits or their folders to a comparison."""

from collections.abc import Sequence
from pathlib import Path

from oneout.errors import InputError
from oneout.reports.remedies import model_name
from oneout.result import Audit, load
from oneout.side_by_side.measuring import Measuring
from oneout.side_by_side.result import ModelComparison

Given = Audit | str | Path


def compared(given: Sequence[Given], names: Sequence[str] | None = None) -> ModelComparison:
    if len(given) < 2:
        raise InputError("A comparison needs the folders of two or more audits.")
    for each in given:
        if not isinstance(each, Given):
            raise InputError(f"compare takes audits or their folders, got {type(each).__name__}.")
    names = _names(given) if names is None else names
    words = [] if isinstance(names, str) else [" ".join(str(name).split()) for name in names]
    if len(words) != len(given) or len(set(words) - {""}) != len(given):
        raise InputError(f"names must be {len(given)} different names, got {names!r}.")
    audits = (each if isinstance(each, Audit) else load(each) for each in given)
    found = Measuring(dict(zip(words, audits, strict=True)))
    return ModelComparison(found.summary, found.people, found.changed)


def _names(given: Sequence[Given]) -> list[str]:
    """Prefer short names, then whole paths, and else number them."""
    whole = [model_name(each.summary) if isinstance(each, Audit) else str(each) for each in given]
    short = [
        name if isinstance(each, Audit) else Path(name).absolute().name
        for each, name in zip(given, whole, strict=True)
    ]
    numbered = [f"{name} ({number})" for number, name in enumerate(short, start=1)]
    return next(names for names in (short, whole, numbered) if len(set(names)) == len(names))
