"""Trials from the predictions of models that were trained elsewhere."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from oneout.data.alignment import Labelled, Order, is_positions, places_of
from oneout.data.arrays import amounts_of, as_words, group_columns, one_for_each
from oneout.data.people import People, Removal, class_named, noun_for
from oneout.data.tables.words import word_key
from oneout.errors import InputError
from oneout.findings.trials import Trials
from oneout.measures.changes import FlipStats
from oneout.measures.decisions import Prediction, Scores, decide
from oneout.measures.rules import DecisionRule

ROUNDING = 1e-6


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


def by_labels(baseline: Any, without: Any, described: Described) -> tuple[Any, Any, Described]:
    """Put all that is labelled in one order. The baseline's labels give the ids and classes."""
    if isinstance(baseline, pd.DataFrame) and baseline.shape[1] > 1:
        baseline, described = _with_classes(baseline, described)
    first, removed = _first_labelled(baseline, without, described), described.removed
    order = Order(first, "baseline" if first is baseline else "ids")
    if isinstance(without, pd.DataFrame):
        without = without.T if _has_a_row_for_each_person(without, first) else without
        removed = Order(without, "without").of(removed, "removed")
        without = [each for _, each in without.iterrows()]
    if isinstance(without, list | tuple):
        # Scores of one kind have one kind of index, be it 0, 1, 2, ….
        is_baselines = first is baseline and isinstance(baseline, Labelled)
        alike = Order(baseline, "baseline", trusts_positions=True) if is_baselines else order
        without = [_like(baseline, alike.of(s, f"without[{n}]")) for n, s in enumerate(without)]
    names = ("ids", "labels", "is_train", "groups")
    ordered = {name: order.of(getattr(described, name), name) for name in names}
    if ordered["ids"] is None and isinstance(baseline, Labelled) and baseline.index.is_unique:
        ordered["ids"] = baseline.index
    return baseline, without, replace(described, removed=removed, **ordered)


def _first_labelled(baseline: Any, without: Any, described: Described) -> Any:
    """Return the baseline, or if that has no labels and something else has the ids, those."""
    is_labelled = isinstance(baseline, Labelled) and not is_positions(baseline.index)
    if is_labelled or np.ndim(described.ids) != 1:
        return baseline
    given = [described.labels, described.is_train, described.groups]
    given += described.groups.values() if isinstance(described.groups, Mapping) else ()
    given += without[:1] if isinstance(without, list | tuple) else ()
    indexes = [each.index for each in given if isinstance(each, Labelled)]
    indexes += without.axes if isinstance(without, pd.DataFrame) else ()
    ids = pd.Index(described.ids)
    has_ids = any(not is_positions(each) and places_of(ids, each) is not None for each in indexes)
    return pd.Series(0, ids) if has_ids else baseline


def _has_a_row_for_each_person(without: pd.DataFrame, people: Any) -> bool:
    if not isinstance(people, Labelled):
        return False
    rows, columns = (
        len(axis) == len(people) and places_of(people.index, axis) is not None
        for axis in without.axes
    )
    return rows and not columns


def _with_classes(baseline: pd.DataFrame, described: Described) -> tuple[pd.DataFrame, Described]:
    if described.classes is not None:
        places = places_of(pd.Index(list(described.classes)), baseline.columns)
        is_named = places is not None and len(places) == baseline.shape[1]
        return baseline.iloc[:, places] if is_named else baseline, described
    if described.labels is None or set(np.ravel(described.labels)) <= set(baseline.columns):
        return baseline, replace(described, classes=list(baseline.columns))
    spelled = {word_key(str(label)): label for label in np.ravel(described.labels).tolist()}
    if set(spelled) <= set(keys := [word_key(str(name)) for name in baseline.columns]):
        described = replace(described, classes=[spelled.get(key, key) for key in keys])
    return baseline, described


def _like(baseline: Any, scores: Any) -> Any:
    """Put a removal's classes in the baseline's order."""
    if (
        isinstance(baseline, pd.DataFrame)
        and isinstance(scores, pd.DataFrame)
        and scores.shape[1] > 1
    ):
        return (
            Order(baseline.T, "the baseline's classes", True).of(scores.T, "a removal's classes").T
        )
    return scores


def scores_of(baseline: Any, without: Any, is_amount: bool) -> tuple[Scores, Scores]:
    """Return [person, class] and [removal, person, class], in as many bits as they were given."""
    try:
        is_single = (
            not is_amount and np.asarray(baseline).dtype == np.asarray(without).dtype == np.float32
        )
        first, others = (
            np.asarray(s, np.float32 if is_single else float) for s in (baseline, without)
        )
    except (TypeError, ValueError) as error:
        raise InputError(f"The scores must be arrays of numbers ({error}).") from error
    if first.ndim not in (1, 2) or others.shape[1:] != first.shape or not others.size:
        raise InputError(
            "baseline must be [person] or [person, class], and without one such array for each "
            f"removal; got {first.shape} and {others.shape}."
        )
    scores = np.concatenate([first[None], others])
    if is_amount:
        if scores[0].size != len(first):
            raise InputError(f"baseline must have one amount for each person, got {first.shape}.")
        scores = amounts_of(scores.ravel(), "Each prediction").reshape(-1, len(first), 1)
        return scores[0], scores[1:]
    if (bad := np.argwhere(~((scores >= -ROUNDING) & (scores <= 1 + ROUNDING)))).size:
        where = "baseline" if bad[0][0] == 0 else f"without[{bad[0][0] - 1}]"
        value = scores[tuple(bad[0])]
        raise InputError(
            f"Scores must be from 0 to 1, but {where} has {value} for person {bad[0][1]}. "
            "For amounts, pass within."
        )
    scores = scores.clip(0, 1)
    if scores.ndim == 2 or scores.shape[2] == 1:
        second = scores.reshape(scores.shape[:2])
        scores = np.stack([1 - second, second], axis=2)
    if not np.allclose(scores.sum(axis=2), 1, atol=0.02):
        raise InputError("Each person's probabilities must add up to 1.")
    return scores[0], scores[1:]


def people_of(scores: Scores, described: Described) -> People:
    rows, count = scores.shape
    labels = None if described.labels is None else one_for_each(described.labels, rows, "labels")
    if count == 1:
        known, labels = [], None if labels is None else amounts_of(labels, "labels")
    else:
        known = _classes(labels, count, described.classes)
        labels = None if labels is None else np.array([known.index(label) for label in labels])
    is_train = np.zeros(rows, bool)
    if described.is_train is not None:
        is_train = one_for_each(described.is_train, rows, "is_train")
    if not np.isin(is_train, (0, 1)).all() or is_train.all():
        raise InputError("is_train must hold True or False, and False for at least one person.")
    ids = range(rows) if described.ids is None else one_for_each(described.ids, rows, "ids")
    names, classes = tuple(as_words(ids)), tuple(map(str, known))
    return People(
        ids=names,
        labels=labels,
        is_train=is_train.astype(bool),
        classes=classes,
        groups=group_columns(described.groups, rows),
        favourable=class_named(described.favourable, classes),
        noun=noun_for(names),
    )


def _classes(labels: NDArray[Any] | None, count: int, named: Sequence[Any] | None) -> list[Any]:
    known = list(range(count)) if named is None else list(named)
    if named is None and labels is not None and len(set(labels)) == count:
        known = np.unique(labels).tolist()
    if len(set(known)) != count:
        raise InputError(f"classes must name the {count} classes of the scores, got {known}.")
    if labels is not None and (odd := set(labels.tolist()) - set(known)):
        raise InputError(f"The label {odd.pop()!r} is not among the classes {known}.")
    return known


def outside_trials(
    people: People, scores: tuple[Scores, Scores], described: Described, rule: DecisionRule
) -> Trials:
    rule = rule.among(people.ids, people.is_train)

    def decided(each: Scores) -> Prediction:
        return rule.apply(Prediction(each, decide(each)))

    baseline, without = scores
    removals = _removals(people, described.removed, len(without))
    trained = {name for name, inside in zip(people.ids, people.is_train, strict=True) if inside}
    if described.exhaustive and (kept := trained - {removal.id for removal in removals}):
        raise InputError(f"exhaustive=True, but no removal leaves out the id {min(kept)!r}.")
    possible = len(removals) if described.exhaustive else None
    members = zip(map(decided, without), (removal.rows for removal in removals), strict=True)
    stats = FlipStats.of(decided(baseline), members, rule)
    return Trials(people, removals, stats, without.__getitem__, possible)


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
    rows = defaultdict(list)
    for row in np.flatnonzero(people.is_train).tolist():
        rows[ids[row]].append(row)
    return [Removal(index, name, tuple(rows[name])) for index, name in enumerate(names)]
