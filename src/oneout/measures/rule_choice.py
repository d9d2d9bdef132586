"""From a user's flags, or from a stored file, to a decision rule."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from oneout.errors import InputError
from oneout.measures.amounts import Amount, margin_rule
from oneout.measures.bands import Bands
from oneout.measures.quota import Quota
from oneout.measures.rules import TOP_CLASS, CutOff, DecisionRule, Threshold

KINDS = {kind.name: kind for kind in (DecisionRule, Threshold, CutOff, Quota, Bands, Amount)}
MOST_EDGES = 50


def stored_rule(stored: Mapping[str, Any] | None) -> DecisionRule:
    if stored is None:
        return TOP_CLASS
    return KINDS[stored["name"]](**{key: stored[key] for key in stored if key != "name"})


def chosen_rule(
    classes: Sequence[str],
    favourable: int | None,
    threshold: float | None = None,
    top: float | None = None,
    bands: Sequence[float] | None = None,
    within: float | str | None = None,
    trained_on: NDArray[Any] | None = None,
) -> DecisionRule | None:
    """Return the rule that a user names. It is on the favourable class, or else on the second."""
    flags = {"A threshold": threshold, "A quota": top, "A list of bands": bands}
    given = [name for name, value in flags.items() if value is not None]
    if not classes:
        if given:
            raise InputError(
                f"{given[0]} and the margin of an amount each decide. Give one of them."
            )
        return margin_rule(within, trained_on)
    if not given:
        return None
    if len(given) > 1:
        raise InputError(f"{given[0]} and {given[1].lower()} each decide. Give one of them.")
    if len(classes) != 2:
        raise InputError(f"{given[0]} needs two classes, and there are {len(classes)}.")
    outcome = 1 if favourable is None else favourable
    if top is not None:
        if not (0 < top < 1 or (top >= 1 and top % 1 == 0)):
            raise InputError(f"The quota must be a share under 1 or a whole number, got {top:g}.")
        return Quota(outcome, float(top))
    if bands is not None:
        if not 0 < len(bands) <= MOST_EDGES or not all(a < b for a, b in pairwise([0, *bands, 1])):
            raise InputError(
                f"The bands need from 1 to {MOST_EDGES} rising cut-offs between 0 and 1, got "
                f"{', '.join(map(str, bands)) or 'none'}."
            )
        return Bands(outcome, list(map(float, bands)))
    assert threshold is not None
    if not 0 < threshold < 1:
        raise InputError(f"The threshold must lie between 0 and 1, got {threshold}.")
    return Threshold(outcome, float(threshold))
