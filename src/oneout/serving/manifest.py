"""oneout-models.json, which says how an audit's models are fed and how they decide."""

import json
from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict, cast

from oneout.measures.rule_choice import stored_rule
from oneout.measures.rules import TOP_CLASS, Threshold
from oneout.serving.described import Inputs

FORMAT = 2
Fields = dict[str, Any]
"""Those of the dataclass that the key is named after."""
StoredBallot = str | int | None
"""A model's file. A part with one class has that instead, and an empty part nothing."""


class StoredVoter(TypedDict):
    kind: Literal["estimator", "network"]
    encodes: NotRequired[bool]
    native: NotRequired[Fields]
    recipe: NotRequired[Fields]
    factory: NotRequired[str | None]
    encoding: NotRequired[Any]
    smoothing: NotRequired[Fields | None]


class StoredShortcut(TypedDict):
    """`files` has the `training` and the `test` rows, and the `labels`. A refit must give the
    `first_scores` to the first training rows.
    """

    recipe: dict[str, object]
    encodes: bool
    files: dict[str, str]
    first_scores: list[float]


class Manifest(TypedDict):
    """Each of `removals` lists only the ballots that it changes, by the voter's number."""

    format: int
    inputs: Inputs
    voters: list[StoredVoter | None]
    vote: Fields | None
    baseline: list[StoredBallot]
    removals: list[dict[str, StoredBallot]]
    classes: Sequence[str]
    decision: Fields
    assumes: list[str]
    undecided: bool
    exhaustive: bool
    nearly_constant: bool
    code: list[str]
    libraries: dict[str, str]
    shortcut: NotRequired[StoredShortcut]


def runs_code(manifest: Manifest) -> bool:
    if "shortcut" in manifest:
        return any(name.endswith(".pickle") for name in manifest["shortcut"]["files"].values())
    voters = filter(None, manifest["voters"])
    return any(each["kind"] != "network" or each["factory"] for each in voters)


def read_manifest(content: bytes) -> Manifest:
    stored = json.loads(content)
    if stored["format"] == 1:
        # There a network's removals shared one encoding, so no number of them is a proof.
        columns = [c for each in stored["voters"] if each for c in each.get("encoding") or ()]
        stored["exhaustive"] &= all("public" in column for column in columns)
        rule = Threshold(**stored["threshold"]) if stored["threshold"] else TOP_CLASS
        stored |= {"decision": rule.stored, "assumes": [], "undecided": False}
    elif stored["format"] != FORMAT:
        raise ValueError(
            f"their format is {stored['format']}, and this release reads up to {FORMAT}"
        )
    stored_rule(stored["decision"])
    return cast(Manifest, stored)
