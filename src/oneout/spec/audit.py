"""The description of an audit."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    PlainSerializer,
    SerializeAsAny,
    WrapValidator,
    model_validator,
)

from oneout.data.dataset import Dataset
from oneout.engine.plan import Plan, plan_audit
from oneout.errors import InputError
from oneout.measures.rule_choice import chosen_rule
from oneout.measures.rules import TOP_CLASS, DecisionRule
from oneout.methods.fairness import Fairness
from oneout.methods.recipes import Layers, TrainerOptions
from oneout.methods.robustness import Robustness
from oneout.options import Choice, Count, Fraction, Options, Seed
from oneout.perturbations import PERTURBATIONS
from oneout.perturbations.base import Perturbation
from oneout.perturbations.one_out import ONE_OUT
from oneout.remedies import REMEDIES
from oneout.remedies.base import Remedy
from oneout.spec.data import AnyRows
from oneout.training.recipe import Batches


def _one_of(kinds: Mapping[str, type[Choice]]) -> WrapValidator:
    """A config group lists the keys of all its kinds, so that one multirun can take several."""

    def chosen(keys: Choice | Mapping[str, object], _: object) -> Choice:
        if isinstance(keys, Choice):
            return keys
        if (kind := kinds.get(name := str(keys["name"]))) is None:
            group = next(iter(kinds.values())).group
            raise InputError(f"{group}.name must be one of {', '.join(kinds)}; got {name}.")
        return kind.model_validate({key: keys[key] for key in kind.model_fields if key in keys})

    return WrapValidator(chosen)


def _removal_count(given: object) -> object:
    if given != "all" and not (str(given).isdecimal() and int(str(given)) > 0):
        raise InputError(f"The number of removals must be 1 or more, or all; got {given}.")
    return given if given == "all" else int(str(given))


def _removals(given: object) -> object:
    return given if given is None or isinstance(given, list | tuple) else _removal_count(given)


RemovalCount = Annotated[int | Literal["all"], BeforeValidator(_removal_count)]
Removals = Annotated[int | Literal["all"] | tuple[int, ...] | None, BeforeValidator(_removals)]


def name_of(model: object) -> str:
    return model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)


Named = Annotated[Any, PlainSerializer(name_of, when_used="json-unless-none")]
"""A name, or a Python object, of which JSON keeps the name."""


class AuditSpec(Options):
    """All that decides an audit's result, given its data. docs/commands.md explains each key.

    `estimator`, `fit` or `network` is the user's model. With none, it is the network of `model`.
    `removals` is a number, "all", or the `loo_index` of each; None takes all if the `shortcut`
    knows the model, and otherwise 100 or what a gate needs.
    With no removals at all, one model is trained, without any `loo_index`. Relative paths and
    modules are looked for in `folder`, or else in the working folder.
    """

    dataset: AnyRows
    folder: str | None = None

    estimator: Named = None
    network: Named = None
    fit: Named = None
    deployed: Named = None
    model: Layers
    trainer: TrainerOptions
    batches: Batches
    robustness: Robustness
    fairness: Fairness
    remedy: Annotated[SerializeAsAny[Remedy], _one_of(REMEDIES)]
    perturbation: Annotated[SerializeAsAny[Perturbation], _one_of(PERTURBATIONS)] = ONE_OUT
    seed: Seed
    frozen_unseen: bool = False

    removals: Removals = None
    shortcut: bool = False
    loo_index: int | None = None
    controls: bool | None = False
    reference: bool | None = False

    threshold: Fraction | None = None
    top: float | None = None
    bands: tuple[float, ...] | None = None
    amount: bool = False
    within: str | None = None
    max_luf: float | None = None
    max_flip_rate: float | None = None
    max_refits: Count | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.network is not None and not self.is_network:
            raise InputError("--network names the model, so it takes no --model or --fit.")
        if self.fit is not None and self.estimator is not None:
            raise InputError("--model and --fit each name the model. Give one of them.")
        if self.deployed is not None and self.is_network:
            raise InputError("--deployed needs the training that made it, as --fit or --model.")
        if self.remedy.needs_gradients and not self.is_network:
            raise InputError(
                f"remedy={self.remedy.name} changes the steps of gradient descent, and the model "
                f"{self.model_name} has no gradients that oneout can reach. Use "
                "remedy=scorecard, bagged, partitioned or selective, or a network: "
                " model=linear is a logistic one."
            )
        if (
            self.remedy.fixes_rows
            and not self.perturbation.only_removes
            and not self.remedy.assumes_one_removal
        ):
            raise InputError(
                f"remedy={self.remedy.name} takes removals only, and no {self.perturbation.name}."
            )
        if self.top is not None and self.remedy.gives_scores and not self.remedy.takes_quota:
            raise InputError(
                f"remedy={self.remedy.name} bounds each person's score alone, so it would prove "
                "nothing about a quota."
            )
        if not self.remedy.gives_scores and (self.top, self.bands) != (None, None):
            raise InputError(
                f"remedy={self.remedy.name} gives shares of votes, which are no scores to rank or "
                "band, and it would prove nothing about a quota or bands."
            )
        if self.perturbation.name == "add" and self.fairness.name != "none":
            raise InputError(
                "A fairness penalty needs each row's groups, which --add does not read."
            )
        if self.is_amount:
            self._check_amount()
        if self.remedy.assumes_one_removal and not self.perturbation.takes_one_person:
            raise InputError(
                f"The guarantee of remedy={self.remedy.name} is about one missing person, and does "
                f"not cover the perturbation {self.perturbation.name}."
            )
        for key, limit in self.limits.items():
            if not 0 <= limit <= 1:
                flag = f"--{key.replace('_', '-')}"
                raise InputError(f"{flag} is a share from 0 to 1, such as 0.05; got {limit:g}.")
        return self

    def _check_amount(self) -> None:
        for choice, is_for_classes in (
            (f"remedy={self.remedy.name}", not self.remedy.takes_amounts),
            (
                f"robustness={self.robustness.name}",
                self.robustness.name != "none" or self.robustness.radius,
            ),
            (f"fairness={self.fairness.name}", self.fairness.name != "none"),
            ("The search for fairness", self.dataset.dev_share),
        ):
            if is_for_classes:
                raise InputError(
                    f"{choice} is for classes, and would prove nothing about an amount."
                )

    @property
    def is_amount(self) -> bool:
        return self.amount or self.within is not None or self.estimator == "ridge"

    @property
    def is_network(self) -> bool:
        return self.fit is None and (self.estimator is None or self.estimator == "network")

    @property
    def model_name(self) -> str:
        return name_of(
            next(m for m in (self.network, self.fit, self.estimator, "network") if m is not None)
        )

    @property
    def rule_settings(self) -> dict[str, object]:
        """The flag that names a decision rule, if there is one."""
        given = self.model_dump(mode="json", include={"threshold", "top", "bands", "within"})
        return {key: value for key, value in given.items() if value is not None}

    @property
    def base_folder(self) -> Path:
        return Path() if self.folder in (None, str(Path.cwd())) else Path(str(self.folder))

    @property
    def limits(self) -> dict[str, float]:
        """The limits of the gate, if there is one."""
        limits = {"max_luf": self.max_luf, "max_flip_rate": self.max_flip_rate}
        return {key: limit for key, limit in limits.items() if limit is not None}

    @property
    def gate_refits(self) -> int | None:
        """The most removals that the gate may try, if it chooses them."""
        return self.max_refits if self.limits and self.removals is None else None

    def loo_indices(self, data: Dataset) -> Sequence[int]:
        """Return the removals to try, unless a gate chooses others."""
        if isinstance(self.removals, tuple):
            return self.removals
        if (possible := self.perturbation.possible(data)) is None and self.removals == "all":
            raise InputError(f"{self.perturbation.name} has no end, so give a number of removals.")
        wanted = possible if self.removals == "all" else self.removals or self.perturbation.usual
        return range(wanted or possible or 0)[:possible][: self.gate_refits]

    def most_removals(self, data: Dataset) -> int:
        most = self.gate_refits or len(self.loo_indices(data))
        return min(most, self.perturbation.possible(data) or most)

    def claims_proof(self, data: Dataset) -> bool:
        """Whether the audit may come out exact or certified."""
        return self.most_removals(data) == self.perturbation.possible(data) or self.remedy.has_proof

    def takes_all(self, data: Dataset) -> bool:
        """Whether it asks for every removal, or leaves their number open."""
        if isinstance(self.removals, int):
            return self.removals >= data.possible_removals
        return not isinstance(self.removals, tuple)

    def decision_rule(self, data: Dataset, models_own: DecisionRule = TOP_CLASS) -> DecisionRule:
        flags = self.threshold, self.top, self.bands, self.within
        chosen = chosen_rule(data.classes, data.favourable, *flags, data.labels[: data.train_rows])
        return chosen.among(data.ids, data.people.is_train) if chosen else models_own

    def plan(
        self, data: Dataset, indices: Sequence[int], controls: Iterable[Perturbation] = ()
    ) -> Plan:
        return plan_audit(data, self.seed, indices, controls, self.perturbation)


class RunOptions(Options):
    """The keys that change no result. `keep_models=None` keeps them if they are small."""

    workers: Count | None = None
    stack_size: Count | None = None
    cluster: str | None = None
    output_dir: str = ""
    keep_models: bool | None = True

    @property
    def output_folder(self) -> Path:
        return Path(self.output_dir).expanduser()
