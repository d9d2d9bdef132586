"""From a user's data and model to a request: trial fits, controls, and the models beside it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from oneout.data.dataset import Dataset
from oneout.data.encoding import TableEncoder, encoded
from oneout.engine.plan import plan_audit
from oneout.engine.pool import Workers
from oneout.engine.setting import Keeping, Setting
from oneout.errors import InputError
from oneout.learners.built_in import built_in_estimator
from oneout.learners.estimator import EstimatorLearner
from oneout.learners.estimator_pilot import pilot_estimator
from oneout.learners.network import NetworkLearner
from oneout.learners.protocol import Pilot
from oneout.measures.decisions import Threshold
from oneout.studies.audit.findings import HELD
from oneout.studies.audit.request import MAIN, Arm, Request
from oneout.studies.methods.network import Network
from oneout.studies.progress import Progress

REFERENCE = "logistic"


@dataclass(frozen=True)
class Estimator:
    """With no `factory`, the built-in one of that name. `targets` replace the labels 0, 1, …."""

    name: str
    factory: Callable[[], Any] | None = None
    targets: tuple[Any, ...] | None = None

    preload = (__name__,)
    """The slow imports, which a worker can make before it has a task."""


Model = Estimator | Network


@dataclass(frozen=True)
class AuditOptions:
    """`controls=None` runs them if the model has randomness. `reference` adds a logistic model."""

    loo_indices: Sequence[int]
    seed: int
    controls: bool | None
    reference: bool
    threshold: float | None
    keeps_models: bool = False


@dataclass(frozen=True)
class Prepared:
    """A request, with its model's trial fits and, for a network, the encoding of a table."""

    request: Request
    pilot: Pilot
    encoder: TableEncoder | None


def prepare(
    data: Dataset,
    model: Model,
    options: AuditOptions,
    settings: Mapping[str, Any],
    workers: Workers,
    progress: Progress,
) -> Prepared:
    """Try the model out on the workers, and plan its audit."""
    threshold = threshold_for(options.threshold, data.classes, data.favourable)
    plain = plan_audit(data, options.seed, options.loo_indices)
    matrix, encoder = data, None
    if data.image_shape is None and isinstance(model, Network):
        matrix, encoder = encoded(data)
    elif data.image_shape is None:
        encoder = TableEncoder().fit(data.take(np.arange(data.train_rows)))
    models = [
        model,
        *([_reference(model, data)] if options.reference and model.name != REFERENCE else []),
    ]
    fed = [matrix if isinstance(each, Network) else data for each in models]
    if isinstance(model, Network):
        given = model.robustness.radius
        models[0] = model = model.for_data(fed[0])
        if (radius := model.robustness.radius) != given:
            progress.say(
                f"The paper's rule gives an attack radius of {radius:.3g}. If that is too small to "
                "matter for your encoded features, set robustness.radius."
            )
    width = encoder.width if encoder else data.features.shape[1]
    pilot, *others = workers.try_out(
        (each.name, _pilot(each, own, width, options.seed))
        for each, own in zip(models, fed, strict=True)
    )
    if threshold is not None and not pilot.has_probabilities:
        raise InputError(f"A threshold needs probabilities, and {model.name} has no predict_proba.")
    for note in pilot.notes:
        progress.say(note)
    with_controls = pilot.is_random if options.controls is None else options.controls
    plan = plan_audit(data, options.seed, options.loo_indices, pilot.controls * with_controls)
    described = {"dataset": data.name, "model": model.name, "seed": options.seed, **settings}
    if threshold is not None:
        described["threshold"] = threshold.probability
    learner, attacked = pilot.learner, None
    if isinstance(model, Network):
        assert isinstance(learner, NetworkLearner)
        robustness, is_robust = model.robustness, model.robustness.name != "none"
        is_kept = options.keeps_models or robustness.radius is not None
        keeping: Keeping = "all but controls" if is_kept else "no models"
        if is_kept and learner.is_perceptron:
            # They are small, and a later smoothing can then reuse the controls too.
            keeping = "all models"
        arms = {MAIN: Arm(robustness.setting(fed[0], learner, keeping), plan)}
        if with_controls and learner.recipe.batches != HELD:
            held = replace(learner, recipe=replace(learner.recipe, batches="held"))
            arms[HELD] = Arm(
                robustness.setting(fed[0], held, keeping if learner.is_perceptron else "no models"),
                plain,
            )
        attacked = robustness.attacked(arms[MAIN].setting)
        described |= robustness.settings if is_robust else {}
    else:
        keeping = "all but controls" if options.keeps_models else "no models"
        arms = {MAIN: Arm(Setting.here(fed[0], learner, keeping), plan)}
    for other in others:
        arms[REFERENCE] = Arm(Setting.here(fed[1], other.learner), plain)
    encodes = encoder is not None and getattr(learner, "encodes", True)
    about = {"model": {"has_randomness": pilot.is_random, "encoded_by_oneout": encodes}}
    return Prepared(Request(arms, described, threshold, about, attacked), pilot, encoder)


def first_removals(removals: int | str, data: Dataset) -> range:
    """Return the first so many values of `loo_index`, or all of them."""
    if removals == "all":
        return range(data.possible_removals)
    if not str(removals).isdecimal() or int(removals) < 1:
        raise InputError(f"The number of removals must be 1 or more, or all; got {removals}.")
    return range(min(int(removals), data.possible_removals))


def threshold_for(
    probability: float | None, classes: Sequence[str], favourable: int | None
) -> Threshold | None:
    """A threshold is on the favourable class, or else on the second."""
    if probability is None:
        return None
    if not 0 < probability < 1:
        raise InputError(f"The threshold must lie between 0 and 1, got {probability}.")
    if len(classes) != 2:
        raise InputError(f"A threshold needs two classes, and there are {len(classes)}.")
    return Threshold(1 if favourable is None else favourable, float(probability))


def _reference(model: Model, data: Dataset) -> Model:
    """Solving a logistic model exactly on pixels would take longer than the network does."""
    if isinstance(model, Estimator) or data.image_shape is None:
        return Estimator(REFERENCE)
    linear = replace(model.recipe, hidden=(), filters=(), pretrained=None)
    return Network(
        REFERENCE, linear, replace(model.robustness, name="none", objective=None), model.fairness
    )


def _pilot(model: Model, data: Dataset, width: int, seed: int) -> Callable[[], Pilot]:
    classes = len(data.classes)
    if isinstance(model, Network):
        return partial(model.learner(data).pilot, data, seed)
    make = model.factory or partial(built_in_estimator, model.name, width, classes)
    are_pixels = data.image_shape is not None
    encodes = model.factory is None and not are_pixels
    targets = model.targets or tuple(range(classes))
    return partial(
        pilot_estimator, EstimatorLearner(make, targets, encodes, are_pixels), data, seed
    )
