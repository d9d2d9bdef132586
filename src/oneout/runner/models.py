"""The model that a spec names, and the keys that describe it."""

from contextlib import suppress
from functools import partial

from oneout.errors import InputError, NoShortcutError
from oneout.learners.user_code import Factory, UserCode, code_of_object
from oneout.methods.estimator import BUILT_IN, Estimator
from oneout.methods.model import Model
from oneout.methods.network import Network
from oneout.methods.placing import placed
from oneout.methods.recipes import recipe_of
from oneout.perturbations.one_out import ONE_OUT
from oneout.runner.data import AuditData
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
        "threshold": spec.threshold,
        "frozen_unseen": spec.frozen_unseen or None,
        "dataset.natural_repeats": (source.natural_repeats and not is_data_set) or None,
    }
    described |= {} if spec.perturbation == ONE_OUT else spec.perturbation.own_keys
    trained = model.settings(data.rows) | spec.remedy.settings(model)
    is_compared = is_data_set or source.dev_share is not None
    if isinstance(model, Network) and (is_compared or model.robustness.name != "none"):
        trained |= model.robustness.settings
    given = {key: value for key, value in (described | trained).items() if value is not None}
    return given | trained if is_data_set else given


def _estimator(spec: AuditSpec, data: AuditData) -> Estimator:
    if not isinstance(given := spec.estimator, str):
        from sklearn.base import clone

        from oneout.learners.linear_recipe import built, linear_recipe

        named = partial(Estimator, name_of(given), targets=data.targets, given=given)
        with suppress(NoShortcutError):
            return named(partial(built, linear_recipe(given)), is_known=True)
        make = partial(clone, clone(given))
        return named(make, frozen_unseen=spec.frozen_unseen, code=code_of_object(make))
    if ":" in given:
        factory = Factory.named(given, spec.base_folder)
        return Estimator(str(factory), factory, None, spec.frozen_unseen)
    if given not in BUILT_IN:
        known = ", ".join(("network", *BUILT_IN))
        raise InputError(f"The model must be {known} or module:factory; got {given}.")
    return Estimator(given)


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
