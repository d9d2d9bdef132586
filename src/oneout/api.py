"""The Python calls. They write nothing unless asked."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import escape
from sklearn.base import clone

from oneout.cli.audit_config import Scope, audit_config, model_settings, named_model, options_of
from oneout.cli.overrides import overrides_of
from oneout.cli.progress import progress_bar
from oneout.cli.recipes import network_of, remedy_of, resources_of
from oneout.cli.schema import AuditConfig
from oneout.data.arrays import Pair, dataset_of
from oneout.data.dataset import Dataset
from oneout.data.repeats import check_copies
from oneout.data.tables.leaks import leaking_columns
from oneout.engine.pool import Workers
from oneout.engine.trainer import Trainer
from oneout.errors import InputError
from oneout.findings.findings import Findings, findings_of
from oneout.findings.outside import (
    Described,
    by_labels,
    outside_trials,
    people_of,
    probabilities_of,
)
from oneout.methods.estimator import Estimator
from oneout.methods.remedy import OWN_KEYS
from oneout.methods.rules import Model
from oneout.reports.page import render_report
from oneout.reports.wording import headline
from oneout.runner.planning import prepare, threshold_for
from oneout.storage.folder import write_folder

FILE_KEYS = ("keep_models", "output_dir", "dataset.test_share", "dataset.image_size")


class Audit(Findings):
    """An audit's result. In a notebook it shows its report.

    `summary` is a dictionary. `people` has a row for each training row and then each test row, and
    `removals` has one for each removal. docs/files.md explains the keys and columns.
    """

    def save(self, folder: str | Path) -> Path:
        """Write the audit's folder, with its report, and return its path."""
        write_folder(self, Path(folder))
        return Path(folder)

    def __repr__(self) -> str:
        return f"<Audit: {headline(self.summary)}>"

    def _repr_html_(self) -> str:
        page = escape(
            render_report(self.summary, self.people, self.removals, self.exhibits).decode()
        )
        frame = 'title="Audit" sandbox="allow-scripts" width="100%" height="700" frameborder="0"'
        return f'<iframe {frame} srcdoc="{page}"></iframe>'


def audit(
    estimator: Any,
    X_train: Any,
    y_train: Any,
    X_test: Any,
    y_test: Any,
    removals: int | str | None = None,
    *,
    ids: Pair | None = None,
    groups: Any = None,
    favourable: object = None,
    threshold: float | None = None,
    max_luf: float | None = None,
    max_flip_rate: float | None = None,
    keep: str | Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    **keys: Any,
) -> Audit:
    """Refit a model without each of `removals` training rows (100), or "all", and see who flips.

    `estimator` is a scikit-learn classifier, a built-in model's name, or a function of the numbers
    of features and classes that returns a `torch.nn.Module`. X is [row, feature], as an array or a
    data frame. `ids` is a pair, for the training and the test rows; rows with one id are removed
    together. `groups` is such a pair too, or names columns of X. Series and data frames are
    matched by their labels. If the estimator is fitted, the baseline is held against it.

    `max_luf` and `max_flip_rate` are a gate, whose verdict is in `summary["gate"]`. With no
    `removals`, it tries as many as it needs. `keep` names columns that are no leak of the target.

    Other keywords are the keys of `oneout audit`, such as `seed`, `controls`, `remedy` and
    `workers`. `settings` takes those with dots, as in `{"trainer.max_epochs": 5}`.

    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = [[0.0], [2.0], [3.0], [5.0]], ["no", "no", "yes", "yes"]
    >>> result = audit(KNeighborsClassifier(1), X, y, [[0.5], [2.4]], ["no", "yes"], "all")
    >>> result.people[["id", "decision", "flips", "flipped_without"]].values[-2:].tolist()
    [['4', 'no', 0, ''], ['5', 'no', 1, '1']]
    """
    keys = {**(settings or {}), **keys}
    if idle := [key for key in FILE_KEYS if key in keys]:
        raise InputError(f"The key {idle[0]} applies only to the command `oneout audit`.")
    if dotless := [key for key in keys if any(key in own for own in OWN_KEYS.values())]:
        raise InputError(f'Give {dotless[0]} as settings={{"remedy.{dotless[0]}": …}}.')
    config = audit_config(overrides_of(keys))
    data, targets = dataset_of(
        (X_train, X_test), (y_train, y_test), ids, groups, favourable, config.dataset.split_seed
    )
    model = _model(estimator, targets, config, data)
    described = model_settings(model, config, data, keys)
    scope, kept = Scope(removals, max_luf, max_flip_rate), _columns(keep, data)
    leaks = leaking_columns(data, kept) if scope.is_gated else ()
    options = options_of(config, scope, data, threshold, giveaways=leaks)
    if not config.dataset.natural_repeats:
        check_copies(data)
    resources = resources_of(config, [model.device])
    with progress_bar() as bar, Workers(resources, bar.advance, model.preload) as workers:
        trainer = Trainer(workers, bar)
        return Audit(**vars(prepare(data, model, options, described, trainer).run(trainer)))


def _columns(names: str | Sequence[str], data: Dataset) -> list[str]:
    """An array's columns are named by their positions."""
    named = [str(name) for name in ([names] if isinstance(names, str | int) else names)]
    if absent := set(named) - set(map(str, pd.DataFrame(data.features[:1]))):
        raise InputError(f"keep names {min(absent)!r}, which is no column of X.")
    return named


def _model(estimator: Any, targets: tuple[Any, ...], config: AuditConfig, data: Dataset) -> Model:
    if isinstance(estimator, str):
        return named_model(estimator, config, data, Path.cwd())
    if hasattr(estimator, "get_params") and not isinstance(estimator, type):
        make = partial(clone, clone(estimator))
        name = type(estimator).__name__
        return Estimator(name, make, targets, remedy_of(config), config.frozen_unseen, estimator)
    if callable(estimator) and not hasattr(estimator, "fit") and not hasattr(estimator, "_modules"):
        return network_of(
            getattr(estimator, "__name__", "network"), config, data, Path.cwd(), estimator
        )
    raise InputError(
        "The model must be an instance of a scikit-learn classifier, a built-in model's name, or a "
        f"function (n_features, n_classes) that builds a new torch module; got {estimator!r:.80}."
    )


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
    exhaustive: bool = False,
) -> Audit:
    """Audit the predictions of models that were trained anywhere else.

    `baseline` holds probabilities as [person, class], or as [person] for the second of two classes.
    `without` holds one such array for each removal. `labels`, `ids`, `is_train` and `groups` have a
    value for each person. Everyone counts as unseen unless `is_train` says otherwise, and then
    `removed` gives the id that each removal left out. `exhaustive` says that none is missing.

    >>> from_scores([0.9, 0.6, 0.1], [[0.8, 0.4, 0.2], [0.9, 0.7, 0.1]]).people["flips"].tolist()
    [0, 1, 0]
    """
    described = Described(labels, ids, is_train, removed, groups, classes, favourable, exhaustive)
    baseline, without, described = by_labels(baseline, without, described)
    scores = probabilities_of(baseline, without)
    people = people_of(scores[0], described)
    rule = threshold_for(threshold, people.classes, people.favourable)
    settings = {"dataset": "scores", "model": "trained elsewhere"}
    about = {"settings": settings | ({"threshold": threshold} if rule else {}), "outside": True}
    return Audit(**vars(findings_of(outside_trials(people, scores, described, rule), about)))
