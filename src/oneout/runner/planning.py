"""From a spec to a job: trial fits, the removals, the controls and the reference models."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from oneout.data.dataset import Dataset
from oneout.data.jitter import jitter_units
from oneout.engine.plan import Plan
from oneout.engine.rule import Rule
from oneout.errors import InputError, NoShortcutError
from oneout.findings.findings import HELD
from oneout.findings.gate import Gate
from oneout.learners.frozen import refuse_frozen
from oneout.learners.protocol import Preflight
from oneout.measures.quota import Quota
from oneout.measures.rules import CutOff, DecisionRule
from oneout.members import Member, as_on_a_worker
from oneout.methods.as_given import check_as_given
from oneout.methods.estimator import Estimator, linear_model
from oneout.methods.model import Model
from oneout.methods.network import Network
from oneout.perturbations.base import Perturbation
from oneout.perturbations.controls import JITTER
from oneout.perturbations.one_out import ONE_OUT
from oneout.reports.remedies import SCORE
from oneout.reports.wording import no_shortcut
from oneout.runner.data import AuditData
from oneout.runner.gate_rounds import GateRounds
from oneout.runner.job import Job, Output, Retrainings
from oneout.runner.models import settings_of
from oneout.runner.runner import Runner
from oneout.spec.audit import AuditSpec
from oneout.summary import About, Points

if TYPE_CHECKING:
    from oneout.runner.exact import Prover

SMALL_MODELS = 10**9
"""With `keep_models=None`, the models are kept if all take no more bytes than this."""


def plan_job(spec: AuditSpec, data: AuditData, model: Model, runner: Runner, output: Output) -> Job:
    """Try the model out on the workers, and plan its audit. A gate trains its removals here."""
    rows, remedy, workers = data.rows, spec.remedy, runner.trainer.workers
    model = _settled(spec, model, rows, runner)
    linear = linear_model(rows)
    has_reference = spec.reference is not False and (model.name != linear or remedy.is_ensemble)
    models = [model, *([_reference(model, rows)] if has_reference else [])]
    checks = workers.try_out((each.name, each.preflight(rows, spec.seed)) for each in models)
    (model, *others), checked = (m.after(c) for m, c in zip(models, checks, strict=True)), checks[0]
    check_preflight(spec, model, checked, rows, runner)
    runner.say(remedy.objection(model, checked) or "")

    decision, keeps = spec.decision_rule(rows, checked.decision), runner.options.keep_models
    about = _about(rows, model, checked, decision) | data.about
    gate = Gate(spec.limits, data.leaks) if spec.limits else None
    asked, stats, exact = spec.loo_indices(rows), None, None
    try:
        if spec.takes_all(rows) and not remedy.is_ensemble:
            exact = _prover(spec, data, model, checked, decision, runner).audited()
    except NoShortcutError as error:
        if str(error):
            about["no_shortcut"] = str(error)
        if str(error) and not isinstance(decision, Quota):
            about["model"].pop("has_one_optimum", None)
        runner.say(no_shortcut(about))

    if keeps is None:
        models_bytes = _all_bytes(spec, checked.model_bytes, spec.most_removals(rows))
        keeps = (8 * rows.features.size if exact else models_bytes) <= SMALL_MODELS
    rule = exact.rule if exact else remedy.rule(model, rows, model.keeping(keeps), decision)
    workers.try_out(remedy.trial_fits(model, rule, rows))
    check_room = partial(_check_room, spec, checked.model_bytes * keeps, runner.workspace)
    if exact:
        loo_indices, stats = exact.plan.removals.indices, exact.stats
    elif gate and spec.gate_refits and not gate.is_blocked(about):
        loo_indices, stats = GateRounds(spec, rule, rows, runner.trainer, keeps).removals(
            check_room
        )
    else:
        check_room(len(loo_indices := asked))
    if list(loo_indices) != list(range(len(loo_indices))):
        about["chosen_by_loss"] = True

    # Where a gate went on for long, the extras that nobody asked for would multiply its time.
    is_brief = len(loo_indices) <= len(asked)
    controls = _controls(spec, model, checked, rows, is_brief and not remedy.is_ensemble)
    plan = spec.plan(rows, loo_indices, controls)
    references, plain = {}, Plan(plan.baseline, plan.removals)
    if controls and spec.perturbation.only_removes and (held := _held(model)):
        references[HELD] = Retrainings(remedy.rule(held, rows, "no models", decision), plain)
    for other, its_checks in zip(others, checks[1:], strict=True):
        try:
            prover = _prover(spec, data, other, its_checks, decision.for_other_model, runner)
            references |= prover.references(linear, plain)
        except NoShortcutError:
            if spec.reference or is_brief:
                reference = Rule((other.voter(rows, "no models"),), None, decision.for_other_model)
                references[linear] = Retrainings(reference, plain)

    if keeps and output.commands is not None:
        runs_code = not exact and (isinstance(model, Estimator) or model.factory is not None)
        score = {"score": SCORE + " --trust-model" * runs_code}
        output = replace(output, commands={**output.commands, **score})
    robustness = model.robustness if isinstance(model, Network) and not rule.vote else None
    return Job(
        data=rows,
        main=Retrainings(rule, plan, stats, exact.shortcut if exact else None),
        settings=settings_of(spec, data, model),
        about=about,
        references=references,
        attacked=robustness.attacked(rule.setting) if robustness else None,
        gate=gate,
        inputs=data.inputs() if keeps and data.inputs else None,
        spec=spec,
        output=output,
        points=_points(model, rows, spec.seed) if rule.vote is None else None,
    )


def _points(model: Model, rows: Dataset, seed: int) -> Points | None:
    """More points are better, so they are for the favourable class."""
    if not isinstance(model, Estimator) or model.tried is None or model.tried.recipe is None:
        return None
    from oneout.learners.points import points_of
    from oneout.learners.scorecard import is_scorecard

    if model.tried.takes_width or not is_scorecard(model.tried.template()):
        return None
    with as_on_a_worker():
        fitted = model.tried.fit_one(rows, Member(seed))
    positive = fitted.class_of[fitted.estimator.classes_[1]] if rows.classes else None
    sign = 1 if positive == rows.people.wanted else -1
    return points_of(fitted.estimator, rows.take(np.arange(rows.train_rows)), sign)


def _controls(
    spec: AuditSpec, model: Model, preflight: Preflight, rows: Dataset, are_cheap: bool
) -> Sequence[Perturbation]:
    """Jitter is the control for a model that neither a seed nor an order moves."""
    if spec.controls is False or not (spec.controls or are_cheap):
        return ()
    if preflight.is_random:
        return model.controls
    is_asked, has_no_shortcut = bool(spec.controls), preflight.no_shortcut is not None
    jitters = has_no_shortcut and not spec.remedy.is_ensemble and bool(jitter_units(rows))
    return [*model.controls * is_asked, *[JITTER] * jitters]


def _prover(
    spec: AuditSpec,
    data: AuditData,
    model: Model,
    preflight: Preflight,
    decision: DecisionRule,
    runner: Runner,
) -> "Prover":
    if not spec.shortcut or spec.perturbation != ONE_OUT:
        raise NoShortcutError("")
    if isinstance(decision, Quota) and preflight.no_shortcut != "":
        raise NoShortcutError("under a quota, each decision depends on everyone else's score")
    if preflight.no_shortcut is not None:
        raise NoShortcutError(preflight.no_shortcut)
    if ONE_OUT.takes_all(data.rows, preflight.gap_rows) is not None or data.misreading:
        raise NoShortcutError(
            "one person decides how the columns are read. --removals all says how to settle that"
        )
    # A network's audit has no other use for these modules, which are slow to import.
    from oneout.runner.exact import Prover

    rule = Rule((model.voter(data.rows, "all but controls"),), None, decision)
    return Prover(spec, data.rows, rule, runner.trainer)


def check_preflight(
    spec: AuditSpec, model: Model, preflight: Preflight, rows: Dataset, runner: Runner
) -> None:
    """Refuse a model that its trial fits show to be unfit for this audit."""
    check_probabilities(spec, model, preflight, rows)
    if spec.remedy.averages and isinstance(
        cut := spec.decision_rule(rows, preflight.decision), CutOff
    ):
        raise InputError(
            f"{model.name} has a cut-off of its own, which a mean of its probabilities would not "
            f"learn anew. Fix it beforehand with --threshold {as_threshold(cut, rows):.6g}."
        )
    refuse_frozen(preflight.frozen, spec.frozen_unseen)
    runner.say(*preflight.notes)
    check_provable(spec, preflight, rows)
    check_as_given(model, preflight.learner, rows, runner.trainer.workers)


def as_threshold(cut: CutOff, rows: Dataset) -> float:
    return cut.probability if cut.outcome == rows.people.wanted else 1 - cut.probability


def check_probabilities(spec: AuditSpec, model: Model, preflight: Preflight, rows: Dataset) -> None:
    needs = [f"--{flag} needs" for flag in spec.rule_settings]
    needs += [f"remedy={spec.remedy.name} averages"] * spec.remedy.averages
    if needs and rows.classes and not preflight.has_probabilities:
        raise InputError(f"{needs[0]} probabilities, and {model.name} has no predict_proba.")


def check_provable(spec: AuditSpec, preflight: Preflight, rows: Dataset) -> None:
    """Refuse a claim of proof where one person decides something that all members share."""
    spec.remedy.check_provable(rows)
    name = spec.perturbation.takes_all(rows, preflight.gap_rows)
    if spec.claims_proof(rows) and name is not None:
        is_person = spec.perturbation.takes_one_person
        found = (
            f"Only the id {name} has a gap"
            if is_person
            else f"No gap is left {spec.perturbation.under(name)}"
        )
        raise InputError(
            f"{found}, and the model takes none. So that one removal decides whether it gets the "
            "columns encoded, which no exact or certified audit can allow. Fill the gap, --drop "
            "its column, or put an imputer in its pipeline."
        )


def _about(rows: Dataset, model: Model, preflight: Preflight, decision: DecisionRule) -> About:
    encodes = rows.image_shape is None and getattr(preflight.learner, "encodes", True)
    about: About = {"model": {"has_randomness": preflight.is_random, "encoded_by_oneout": encodes}}
    if preflight.no_shortcut is None:
        about["model"]["has_one_optimum"] = True
    if preflight.frozen:
        about["frozen"] = preflight.frozen
    if preflight.fitted is not None:
        about["fitted"] = preflight.fitted.agreement(decision.among(rows.ids[rows.train_rows :]))
    if isinstance(decision, CutOff):
        about["cut_off"] = {
            "class": rows.classes[decision.outcome],
            "probability": decision.probability,
        }
    return about | model.about(rows)


def _all_bytes(spec: AuditSpec, model_bytes: int, removals: int) -> int:
    return model_bytes * spec.remedy.models_per_removal * (removals + 1)


def _check_room(spec: AuditSpec, model_bytes: int, workspace: Path | None, removals: int) -> None:
    """Each model lies once in the cache and once in the audit's folder."""
    if workspace is None or not workspace.exists():
        return
    needed = 2 * _all_bytes(spec, model_bytes, removals)
    if needed > (free := shutil.disk_usage(workspace).free):
        raise InputError(
            f"Keeping the models would take {needed / 1e9:,.0f} GB, and {free / 1e9:,.0f} GB are "
            "free. Pass keep_models=false, or ask for fewer --removals."
        )


def _settled(spec: AuditSpec, model: Model, rows: Dataset, runner: Runner) -> Model:
    settled = spec.remedy.settled(model, rows)
    if isinstance(settled, Network) and settled.robustness.is_radius_found:
        runner.say(
            f"The paper's rule gives an attack radius of {settled.robustness.radius:.3g}. If that "
            "is too small to matter for your encoded features, set robustness.radius."
        )
    return settled


def _held(model: Model) -> Network | None:
    """Return the same network with its batches held, where that makes a difference."""
    if isinstance(model, Estimator) or model.recipe.batches == HELD or model.budget:
        return None
    return replace(model, recipe=replace(model.recipe, batches="held"))


def _reference(model: Model, rows: Dataset) -> Model:
    """Solving a logistic model exactly on pixels would take longer than the network does."""
    if isinstance(model, Estimator) or rows.image_shape is None:
        return Estimator(linear_model(rows))
    linear = replace(model.recipe, hidden=(), filters=(), pretrained=None, privacy=None)
    plain = model.robustness.changed(name="none", objective=None)
    return Network("logistic", linear, plain, model.fairness, model.device, steps=model.steps)
