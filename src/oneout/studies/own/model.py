"""From a user's data and model to a request: trial fits, controls, and the models beside it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from oneout.data.dataset import Dataset
from oneout.data.encoding import TableEncoder
from oneout.engine.plan import plan_audit
from oneout.engine.pool import Workers
from oneout.engine.setting import Setting
from oneout.errors import InputError
from oneout.learners.built_in import built_in_estimator
from oneout.learners.estimator import EstimatorLearner
from oneout.learners.estimator_pilot import pilot_estimator
from oneout.learners.network import NetworkLearner
from oneout.learners.protocol import Pilot
from oneout.measures.decisions import Threshold
from oneout.studies.audit.findings import HELD
from oneout.studies.progress import Progress
from oneout.studies.audit.request import MAIN, Arm, Request
from oneout.training.recipe import Recipe

REFERENCE = "logistic"


@dataclass(frozen=True)
class ModelChoice:
    """The model to audit.

    With a `recipe` it is a network, and otherwise an estimator. With no `factory` it is the
    built-in one of that `name`. `targets` are the labels that an estimator gets, if not 0, 1, ….
    """

    name: str
    recipe: Recipe | None = None
    factory: Callable[..., Any] | None = None
    targets: tuple[Any, ...] | None = None

    @property
    def preload(self) -> tuple[str, ...]:
        """The slow imports, which a worker can make before it has a task."""
        return (__name__, *(["oneout.training.fit"] if self.recipe else []))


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
    """A request, with its model's trial fits and, for a network, the encoding of its features."""

    request: Request
    pilot: Pilot
    encoder: TableEncoder


def prepare(
    data: Dataset,
    model: ModelChoice,
    options: AuditOptions,
    settings: Mapping[str, Any],
    workers: Workers,
    progress: Progress,
) -> Prepared:
    """Try the model out on the workers, and plan its audit."""
    threshold = threshold_for(options.threshold, data.classes, data.favourable)
    plain = plan_audit(data, options.seed, options.loo_indices)
    encoder = TableEncoder().fit(data.take(np.arange(data.train_rows)))
    own = data
    if model.recipe is not None:
        own = replace(
            data, features=np.ascontiguousarray(encoder.transform(data.features), np.float32)
        )
    pilots = {model.name: _pilot(model, own, encoder.width, options.seed)}
    if options.reference and model.name != REFERENCE:
        pilots[REFERENCE] = _pilot(ModelChoice(REFERENCE), data, encoder.width, options.seed)
    pilot, *others = workers.try_out(pilots)
    if threshold is not None and not pilot.has_probabilities:
        raise InputError(f"A threshold needs probabilities, and {model.name} has no predict_proba.")
    for note in pilot.notes:
        progress.say(note)
    with_controls = pilot.is_random if options.controls is None else options.controls
    plan = plan_audit(data, options.seed, options.loo_indices, pilot.controls * with_controls)
    arms = {MAIN: Arm(Setting.here(own, pilot.learner, options.keeps_models), plan, pilot.seconds)}
    learner = pilot.learner
    if with_controls and isinstance(learner, NetworkLearner) and learner.recipe.batches != HELD:
        held = replace(learner, recipe=replace(learner.recipe, batches="held"))
        arms[HELD] = Arm(Setting.here(own, held), plain, pilot.seconds)
    for other in others:
        arms[REFERENCE] = Arm(Setting.here(data, other.learner), plain, other.seconds)
    described = {"dataset": data.name, "model": model.name, "seed": options.seed, **settings}
    if threshold is not None:
        described["threshold"] = threshold.probability
    encodes = not isinstance(learner, EstimatorLearner) or learner.encodes
    about = {"model": {"has_randomness": pilot.is_random, "encoded_by_oneout": encodes}}
    return Prepared(Request(arms, described, threshold, about), pilot, encoder)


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


def _pilot(model: ModelChoice, data: Dataset, width: int, seed: int) -> Callable[[], Pilot]:
    classes = len(data.classes)
    if model.recipe is not None:
        return partial(
            NetworkLearner(model.recipe, width, classes, model.factory).pilot, data, seed
        )
    make = model.factory or partial(built_in_estimator, model.name, width, classes)
    learner = EstimatorLearner(make, model.targets or tuple(range(classes)), model.factory is None)
    return partial(pilot_estimator, learner, data, seed)
