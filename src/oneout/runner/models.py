"""The model that a spec names, and the keys that describe it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from oneout.errors import InputError, NoShortcutError
from oneout.learners.user_code import Factory, TrainingFunction, UserCode, code_of_object
from oneout.methods.estimator import BUILT_IN, LINEAR, Estimator, linear_model, scorecard_model
from oneout.methods.model import Model
from oneout.methods.network import Network
from oneout.methods.placing import placed
from oneout.methods.recipes import recipe_of
from oneout.perturbations.one_out import ONE_OUT
from oneout.runner.data import AuditData
from oneout.runner.saved_model import load_saved, names_saved_model
from oneout.spec.audit import AuditSpec, name_of
from oneout.spec.data import DataSet
from oneout.summary import Settings


def model_of(spec: AuditSpec, data: AuditData) -> Model:
    """Return the model with its remedy applied, on the device that it should train on."""
    model = _network(spec, data) if spec.is_network else _estimator(spec, data)
    model = spec.remedy.applied(model, data.rows)
    return (
        placed(model, spec.trainer.accelerator, data.rows) if isinstance(model, Network) else model
    )


def settings_of(spec: AuditSpec, data: AuditData, model: Model) -> Settings:
    """Return the keys that can change a result, as a user would type them."""
    source, is_data_set = spec.dataset, isinstance(spec.dataset, DataSet)
    described = {
        "dataset": source.name if isinstance(source, DataSet) else data.rows.name,
        "model": model.name,
        "seed": spec.seed,
        "dataset.split_seed": source.split_seed,
        **data.settings,
        "amount": spec.is_amount or None,
        **spec.rule_settings,
        "frozen_unseen": spec.frozen_unseen or None,
        "dataset.natural_repeats": (source.natural_repeats and not is_data_set) or None,
    }
    described |= {} if spec.perturbation == ONE_OUT else spec.perturbation.settings(data.rows)
    trained = model.settings(data.rows) | spec.remedy.settings(model)
    is_compared = is_data_set or source.dev_share is not None
    if isinstance(model, Network) and (is_compared or model.robustness.name != "none"):
        trained |= model.robustness.settings
    given = {key: value for key, value in (described | trained).items() if value is not None}
    return given | trained if is_data_set else given


def _estimator(spec: AuditSpec, data: AuditData) -> Estimator:
    from oneout.learners.skorch_nets import picklable_copy

    given, folder = spec.estimator, spec.base_folder
    deployed, saved = spec.deployed, Settings()
    if isinstance(deployed, str):
        deployed, saved["deployed"] = load_saved(deployed, folder)
    deployed = picklable_copy(deployed)
    named = partial(Estimator, frozen_unseen=spec.frozen_unseen, deployed=deployed, saved=saved)
    if isinstance(spec.fit, str):
        return named(str(function := TrainingFunction.named(spec.fit, folder)), function)
    if spec.fit is not None:
        from oneout.learners.function_model import FunctionModel

        make = partial(FunctionModel, spec.fit)
        return named(name_of(spec.fit), make, data.targets, code=code_of_object(make))
    if isinstance(given, str):
        if given == "scorecard":
            return replace(scorecard_model(data.rows), deployed=deployed, saved=saved)
        if given in BUILT_IN:
            return named(linear_model(data.rows) if given in LINEAR else given)
        if not names_saved_model(given, folder):
            if ":" in given:
                return named(str(factory := Factory.named(given, folder)), factory)
            known = ", ".join(("network", *BUILT_IN))
            raise InputError(
                f"The model must be {known}, module:factory or a saved model; got {given}."
            )
        given, saved["saved_model"] = load_saved(given, folder)
    return _of_object(named(name_of(given), None, data.targets, given=given))


def _of_object(model: Estimator) -> Estimator:
    from oneout.learners.cloning import clone
    from oneout.learners.linear_recipe import built, linear_recipe
    from oneout.learners.skorch_nets import picklable_copy, refuse_trained_modules

    if not hasattr(model.given, "get_params"):
        raise InputError(
            f"A {model.name} does not say how to train it again. Give the function that trained it "
            "as --fit, and this model as --deployed."
        )
    with suppress(NoShortcutError):
        return replace(model, factory=partial(built, linear_recipe(model.given)), is_known=True)
    refuse_trained_modules(model.given)
    make = partial(clone, clone(model.given))
    return replace(
        model, given=picklable_copy(model.given), factory=make, code=code_of_object(make)
    )


def _network(spec: AuditSpec, data: AuditData) -> Network:
    factory, name, code = spec.network, spec.model.name, UserCode()
    robustness = spec.robustness.changed(folder=spec.base_folder)
    if isinstance(factory, str):
        factory = Factory.named(factory, spec.base_folder)
        name = str(factory)
    elif factory is not None:
        name, code = name_of(factory), code_of_object(factory)
    elif spec.dataset.dev_share or (name == "deep" and not isinstance(spec.dataset, DataSet)):
        name = "network"
    recipe = recipe_of(spec.model, spec.trainer, spec.batches, data.rows)
    steps = spec.trainer.steps(data.rows)
    return Network(name, recipe, robustness, spec.fairness, factory=factory, steps=steps, code=code)
