"""From a user's data and model to a request: trial fits, controls, and the models beside it."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oneout.data.dataset import Dataset
from oneout.engine.plan import plan_audit
from oneout.engine.progress import Progress
from oneout.engine.rule import Rule
from oneout.engine.setting import Keeping
from oneout.engine.trainer import Trainer
from oneout.errors import InputError
from oneout.findings.findings import HELD
from oneout.findings.gate import USUAL_REMOVALS, Gate, GateRun
from oneout.findings.request import MAIN, Arm, Request
from oneout.learners.frozen import refuse_frozen
from oneout.learners.protocol import Preflight
from oneout.measures.decisions import Threshold
from oneout.methods.estimator import Estimator
from oneout.methods.network import Network
from oneout.methods.remedy import Remedy
from oneout.methods.rules import Model, rule_of, smallest_part_preflights
from oneout.reports.wording import Summary

REFERENCE = "logistic"


@dataclass(frozen=True)
class AuditOptions:
    """`controls=None` runs them if one model has randomness. `reference` adds a logistic model.

    A `gate` with `max_refits` chooses removals in the place of `loo_indices`.
    """

    loo_indices: Sequence[int]
    seed: int
    controls: bool | None
    reference: bool | None
    threshold: float | None
    keeps_models: bool = False
    gate: Gate | None = None

    def claims_proof(self, model: Model, data: Dataset) -> bool:
        """Whether the audit may come out exact or certified."""
        most = self.gate.max_refits if self.gate and self.gate.max_refits else len(self.loo_indices)
        return most >= data.possible_removals or model.remedy.name == "partitioned"


def prepare(
    data: Dataset,
    model: Model,
    options: AuditOptions,
    settings: Mapping[str, Any],
    trainer: Trainer,
) -> Request:
    """Try the model out on the workers, and plan its audit."""
    threshold = threshold_for(options.threshold, data.classes, data.favourable)
    model, seed = _settled(model, data, trainer.progress), options.seed
    has_reference = options.reference is not False and (
        model.name != REFERENCE or model.remedy.is_vote
    )
    models = [model, *([_reference(model, data)] if has_reference else [])]
    preflights = trainer.workers.try_out((each.name, each.preflight(data, seed)) for each in models)
    (model, *others), preflight = (
        (m.after(p) for m, p in zip(models, preflights, strict=True)),
        preflights[0],
    )
    check_preflight(model, preflight, threshold, trainer.progress)
    if options.claims_proof(model, data):
        check_provable(data, preflight, [model])
    cut_off = threshold or preflight.cut_off
    rule = replace(
        rule_of(model, data, model.keeping(options.keeps_models), threshold), cut_off=cut_off
    )
    trainer.workers.try_out(smallest_part_preflights(model, rule))
    about = _about(data, model, preflight, threshold)
    loo_indices = _removals(data, rule, preflight, options, about, trainer)
    if list(loo_indices) != list(range(len(loo_indices))):
        about["chosen_by_loss"] = True
    # Where a gate went on for long, the extras that nobody asked for would multiply its time.
    is_brief = len(loo_indices) <= len(options.loo_indices)
    is_unasked = options.controls is None and is_brief and not model.remedy.is_vote
    controls = (
        preflight.controls if options.controls or (is_unasked and preflight.is_random) else ()
    )
    arms = {MAIN: Arm(rule, plan_audit(data, seed, loo_indices, controls))}
    plain = replace(arms[MAIN].plan, controls={})
    if controls and (held := _held(model)):
        # Only small models are kept, for a later smoothing to reuse.
        is_small = held.keeping(options.keeps_models) == "all models"
        keeping: Keeping = "all models" if is_small else "no models"
        arms[HELD] = Arm(rule_of(held, data, keeping, threshold), plain)
    for other in others if options.reference or is_brief else ():
        arms[REFERENCE] = Arm(rule_of(other, data, "no models", cut_off), plain)
    described = {"dataset": data.name, "model": model.name, "seed": seed, **settings}
    return _request(data, model, arms, described, about, options.gate)


def _about(
    data: Dataset, model: Model, preflight: Preflight, threshold: Threshold | None
) -> dict[str, Any]:
    encodes = data.image_shape is None and getattr(preflight.learner, "encodes", True)
    about: dict[str, Any] = {
        "model": {"has_randomness": preflight.is_random, "encoded_by_oneout": encodes}
    }
    if preflight.frozen:
        about["frozen"] = preflight.frozen
    if preflight.fitted is not None:
        about["fitted"] = preflight.fitted.agreement(threshold)
    if (own := preflight.cut_off) is not None and threshold is None:
        about["cut_off"] = {"class": data.classes[own.outcome], "probability": own.probability}
    return about | model.about(data)


def _removals(
    data: Dataset,
    rule: Rule,
    preflight: Preflight,
    options: AuditOptions,
    about: Summary,
    trainer: Trainer,
) -> Sequence[int]:
    gate = options.gate
    check_room = partial(_check_room, rule, preflight.model_bytes * options.keeps_models)
    if gate and gate.max_refits and not gate.is_blocked(about):
        return GateRun(gate, rule, data, options.seed, trainer).removals(check_room)
    check_room(len(options.loo_indices))
    return options.loo_indices


def _check_room(rule: Rule, model_bytes: int, removals: int) -> None:
    """Each model lies once in the cache and once in the audit's folder."""
    # The parts of a partitioned model share out its rows, and a removal retrains one of them.
    models = len(rule.voters) if rule.vote and rule.vote.alpha else 1
    needed = 2 * model_bytes * models * (removals + 1)
    if needed > (free := shutil.disk_usage(Path.cwd()).free):
        raise InputError(
            f"Keeping the models would take {needed / 1e9:,.0f} GB, and {free / 1e9:,.0f} GB are "
            "free. Pass keep_models=false, or ask for fewer --removals."
        )


def _request(
    data: Dataset,
    model: Model,
    arms: Mapping[str, Arm],
    settings: dict[str, Any],
    about: Summary,
    gate: Gate | None,
) -> Request:
    rule, attacked = arms[MAIN].rule, None
    if rule.threshold is not None:
        settings["threshold"] = rule.threshold.probability
    if isinstance(model, Network):
        settings |= model.robustness.settings if model.robustness.name != "none" else {}
        attacked = None if rule.vote else model.robustness.attacked(rule.setting)
    return Request(data, arms, settings, about, attacked, gate)


def check_provable(data: Dataset, preflight: Preflight, models: Iterable[Model]) -> None:
    """Stop where one person decides something that all members share."""
    ids, labels = np.array(data.ids[: data.train_rows], object), data.labels[: data.train_rows]
    has_parts = any(model.remedy.name == "partitioned" for model in models)
    for k, name in enumerate(data.classes if has_parts and len(data.classes) > 2 else ()):
        if len(set(ids[labels == k])) == 1:
            raise InputError(
                f"Only one training person has the class {name!r}. Without them every part would "
                "change, so remedy=partitioned could prove nothing. Correct or delete their rows."
            )
    if preflight.gap_of is not None:
        raise InputError(
            f"Only the id {preflight.gap_of} has a gap, and the model takes none. So that one "
            "person decides whether it gets the columns encoded, which no exact or certified "
            "audit can allow. Fill the gap, --drop its column, or put an imputer in its pipeline."
        )


def check_preflight(
    model: Model, preflight: Preflight, threshold: Threshold | None, progress: Progress
) -> None:
    if threshold is not None and not preflight.has_probabilities:
        raise InputError(f"A threshold needs probabilities, and {model.name} has no predict_proba.")
    refuse_frozen(preflight.frozen, model.frozen_unseen)
    for note in preflight.notes:
        progress.say(note)
    if model.remedy.name == "selective" and not preflight.is_random:
        progress.say(
            f"The seed changes nothing in {model.name}, so its models will all agree and nobody "
            "will be referred. remedy=partitioned suits it better."
        )


def first_removals(removals: int | str | None, data: Dataset) -> range:
    """Return the first so many values of `loo_index`, or all of them."""
    removals = USUAL_REMOVALS if removals is None else removals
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
