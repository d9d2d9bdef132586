"""`oneout.from_scores`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oneout.findings.findings import findings_of
from oneout.findings.outside import (
    Described,
    by_labels,
    outside_trials,
    people_of,
    scores_of,
)
from oneout.measures.rule_choice import chosen_rule
from oneout.measures.rules import TOP_CLASS
from oneout.result import Audit
from oneout.summary import Settings


def from_scores(
    baseline: Any,
    without: Any,
    *,
    labels: Any = None,
    ids: Any = None,
    is_train: Any = None,
    removed: Any = None,
    groups: Any = None,
    classes: Sequence[Any] | None = None,
    favourable: object = None,
    threshold: float | None = None,
    top: float | None = None,
    bands: Sequence[float] | None = None,
    amount: bool = False,
    within: float | str | None = None,
    exhaustive: bool = False,
) -> Audit:
    """Audit the predictions of models that were trained anywhere else.

    Parameters
    ----------
    baseline : array or data frame of shape (people, classes) or (people,)
        The probabilities of the model that had all training rows. One column is that of the second
        of two classes, or with `amount` or `within` holds the amounts.
    without : sequence of the same
        The probabilities of each model that had one person less.
    labels, ids, groups : optional
        The true class, the id and the protected attributes of each person.
    is_train : array of bool, optional
        Who the baseline trained on. By default everyone is unseen.
    removed : array, optional
        The id that each removal left out. `is_train` needs it.
    classes : sequence, optional
        The classes, in the order of the columns.
    favourable, threshold, top, bands, amount, within : optional
        As in `oneout.audit`.
    exhaustive : bool, default=False
        States that no removal is missing, so that the figures are exact.

    Returns
    -------
    Audit

    Examples
    --------
    >>> from_scores([0.9, 0.6, 0.1], [[0.8, 0.4, 0.2], [0.9, 0.7, 0.1]]).people["flips"].tolist()
    [0, 1, 0]
    """
    described = Described(labels, ids, is_train, removed, groups, classes, favourable, exhaustive)
    baseline, without, described = by_labels(baseline, without, described)
    scores = scores_of(baseline, without, amount or within is not None)
    people = people_of(scores[0], described)
    known = None if people.labels is None else people.labels[people.is_train]
    rule = (
        chosen_rule(people.classes, people.favourable, threshold, top, bands, within, known)
        or TOP_CLASS
    )
    settings: Settings = {"dataset": "scores", "model": "trained elsewhere"}
    given = {"threshold": threshold, "top": top, "bands": bands}
    settings |= {
        key: np.asarray(each, float).tolist() for key, each in given.items() if each is not None
    }
    settings |= {} if within is None else {"within": str(within)}
    trials = outside_trials(people, scores, described, rule)
    return Audit(**vars(findings_of(trials, settings, {"outside": True})))
