"""`oneout.audit`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from oneout.api.arguments import IN_MEMORY, Arrays, Changes, keys_of, model_fields, remedy_keys
from oneout.data.arrays import Pair
from oneout.perturbations.flags import chosen_perturbation
from oneout.result import Audit
from oneout.runner.run import run
from oneout.runner.runner import Runner
from oneout.spec.keys import audit_spec
from oneout.training.recipe import Batches


def audit(
    estimator: Any,
    X_train: Any,
    y_train: Any,
    X_test: Any,
    y_test: Any,
    removals: int | Literal["all"] | None = None,
    *,
    remove_by: Any = None,
    remove: Iterable[object] | None = None,
    add: tuple[Any, ...] | None = None,
    bootstrap: int | None = None,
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
    max_luf: float | None = None,
    max_flip_rate: float | None = None,
    max_refits: int | None = None,
    keep: str | Sequence[str] = (),
    shortcut: bool | None = None,
    remedy: str | None = None,
    n_parts: int | None = None,
    n_models: int | None = None,
    alpha: float | None = None,
    epsilon: float | None = None,
    seed: int | None = None,
    controls: bool | None = None,
    reference: bool | None = None,
    frozen_unseen: bool | None = None,
    model: str | None = None,
    batches: Batches | None = None,
    robustness: str | None = None,
    fairness: str | None = None,
    keep_models: bool | None = None,
    cache: str | Path | None = None,
    workers: int | None = None,
    stack_size: int | None = None,
    cluster: str | None = None,
    settings: Mapping[str, object] | None = None,
) -> Audit:
    """Refit a model without each of some training people, and see whose decision flips.

    A keyword that is None has the default of `oneout audit`. Series and data frames are matched by
    their labels, and arrays by position.

    Parameters
    ----------
    estimator : estimator, str, callable or None
        A scikit-learn classifier or regressor; "network", "logistic", "ridge", "scorecard",
        "forest" or "boosting"; or a function of the numbers of features and classes that returns a
        `torch.nn.Module`. If an estimator is fitted, or named by its file or MLflow address, the
        baseline is held against it.
    X_train, X_test : data frame, array or sparse matrix of shape (rows, features), or texts
        A data frame may be of pandas, polars or Arrow. An estimator gets the same kind.
    y_train, y_test : series or array of shape (rows,)
    removals : int or "all", optional
        How many people to leave out, one at a time: by default all for a logistic model that the
        shortcut knows, and otherwise 100, or as many as a gate needs. Only all give exact figures.
    remove_by : str, or series or array of shape (training rows,), optional
        In the place of single people, leave out each cohort: a column of X, or its values.
    remove : list of ids, optional
        In their place, leave out these people together.
    add : (X, y) or (X, y, sample_weight), optional
        In their place, add these rows to the training data.
    bootstrap : int, optional
        In their place, resample the training people so many times.
    fit : callable, optional
        Your own training, with None as the estimator: `fit(X, y)` returns anything with `predict`
        or `predict_proba`. With weights, it also gets `sample_weight`.
    deployed : model, str or Path, optional
        The fitted model in use, or its file or MLflow address, to hold the baseline against.
    sample_weight : series or array of shape (training rows,), optional
        Training weights, which leave with their rows.
    ids : pair of series or arrays, optional
        The person of each training row, and of each test row. One person's rows leave together.
        By default the data frames' index, or else the position, with the training rows first.
    groups : str, list of str, or pair, optional
        Protected attributes: names of columns of X, or their values as for `ids`.
    favourable : label, optional
        The class that people want.
    threshold : float, optional
        With two classes, the probability that the favourable one needs, or else the second.
    top : int or float, optional
        A quota: so many of the test rows, or that share, get the favourable class by their score.
    bands : list of float, optional
        Rising cut-offs on that score. A decision is then a band, and a flip a change of band.
    amount : bool, default=False
        The target is a quantity. A regressor implies it, and so does `within`.
    within : float or str, optional
        An amount flips when it moves by more than this, or with "5%" by more than that share of it.
        By default, a tenth of the standard deviation of y_train.
    max_luf, max_flip_rate : float, optional
        A gate on the share of test rows that can flip, or that one removal flips on average. Its
        verdict is in `summary["gate"]`, where `passed` is True only on proof.
    max_refits : int, optional
        The most removals that a gate tries by itself.
    keep : str or list of str
        Columns that are known at the time of the decision, and so no leak of the target.
    shortcut : bool, optional
        False refits a logistic model's removals, which by default a proof decides.
    remedy : {"scorecard", "bagged", "annealed", "selective", "partitioned", "private"}, optional
        Audit a more stable version of the model.
    n_parts, n_models, alpha, epsilon : optional
        A remedy's keys. With no `remedy`, they choose theirs: `n_parts=5` is a partitioned vote.
    seed : int, optional
        Takes the place of any seed that the model leaves unset.
    controls, reference : bool, optional
        Whether to train the noise controls, and a logistic model on the same removals. By default
        the first unless the shortcut knows the model, and the second always.
    frozen_unseen : bool, optional
        States that the model's frozen or pretrained steps never saw these rows.
    model, batches, robustness, fairness : str, optional
        For a network: the options of a sweep, such as `model="linear"` or `robustness="pgd"`.
    keep_models : bool, optional
        Keep each removal's model, or with the shortcut the rows, for `Audit.score` and flipping
        sets. By default, if they take at most 1 GB.
    cache : str or Path, optional
        Keep each fit in `.oneout/` in this folder, so that a later call resumes or grows the audit.
    workers, stack_size, cluster : optional
        The number of processes, the members in one task, and a Dask scheduler's address. None of
        them changes a score.
    settings : dict, optional
        Any other key of `oneout audit`, as in `{"trainer.max_epochs": 5, "remedy.clip": 2}`.

    Returns
    -------
    Audit

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = [[0.0], [2.0], [3.0], [5.0]], ["no", "no", "yes", "yes"]
    >>> result = audit(KNeighborsClassifier(1), X, y, [[0.5], [2.4]], ["no", "yes"], "all")
    >>> result.people[["id", "decision", "flips", "flipped_without"]].values[-2:].tolist()
    [['4', 'no', 0, ''], ['5', 'no', 1, '1']]
    >>> result.score([[2.2], [9.0]])["flips"].tolist()
    [1, 0]
    """
    keys = keys_of(
        {"keep_models": None, **(settings or {})},
        max_refits=max_refits,
        shortcut=shortcut,
        **remedy_keys(remedy, n_parts=n_parts, n_models=n_models, alpha=alpha, epsilon=epsilon),
        seed=seed,
        controls=controls,
        reference=reference,
        frozen_unseen=frozen_unseen,
        model=model,
        batches=batches,
        robustness=robustness,
        fairness=fairness,
        keep_models=keep_models,
        workers=workers,
        stack_size=stack_size,
        cluster=cluster,
    )
    asked: dict[str, object] = {
        "removals": None if removals is None else str(removals),
        "threshold": threshold,
    }
    asked |= {"top": top, "bands": None if bands is None else list(bands)}
    asked |= {"amount": amount, "within": within}
    changes = Changes(remove_by, remove, add)
    asked |= chosen_perturbation(changes.flags | {"bootstrap": bootstrap}, removals)
    limits = {"max_luf": max_luf, "max_flip_rate": max_flip_rate}
    spec, options = audit_spec(
        keys, IN_MEMORY, asked | limits | model_fields(estimator, fit, deployed)
    )
    data = Arrays(
        (X_train, X_test), (y_train, y_test), ids, groups, favourable, keep, sample_weight
    ).load(spec)
    data = changes.applied(data, X_train)
    with Runner(options, None if cache is None else Path(cache).expanduser()) as runner:
        return run(spec, data, runner)
