"""From a user's data and model to a request: trial fits, controls, and the models beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from oneout.data.dataset import Dataset
from oneout.engine.plan import plan_audit
from oneout.engine.pool import Workers
from oneout.engine.setting import Keeping
from oneout.errors import InputError
from oneout.learners.protocol import Pilot
from oneout.measures.decisions import Threshold
from oneout.members import Control
from oneout.studies.audit.findings import HELD
from oneout.studies.audit.request import MAIN, Arm, Request
from oneout.studies.methods.estimator import Estimator
from oneout.studies.methods.network import Network
from oneout.studies.methods.remedy import Remedy
from oneout.studies.methods.rules import Model, rule_of, smallest_part_pilots
from oneout.studies.progress import Progress

REFERENCE = "logistic"


@dataclass(frozen=True)
class AuditOptions:
    """`controls=None` runs them if one model has randomness. `reference` adds a logistic model."""

    loo_indices: Sequence[int]
    seed: int
    controls: bool | None
    reference: bool
    threshold: float | None
    keeps_models: bool = False


@dataclass(frozen=True)
class Prepared:
    """A request, and what the trial fits of its model showed."""

    request: Request
    pilot: Pilot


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
    model = _settled(model, data, progress)
    has_reference = options.reference and (model.name != REFERENCE or model.remedy.is_vote)
    models = [model, *([_reference(model, data)] if has_reference else [])]
    pilots = workers.try_out((each.name, each.pilot(data, options.seed)) for each in models)
    (model, *others), pilot = (m.after(p) for m, p in zip(models, pilots, strict=True)), pilots[0]
    check_pilot(model, pilot, threshold, progress)
    rule = rule_of(model, data, model.keeping(options.keeps_models), threshold)
    workers.try_out(smallest_part_pilots(model, rule))

    controls = _controls(model, pilot, options)
    arms = {MAIN: Arm(rule, plan_audit(data, options.seed, options.loo_indices, controls))}
    if controls and (held := _held(model)):
        # Only small models are kept, for a later smoothing to reuse.
        is_small = held.keeping(options.keeps_models) == "all models"
        keeping: Keeping = "all models" if is_small else "no models"
        arms[HELD] = Arm(rule_of(held, data, keeping, threshold), plain)
    for other in others:
        arms[REFERENCE] = Arm(rule_of(other, data, "no models", threshold), plain)
    described = {"dataset": data.name, "model": model.name, "seed": options.seed, **settings}
    return Prepared(_request(data, model, pilot, arms, described), pilot)


def _controls(model: Model, pilot: Pilot, options: AuditOptions) -> tuple[Control, ...]:
    unasked = options.controls is None and pilot.is_random and not model.remedy.is_vote
    return pilot.controls if options.controls or unasked else ()


def _request(
    data: Dataset, model: Model, pilot: Pilot, arms: Mapping[str, Arm], settings: dict[str, Any]
) -> Request:
    rule, attacked = arms[MAIN].rule, None
    if rule.threshold is not None:
        settings["threshold"] = rule.threshold.probability
    if isinstance(model, Network):
        settings |= model.robustness.settings if model.robustness.name != "none" else {}
        attacked = None if rule.vote else model.robustness.attacked(rule.setting)
    encodes = data.image_shape is None and getattr(pilot.learner, "encodes", True)
    about = {"model": {"has_randomness": pilot.is_random, "encoded_by_oneout": encodes}}
    return Request(data, arms, settings, about | model.about(data), attacked)


def check_pilot(
    model: Model, pilot: Pilot, threshold: Threshold | None, progress: Progress
) -> None:
    if threshold is not None and not pilot.has_probabilities:
        raise InputError(f"A threshold needs probabilities, and {model.name} has no predict_proba.")
    for note in pilot.notes:
        progress.say(note)
    if model.remedy.name == "selective" and not pilot.is_random:
        progress.say(
            f"The seed changes nothing in {model.name}, so its models will all agree and nobody "
            "will be referred. remedy=partitioned suits it better."
        )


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


def _settled(model: Model, data: Dataset, progress: Progress) -> Model:
    if isinstance(model, Estimator):
        return model.for_data(data)
    settled = model.for_data(data)
    if (radius := settled.robustness.radius) != model.robustness.radius:
        progress.say(
            f"The paper's rule gives an attack radius of {radius:.3g}. If that is too small to "
            "matter for your encoded features, set robustness.radius."
        )
    return settled


def _held(model: Model) -> Network | None:
    """Return the same network with its batches held, where that makes a difference."""
    if isinstance(model, Estimator) or model.recipe.batches == HELD or model.recipe.privacy:
        return None
    return replace(model, recipe=replace(model.recipe, batches="held"))


def _reference(model: Model, data: Dataset) -> Model:
    """Solving a logistic model exactly on pixels would take longer than the network does."""
    if isinstance(model, Estimator) or data.image_shape is None:
        return Estimator(REFERENCE)
    linear = replace(model.recipe, hidden=(), filters=(), pretrained=None, privacy=None)
    plain = replace(model.robustness, name="none", objective=None)
    return Network(
        REFERENCE, linear, plain, model.fairness, Remedy(), model.device, steps=model.steps
    )
