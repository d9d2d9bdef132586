"""Trials from the predictions of models that were trained elsewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.arrays import as_words, group_columns, one_for_each
from oneout.data.people import People, Removal, class_named, noun_for
from oneout.errors import InputError
from oneout.measures.decisions import Prediction, Scores, Threshold, decide
from oneout.studies.audit.trials import Trials


@dataclass(frozen=True)
class Described:
    """What the caller of `oneout.from_scores` knows besides the scores."""

    labels: Any
    ids: Any
    is_train: Any
    removed: Any
    groups: Any
    classes: Sequence[Any] | None
    favourable: object
    exhaustive: bool


def by_labels(baseline: Any, without: Any, described: Described) -> tuple[Any, Described]:
    """Put labelled scores in the baseline's order, and take ids and classes from its labels."""
    if not isinstance(baseline, pd.Series | pd.DataFrame):
        return without, described
    if isinstance(without, pd.DataFrame):
        # With one column for each removal, the people are in the index, as in the baseline.
        has_people = set(without.index) == set(baseline.index) != set(without.columns)
        without = [each for _, each in (without.items() if has_people else without.iterrows())]
    if described.ids is None and baseline.index.is_unique:
        described = replace(described, ids=baseline.index)
    if described.classes is None and _names_classes(baseline, described.labels):
        described = replace(described, classes=list(baseline.columns))
    return [_ordered_like(baseline, each) for each in without], described


def _names_classes(baseline: Any, labels: Any) -> bool:
    if baseline.ndim == 1 or baseline.shape[1] == 1:
        return False
    return labels is None or set(np.ravel(labels)) <= set(baseline.columns)


def _ordered_like(baseline: Any, scores: Any) -> Any:
    if type(scores) is not type(baseline):
        return scores
    for axis, (ours, theirs) in enumerate(zip(baseline.axes, scores.axes, strict=True)):
        if not ours.equals(theirs) and ours.is_unique and set(ours) == set(theirs):
            scores = scores.reindex(ours, axis=axis)
    return scores


def probabilities_of(baseline: Any, without: Any) -> tuple[Scores, Scores]:
    """Return [person, class] and [removal, person, class]."""
    try:
        first, others = np.asarray(baseline, np.float64), np.asarray(without, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The scores must be arrays of numbers ({error}).") from error
    if first.ndim not in (1, 2) or others.shape[1:] != first.shape or not others.size:
        raise InputError(
            "baseline must be [person] or [person, class], and without one such array for each "
            f"removal; got {first.shape} and {others.shape}."
        )
    scores = np.concatenate([first[None], others])
    if (bad := np.argwhere(~((scores >= 0) & (scores <= 1)))).size:
        where = "baseline" if bad[0][0] == 0 else f"without[{bad[0][0] - 1}]"
        value = scores[tuple(bad[0])]
        raise InputError(
            f"Scores must be from 0 to 1, but {where} has {value} for person {bad[0][1]}."
        )
    if scores.ndim == 2 or scores.shape[2] == 1:
        second = scores.reshape(scores.shape[:2])
        scores = np.stack([1 - second, second], axis=2)
    if not np.allclose(scores.sum(axis=2), 1, atol=0.02):
        raise InputError("Each person's probabilities must add up to 1.")
    return scores[0].astype(np.float32), scores[1:].astype(np.float32)


def people_of(scores: Scores, described: Described) -> People:
    rows, count = scores.shape
    labels = None if described.labels is None else one_for_each(described.labels, rows, "labels")
    known = list(range(count)) if described.classes is None else list(described.classes)
    if described.classes is None and labels is not None and len(set(labels)) == count:
        known = np.unique(labels).tolist()
    if len(set(known)) != count:
        raise InputError(f"classes must name the {count} classes of the scores, got {known}.")
    if labels is not None and (odd := set(labels.tolist()) - set(known)):
        raise InputError(f"The label {odd.pop()!r} is not among the classes {known}.")
    is_train = np.zeros(rows, bool)
    if described.is_train is not None:
        is_train = one_for_each(described.is_train, rows, "is_train")
    if not np.isin(is_train, (0, 1)).all() or is_train.all():
        raise InputError("is_train must hold True or False, and False for at least one person.")
    ids = range(rows) if described.ids is None else one_for_each(described.ids, rows, "ids")
    names, classes = tuple(as_words(ids)), tuple(map(str, known))
    return People(
        ids=names,
        labels=None if labels is None else np.array([known.index(label) for label in labels]),
        is_train=is_train.astype(bool),
        classes=classes,
        groups=group_columns(described.groups, rows),
        favourable=class_named(described.favourable, classes),
        noun=noun_for(names),
    )


def outside_trials(
    people: People, scores: tuple[Scores, Scores], described: Described, threshold: Threshold | None
) -> Trials:
    def decided(each: Scores) -> Prediction:
        prediction = Prediction(each, decide(each))
        return prediction if threshold is None else threshold.apply(prediction)

    baseline, without = scores
    removals = _removals(people, described.removed, len(without))
    trained = {name for name, inside in zip(people.ids, people.is_train, strict=True) if inside}
    if described.exhaustive and (kept := trained - {removal.id for removal in removals}):
        raise InputError(f"exhaustive=True, but no removal leaves out the id {min(kept)!r}.")
    possible = len(removals) if described.exhaustive else None
    predictions = list(map(decided, without))
    return Trials(people, decided(baseline), removals, predictions, possible, threshold=threshold)


def _removals(people: People, removed: Any, count: int) -> list[Removal]:
    if removed is None:
        if people.is_train.any():
            raise InputError("With is_train, removed must give the id that each removal left out.")
        return [Removal(index, f"removal {index}", ()) for index in range(count)]
    names = as_words(one_for_each(removed, count, "removed"))
    if len(set(names)) < count:
        raise InputError("removed names an id twice.")
    ids: NDArray[np.object_] = np.array(people.ids, object)
    if unseen := sorted(set(names) & set(ids[~people.is_train])):
        raise InputError(f"removed names the id {unseen[0]!r}, which is no training row.")
    if people.is_train.any() and set(names).isdisjoint(ids):
        raise InputError(f"removed names none of the ids: {names[0]!r} against {ids[0]!r}.")
    rows = (tuple(np.flatnonzero(people.is_train & (ids == name)).tolist()) for name in names)
    return [Removal(index, *pair) for index, pair in enumerate(zip(names, rows, strict=True))]
