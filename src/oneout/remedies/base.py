"""The base of all remedies, which by itself is `remedy=none`."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Annotated, ClassVar

from oneout.config import Keys
from oneout.data.dataset import Dataset
from oneout.data.images.pairs import PairDataset
from oneout.engine.rule import Rule
from oneout.engine.setting import Keeping
from oneout.errors import InputError
from oneout.learners.protocol import Preflight
from oneout.measures.rules import DecisionRule
from oneout.methods.model import Model
from oneout.options import Choice, Count, must
from oneout.summary import Settings, Summary

Voters = Annotated[Count, must("be at most 200", lambda count: count <= 200)]
TrialFit = tuple[str, Callable[[], object]]
"""A model's name for an error message, and a function that a worker calls to try it."""
Grid = Mapping[str, Sequence[object]]


class Remedy(Choice):
    """Wraps a model."""

    name: str = "none"
    group = "remedy"

    is_ensemble: ClassVar[bool] = False
    replaces_model: ClassVar[bool] = False
    fixes_rows: ClassVar[bool] = False
    """Whether each of its models has its own rows, to which none can be added."""
    takes_quota: ClassVar[bool] = True
    needs_gradients: ClassVar[bool] = False
    takes_amounts: ClassVar[bool] = True
    has_proof: ClassVar[bool] = False
    """Whether it certifies decisions against every removal."""
    assumes_one_removal: ClassVar[bool] = False
    """Whether its guarantee is about one missing person, and no other change."""
    if_constant: ClassVar[str] = (
        "more epochs, other features, or a --threshold that suits a rare outcome"
    )
    """What to try if the model gives nearly everyone one decision."""

    @property
    def gives_scores(self) -> bool:
        """Whether its outputs are probabilities or amounts, and not shares of votes."""
        return True

    @property
    def averages(self) -> bool:
        return self.is_ensemble and self.gives_scores

    @property
    def models_per_removal(self) -> int:
        """How many whole models' room each removal takes."""
        return 1

    def applied(self, model: Model, data: Dataset) -> Model:
        """Return the model that it trains, or refuse one that it cannot work with."""
        return model

    def settled(self, model: Model, data: Dataset) -> Model:
        """Return the model with all chosen that depends on the training rows, or refuse those."""
        return model.for_data(data)

    def rule(self, model: Model, data: Dataset, keeping: Keeping, decision: DecisionRule) -> Rule:
        """Return the models that stand behind each member of an audit."""
        return Rule((model.voter(data, keeping),), None, decision)

    def objection(self, model: Model, preflight: Preflight) -> str | None:
        """Say why it would do nothing for this model, if the trial fits show that."""
        return None

    def trial_fits(self, model: Model, rule: Rule, data: Dataset) -> list[TrialFit]:
        """Return fits that may fail although the plain model's did not."""
        return []

    def check_provable(self, data: Dataset) -> None:
        """Refuse data on which its proof would not hold."""

    def settings(self, model: Model | None = None) -> Settings:
        """Return its keys, and any of the model's that it changes."""
        return {} if self.name == "none" else self.own_keys

    @classmethod
    def candidates(cls, grid: Grid, variants: Mapping[str, Keys]) -> list[Keys]:
        """Return the keys of each candidate in a search: by default, of its fields in the grid."""
        axes = {f"remedy.{key}": grid[key] for key in cls.model_fields if key in grid}
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    @classmethod
    def guarantee(cls, summary: Summary) -> list[str]:
        """Say what it promises in this audit, and what it does not."""
        return []

    def _refuse_pairs(self, data: Dataset) -> None:
        if isinstance(data, PairDataset):
            raise InputError(
                f"remedy={self.name} needs each row to be one person's, and a pair of faces has "
                "two. Use remedy=annealed or selective."
            )
