"""The figures of summary.json."""

from collections import Counter
from typing import cast

import numpy as np
import pandas as pd

from oneout.data.people import People
from oneout.findings.trials import Trials
from oneout.measures.amounts import HIGHER, LOWER, Amount, errors
from oneout.measures.bands import Bands
from oneout.measures.decisions import (
    REFERRED,
    Decisions,
    Prediction,
    Scores,
    are_nearly_constant,
    commonest_decision,
    is_flip,
)
from oneout.measures.effects import loo_stability
from oneout.measures.flips import Flips
from oneout.measures.groups import groups_of
from oneout.measures.multiplicity import disagreement, discrepancy
from oneout.measures.quota import Quota
from oneout.measures.ranking import auc, brier
from oneout.measures.rules import DecisionRule
from oneout.measures.shares import Population
from oneout.summary import (
    Band,
    Cohort,
    Controls,
    Covered,
    Decided,
    Flipped,
    Group,
    OfTarget,
    Quality,
    Ranked,
    Reference,
    Remedied,
    Scope,
    Unfairness,
    picked,
)


def everyone(people: People) -> Population:
    person, _ = pd.factorize(np.array(people.ids, object))
    return Population(np.arange(len(person)), people.is_train, person)


def scope(trials: Trials) -> Scope:
    """What was audited, and whether its figures are exact."""
    people = trials.people
    exhaustive = len(trials.removals) == trials.possible_removals
    return {
        "classes": list(people.classes),
        "favourable": None if people.favourable is None else people.classes[people.favourable],
        "train_rows": int(people.is_train.sum()),
        "test_rows": int((~people.is_train).sum()),
        "people": len(set(people.ids)),
        "perturbation": trials.perturbation,
        "removals": len(trials.removals),
        "possible_removals": trials.possible_removals,
        "exhaustive": exhaustive,
        "bound": "exact" if exhaustive else "lower bound",
        **_covered(trials),
        **_decided(trials),
    }


def fit_of(
    people: People, prediction: Prediction, rule: DecisionRule, unused: tuple[int, ...]
) -> dict[str, dict[str, float]]:
    """Return a member's accuracy or its errors, on its own training rows and on the test rows."""
    found: dict[str, dict[str, float]] = {"accuracy": {}}
    trained_on = people.is_train.copy()
    trained_on[list(unused)] = False
    for part, rows in {"train": trained_on, "test": ~people.is_train}.items():
        if people.labels is None or not rows.any():
            continue
        if people.classes:
            is_right = rule.as_classes(prediction)[rows] == people.labels[rows]
            found["accuracy"][part] = float(is_right.mean())
        else:
            for name, value in errors(prediction.scores[rows, 0], people.labels[rows]).items():
                found.setdefault(name, {})[part] = value
    return found


def quality(trials: Trials) -> Quality:
    """How good the baseline is."""
    people, (scores, decisions), unseen = trials.people, trials.baseline, ~trials.people.is_train
    fit, count = fit_of(people, trials.baseline, trials.rule, trials.unused), len(people.classes)
    right, labels = fit["accuracy"], None if people.labels is None else people.labels[unseen]
    errors_of_amounts = cast(OfTarget, picked(fit, ("rmse", "mae")))
    found: Quality = {
        "accuracy": right,
        **errors_of_amounts,
        "generalisation_error": right["train"] - right["test"] if "train" in right else None,
        "test_labels": None,
        "nearly_constant": trials.rule.is_nearly_constant(trials.baseline.of_rows(unseen), labels),
        "probabilities": count > 0 and not np.isin(scores, (0, 1)).all(),
        **ranked(scores[unseen], labels),
        **remedied(trials, everyone(people)),
    }
    if count:
        usual, share = commonest_decision(decisions[unseen])
        found["commonest_decision"] = {"class": trials.words[usual], "share": share}
    if count and labels is not None:
        found["test_labels"] = np.bincount(labels, minlength=count).tolist()
    if trials.refers:
        found["accuracy_decided"] = _accuracy_decided(trials)
    return found


def ranked(scores: Scores, labels: Decisions | None) -> Ranked:
    if labels is None or scores.shape[1] != 2 or np.isin(scores, (0, 1)).all():
        return {}
    second = scores[:, 1], labels == 1
    return {"auc": {"test": auc(*second)}, "brier": {"test": brier(*second)}}


def remedied(trials: Trials, population: Population) -> Remedied:
    """The shares of some people who are certified or referred, where the model does that."""
    found: Remedied = {}
    if trials.radius is not None:
        found["certified"] = population.shares(trials.certified)
    if trials.refers:
        found["referred"] = population.shares(trials.baseline.decisions == REFERRED)
    if trials.refers and trials.removals:
        found["referral_moves"] = population.shares(moved := trials.flips.moves > 0)
        found["changed"] = population.shares(moved | trials.flips.luf)
    return found


def _accuracy_decided(trials: Trials) -> float | None:
    people, decisions = trials.people, trials.baseline.decisions
    right = (decisions == people.labels)[~people.is_train & (decisions != REFERRED)]
    return float(right.mean()) if len(right) else None


def flipped(trials: Trials, population: Population) -> Flipped:
    """The LUF of some people, with flips from and to the favourable outcome apart."""
    flips, favourable = trials.flips, trials.people.favourable
    found: Flipped = {
        "flipped": population.counts(flips.luf),
        "luf": population.shares(flips.luf),
        "interval": population.intervals(flips.luf),
    }
    if favourable is not None and trials.rule.gives_classes:
        loses = flips.luf & (trials.baseline.decisions == favourable)
        found["from_favourable"] = population.counts(loses)
        found["to_favourable"] = population.counts(flips.towards[:, favourable] > 0)
    if isinstance(trials.rule, Amount):
        found["to_lower"] = population.counts(flips.towards[:, LOWER] > 0)
        found["to_higher"] = population.counts(flips.towards[:, HIGHER] > 0)
    return found


def unfairness(trials: Trials, population: Population, is_random_sample: bool) -> Unfairness:
    if not trials.removals:
        return {}
    flips, members = trials.flips, np.full(len(population.rows), len(trials.removals) + 1)
    members[[row for removal in trials.removals for row in removal.rows]] -= 1
    every_role = {"removal": flips, **trials.control_flips}
    found: Unfairness = {
        "luf_paper": population.shares(flips.luf_paper),
        "interval_paper": population.intervals(flips.luf_paper),
        "largest_change": population.shares(trials.stats.largest_change.astype(float)),
        "constant_removals": _constant_removals(trials) if trials.rule.predicts_class else 0,
        "loo_stability": _loo_stability(trials),
        "mean_flips": {role: _mean(each) for role, each in every_role.items()},
        "discrepancy": discrepancy(flips, population.sizes()),
    }
    if trials.people.classes:
        found["disagreement"] = population.shares(disagreement(flips, members))
    if trials.people.groups:
        found["groups"] = _groups(trials, population)
    if isinstance(trials.rule, Bands):
        found["bands"] = _bands(trials)
    if trials.perturbation == "bootstrap":
        found["mape"] = population.shares(trials.stats.mean_change)
        found["instability"] = population.shares(flips.by_others / len(trials.removals))
    if trials.perturbation == "remove_by":
        found["cohorts"] = _cohorts(trials)
    if is_random_sample:
        found["flip_rate"] = population.shares(flips.by_others / len(trials.removals))
    return {**flipped(trials, population), **found, **_controls(trials, population)}


def reference(trials: Trials, population: Population) -> Reference:
    """The main figures of a reference model."""
    found = cast(Reference, {**quality(trials), **flipped(trials, population), **_covered(trials)})
    if trials.counts_all:
        found["mean_flips"] = _mean(trials.flips)
    return found


def _decided(trials: Trials) -> Decided:
    if isinstance(trials.rule, Quota):
        return {"decision": trials.rule.stored, "tied": trials.rule.tied(trials.baseline.scores)}
    return {} if trials.rule.predicts_class else {"decision": trials.rule.stored}


def _bands(trials: Trials) -> list[Band]:
    """Count each band's unseen people, and those whom some removal moves to each other band."""
    unseen, found = ~trials.people.is_train, []
    for number, word in enumerate(trials.words[:-1]):
        moves = trials.flips.towards[unseen & (trials.baseline.decisions == number)] > 0
        down, up = (int(side.any(axis=1).sum()) for side in np.split(moves, [number], axis=1))
        to = moves.sum(axis=0).tolist()
        found.append(Band(band=word, size=len(moves), down=down, up=up, to=to))
    return found


def _cohorts(trials: Trials) -> list[Cohort]:
    """Rank the cohorts by the unseen people whom they sway, and count their own among those."""
    people, changes = trials.people, trials.stats.changes
    assert people.cohorts is not None
    names = np.array([removal.id for removal in trials.removals], object)
    is_own = ~people.is_train[changes.person] & (
        people.cohorts[changes.person] == names[changes.member]
    )
    is_own &= is_flip(changes.baseline[changes.person], changes.decision)
    own_flips = np.bincount(changes.member[is_own], minlength=len(names)).tolist()
    sizes, found = Counter(people.cohorts[~people.is_train].tolist()), []
    for n, each in enumerate(trials.removals):
        found.append(
            Cohort(cohort=each.id, rows=len(each.rows), flips=int(trials.flips.of_test[n]))
        )
        if None not in sizes:
            found[-1] |= {"own": sizes[each.id], "own_flips": own_flips[n]}
    return sorted(found, key=lambda each: (-each["flips"], each["cohort"]))


def _covered(trials: Trials) -> Covered:
    return {"shortcut": trials.shortcut} if trials.shortcut else {}


def _constant_removals(trials: Trials) -> int:
    """Count from each removal's changes to the baseline's table of decisions against labels."""
    people, changes = trials.people, trials.stats.changes
    changes, count = changes.where(~people.is_train[changes.person]), len(people.classes)
    labels = np.zeros_like(changes.baseline) if people.labels is None else people.labels
    tables = np.zeros((changes.members, count + 1, count), np.int32)
    np.add.at(tables[0], (changes.baseline[~people.is_train], labels[~people.is_train]), 1)
    tables[1:] = tables[0]
    for decisions, step in ((changes.baseline[changes.person], -1), (changes.decision, 1)):
        np.add.at(tables, (changes.member, decisions, labels[changes.person]), step)
    return int(are_nearly_constant(tables, people.labels is not None).sum())


def _loo_stability(trials: Trials) -> float | None:
    if trials.people.labels is None or not trials.rule.gives_classes:
        return None
    removed_rows = np.array([len(removal.rows) for removal in trials.removals])
    return loo_stability(trials.stats.changes, removed_rows, trials.people.labels)


def _controls(trials: Trials, population: Population) -> Controls:
    if not (marks := {name: each.luf for name, each in trials.control_flips.items()}):
        return {}
    flips, by_any = trials.flips, np.logical_or.reduce(list(marks.values()))
    found: Controls = {
        "controls": {name: population.shares(marked) for name, marked in marks.items()},
        "also_flipped_by_controls": population.counts(flips.luf & by_any),
    }
    # More members find more flips, so a control is compared with as many removals as it has.
    if (count := min(s.changes.members for s in trials.controls.values())) < len(trials.removals):
        as_many = population.shares(flips.luf & (flips.first < count))
        found["matched_removals"] = {"count": count, "luf": as_many}
    return found


def _groups(trials: Trials, population: Population) -> list[Group]:
    found: list[Group] = []
    for group, rows in groups_of(trials.people.groups):
        inside = Population(rows, population.is_train, population.person)
        found.append(
            {
                "group": group,
                "size": inside.sizes(),
                **flipped(trials, inside),
                **remedied(trials, inside),
            }
        )
    return found


def _mean(flips: Flips) -> dict[str, float]:
    train, test = float(flips.of_train.mean()), float(flips.of_test.mean())
    return {"all": float((flips.of_train + flips.of_test).mean()), "train": train, "test": test}
