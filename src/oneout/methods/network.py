"""A network to audit."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, cast

from oneout.data.dataset import Dataset
from oneout.data.encoding import Encoding, encoded, encoding_of
from oneout.data.matrices import as_table
from oneout.data.parts import with_ids_from_values
from oneout.data.public_encoding import public_columns
from oneout.engine.pool import Resources, Workers
from oneout.engine.rule import Voter
from oneout.engine.setting import Keeping
from oneout.learners.automatic import Automatic
from oneout.learners.network import NetworkLearner
from oneout.learners.network_preflight import PRELOAD, preflight_network
from oneout.learners.protocol import Preflight
from oneout.learners.refitting import RefittingLearner
from oneout.learners.user_code import UserCode
from oneout.methods.fairness import Fairness
from oneout.methods.recipes import recipe_settings
from oneout.methods.robustness import Robustness
from oneout.perturbations.controls import ORDER, ROUNDING, SEED
from oneout.summary import About, PrivacyAccount, Settings
from oneout.training.accounting import Budget
from oneout.training.devices import CPU, Device
from oneout.training.recipe import Recipe

Bounds = tuple[tuple[str, tuple[float, float]], ...]


@dataclass(frozen=True)
class Network:
    """A `factory` of torch modules takes the place of the recipe's layers.

    With `steps`, the number of epochs is chosen to come near so many. With a privacy `budget`, it
    trains by DP-SGD, and the encoding uses only the `public_bounds` and nothing from the rows.
    `code` and `probe` identify a user's code, once the trial fits have run it.
    """

    name: str
    recipe: Recipe
    robustness: Robustness
    fairness: Fairness
    device: Device = CPU
    factory: Callable[[int, int], Any] | None = None
    steps: int | None = None
    budget: Budget | None = None
    public_bounds: Bounds | None = None
    code: UserCode = field(default_factory=UserCode)
    probe: str = ""

    controls = (ORDER, ROUNDING, SEED)
    preload = PRELOAD
    """The slow imports, which a worker can make before it has a task."""

    def fed(self, data: Dataset) -> tuple[Dataset, Encoding | None]:
        """Return the data as this network takes it, and the encoding."""
        return _fed(data, self.public_bounds)

    def for_data(self, data: Dataset) -> "Network":
        """Choose the epochs, the attack's radius and the noise for these training rows."""
        robustness = self.robustness.for_data(self.fed(data)[0])
        recipe = self._automatic(data).recipe(self.recipe, data.train_rows)
        return replace(self, recipe=recipe, robustness=robustness)

    def settings(self, data: Dataset) -> Settings:
        has_layers = self.factory is None and self.recipe.pretrained is None
        return recipe_settings(self.recipe, data, has_layers) | self.fairness.settings

    def about(self, data: Dataset) -> About:
        """Return the keys that it adds to a summary."""
        about: About = {} if data.image_shape else {"encoded_once": data.encoded_once}
        if (budget := self.budget) is None:
            return about
        recipe, rows = self.for_data(data).recipe, data.train_rows
        account, fewest = budget.account(recipe, rows), rows - data.largest_removal
        # The bound compares two trainings at one sampling rate.
        holds = data.encoded_once or recipe.steps(fewest) == recipe.steps(rows)
        found = asdict(account) | {"luf_bound": account.luf_bound if holds else 1.0}
        return {"private": cast(PrivacyAccount, found)}

    def learner(self, data: Dataset) -> NetworkLearner:
        settled, (fed, _) = self.for_data(data), self.fed(data)
        return NetworkLearner(
            settled.recipe,
            fed.shape,
            len(data.classes),
            self.factory,
            method=settled.robustness.method,
            penalty=self.fairness.penalty(data, settled.recipe),
            code=self.code,
            probe=self.probe,
            device=self.device,
        )

    def voter(self, data: Dataset, keeping: Keeping, is_part: bool = False) -> Voter:
        """A part must also encode the people outside it."""
        settled = self.for_data(data)
        learner, (fed, encoding) = settled.learner(data), self.fed(data)
        if data.encoded_once and not is_part:
            return Voter(self.robustness.setting(fed, learner, keeping), encoding)
        automatic = replace(settled._automatic(data), finds_classes=not is_part)
        refitting = RefittingLearner(learner, encoding, None if data.encoded_once else automatic)
        return Voter(self.robustness.setting(data, refitting, keeping), encoding)

    def keeping(self, keeps_models: bool) -> Keeping:
        """The test under attack needs the baseline."""
        return "all but controls" if keeps_models or self.robustness.radius else "no models"

    def preflight(self, data: Dataset, seed: int) -> Callable[[], Preflight]:
        return partial(preflight_network, self.learner(data), self.fed(data)[0].bare, seed)

    def after(self, preflight: Preflight) -> "Network":
        assert isinstance(preflight.learner, NetworkLearner)
        return replace(self, code=preflight.learner.code, probe=preflight.learner.probe)

    def checked(self, data: Dataset) -> "Network":
        """Try any objective of the user's in a fresh process, where its imports can be seen."""
        if self.robustness.objective is None:
            return self
        with Workers(Resources(workers=1), lambda _: None) as workers:
            named = (f"with {self.robustness.name}", self.preflight(data, 0))
            return self.after(*workers.try_out([named]))

    def _automatic(self, data: Dataset) -> Automatic:
        groups = {} if self.fairness.name == "none" else data.groups
        groups = {name: values[: data.train_rows] for name, values in groups.items()}
        return Automatic(self.steps, self.budget, self.robustness.is_radius_found, groups)


@lru_cache(maxsize=2)
def _fed(data: Dataset, public: Bounds | None) -> tuple[Dataset, Encoding | None]:
    if public is None:
        encoding = encoding_of(data)
        return encoded(data, encoding), encoding
    table = None if data.image_shape else as_table(data.features)
    encoding = None if table is None else Encoding(public_columns(table, dict(public)))
    return with_ids_from_values(encoded(data, encoding)), encoding
