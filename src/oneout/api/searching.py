"""`oneout.search`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from oneout.api.arguments import IN_MEMORY, Arrays, keys_of, model_fields
from oneout.data.arrays import Pair
from oneout.errors import InputError
from oneout.runner.job import Output
from oneout.runner.runner import Runner
from oneout.searches.fairness.run import FairnessSearch
from oneout.searches.result import Search
from oneout.searches.stability.run import StabilitySearch
from oneout.spec.keys import audit_spec


def search(
    model: Any,
    X_train: Any,
    y_train: Any,
    X_test: Any,
    y_test: Any,
    goal: Literal["stability", "fairness"] = "stability",
    *,
    fit: Callable[..., Any] | None = None,
    deployed: Any = None,
    sample_weight: Any = None,
    ids: Pair | None = None,
    groups: Any = None,
    favourable: object = None,
    threshold: float | None = None,
    top: float | None = None,
    bands: Sequence[float] | None = None,
    amount: bool = False,
    within: float | str | None = None,
    removals: int | Literal["all"] | None = None,
    remedies: Sequence[str] | None = None,
    seed: int | None = None,
    frozen_unseen: bool | None = None,
    keep_models: bool | None = None,
    cache: str | Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> Search:
    """Look for a more stable or a fairer model that is as good.

    Candidates are compared on dev rows, which are carved from the training rows. The test rows
    serve only to audit the typical and the selected model.

    Parameters
    ----------
    model : estimator, str or callable
        As the `estimator` of `oneout.audit`. A search for fairness takes only "network".
    X_train, y_train, X_test, y_test, fit, deployed, sample_weight, ids, groups, favourable,
    threshold, top, bands, amount, within
        As in `oneout.audit`. A search for fairness needs `groups`, and takes no decision rule.
    goal : {"stability", "fairness"}, default="stability"
    removals : int or "all", optional
        For the two final audits: by default 100. A scorecard gets all, by its proof.
    remedies : list of str, optional
        For stability, those to try: by default all that suit the model.
    seed, frozen_unseen, keep_models, cache, workers, cluster
        As in `oneout.audit`.
    settings : dict, optional
        Any other key of `oneout search`, as in `{"tolerance.accuracy": 0.02}`.

    Returns
    -------
    Search
        Its `typical` and `selected` are audits, and `candidates` is a data frame. `selected` is
        None if no candidate qualified.

    Examples
    --------
    >>> found = search(estimator, X_train, y_train, X_test, y_test)  # doctest: +SKIP
    >>> (found.selected or found.typical).score(X_new)  # doctest: +SKIP
    """
    keys = keys_of(
        settings,
        goal=goal,
        removals=removals,
        remedies=remedies,
        seed=seed,
        frozen_unseen=frozen_unseen or None,
        workers=workers,
        cluster=cluster,
    )
    load = Arrays(
        (X_train, X_test), (y_train, y_test), ids, groups, favourable, (), sample_weight
    ).load
    rule: dict[str, object] = {
        "threshold": threshold,
        "top": top,
        "amount": amount,
        "within": within,
    }
    rule["bands"] = None if bands is None else list(bands)
    planned: StabilitySearch | FairnessSearch
    if goal == "stability":
        fields = rule | model_fields(model, fit, deployed)
        planned = StabilitySearch(keys, partial(audit_spec, dataset=IN_MEMORY, fields=fields), load)
    elif goal == "fairness" and (
        model != "network" or fit or deployed or any(rule.values()) or remedies or frozen_unseen
    ):
        raise InputError(
            'A search for fairness takes the model "network", and no fit, deployed, decision '
            "rule, remedies or frozen_unseen."
        )
    else:
        planned = FairnessSearch(keys, IN_MEMORY, load)
    options = planned.run_options.changed(keep_models=keep_models)
    with Runner(options, None if cache is None else Path(cache).expanduser()) as runner:
        return planned.run(runner, None, Output())
