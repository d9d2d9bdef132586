"""Ways in which audits differ that allow a comparison, but qualify it."""

from collections.abc import Iterator, Sequence

import pandas as pd

from oneout.reports.reading import decision_rule
from oneout.reports.wording import cut_off, perturbation_of
from oneout.side_by_side.matching import Entrant


def notes_on(entrants: Sequence[Entrant], shared: set[str]) -> list[str]:
    first, *others = entrants
    notes = [note for other in others for note in _differences(first, other, shared)]
    if "removal 0" in shared and any("outside" in each.summary for each in entrants):
        notes.append(
            "The removals have no ids, so they are taken to be the same ones, in the same order. "
            "To be sure, give from_scores `removed`."
        )
    return notes


def _differences(first: Entrant, other: Entrant, shared: set[str]) -> Iterator[str]:
    ours, theirs = _training(first), _training(other)
    if len(ours) and len(theirs) and not ours.index.equals(theirs.index):
        yield (
            f"{first.name} and {other.name} learned from different rows ({len(ours):,} and "
            f"{len(theirs):,}), so a difference may be due to the data."
        )
    both = ours.index.intersection(theirs.index)
    relabelled = both[ours[both].to_numpy() != theirs[both].to_numpy()].get_level_values(0).unique()
    if len(relabelled):
        is_removed = perturbation_of(first.summary).takes_one_person and shared & set(relabelled)
        yield (
            f"{len(relabelled):,} training ids have other labels in {other.name} than in "
            f"{first.name}. If the ids are row numbers, they may name other people"
            f"{', and the removals are then not the same' * bool(is_removed)}: audit with --id."
        )
    if cut_off(first.summary) != cut_off(other.summary):
        rules = (
            f"{each.name}: {decision_rule(each.summary) or 'The decision is the model’s own.'}"
            for each in (first, other)
        )
        yield f"The cut-offs differ. {' '.join(rules)}"
    for name in first.people.filter(regex="^group:").columns.intersection(other.people.columns):
        if count := int((first.people[name] != other.people[name]).sum()):
            yield (
                f"{count:,} test rows have another {name.removeprefix('group:')} in {other.name} "
                f"than in {first.name}, whose groups are used. Check that the ids name the same "
                "people."
            )


def _training(entrant: Entrant) -> "pd.Series[str]":
    """Return the training labels by id and row. An amount is cut to the digits that are stored."""
    rows = entrant.audit.people.query("split == 'train'")
    labels = rows["label"].map(lambda each: each if isinstance(each, str) else f"{each:.9g}")
    keys = pd.MultiIndex.from_arrays([rows["id"], rows.groupby("id").cumcount()])
    return labels.set_axis(keys).sort_index()
