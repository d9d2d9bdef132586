"""DP-SGD, which bounds how far one person can move anyone's chance of a decision."""

import math
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator

from oneout.data.dataset import Dataset
from oneout.engine.rule import Rule
from oneout.errors import InputError
from oneout.formatting import percent
from oneout.methods.model import Model
from oneout.methods.network import Network
from oneout.options import Fraction, Positive
from oneout.remedies.base import Remedy, TrialFit
from oneout.summary import Summary
from oneout.training.accounting import Budget


def _bounds(given: Any) -> Any:
    match given:
        case [_, int() | float() as low, int() | float() as high] if 0 < high - low < math.inf:
            return given
    raise ValueError("be [COLUMN,LOW,HIGH]")


class Private(Remedy):
    epsilon: Positive
    delta: Fraction
    clip: Positive
    bounds: tuple[Annotated[tuple[str, int | float, int | float], BeforeValidator(_bounds)], ...]

    takes_amounts = False
    needs_gradients = assumes_one_removal = True
    if_constant = "a larger remedy.epsilon"

    def applied(self, model: Model, data: Dataset) -> Model:
        assert isinstance(model, Network)
        self._refuse_pairs(data)
        if model.robustness.method or model.fairness.name != "none":
            other = "fairness" if model.robustness.method is None else "robustness"
            raise InputError(
                f"remedy=private bounds each row's gradient of the plain cross-entropy, so it "
                f"cannot train with {other}={getattr(model, other).name}."
            )
        if data.weights is not None:
            raise InputError(
                "remedy=private gives every row the same bound, so it takes no weights."
            )
        if model.recipe.batches == "held":
            raise InputError(
                "remedy=private draws each batch at random, so batches does not apply."
            )
        return replace(
            model,
            budget=Budget(self.epsilon, self.delta, self.clip, not data.encoded_once),
            public_bounds=tuple((column, (low, high)) for column, low, high in self.bounds),
        )

    def trial_fits(self, model: Model, rule: Rule, data: Dataset) -> list[TrialFit]:
        """Some layers have no gradient for each row."""
        return [(model.name, model.preflight(data, 0))]

    @classmethod
    def guarantee(cls, summary: Summary) -> list[str]:
        account = summary["private"]
        budget = f"ε = {account['epsilon']:.3g} and δ = {account['delta']:g}"
        bound = (
            f"So over its noise, no removal changes anyone's chance of a decision by more than "
            f"{percent(account['luf_bound'])}."
            if account["luf_bound"] < 1
            else "From ε = 0.69 on, that gives no bound on LUF."
            if account["epsilon"] > math.log(2 - account["delta"])
            else "That gives no bound on LUF here, as a removal can take away a whole batch and so "
            "change the sampling rate. Another trainer.batch_size avoids that."
        )
        return [
            f"Training is differentially private at {budget}. {bound} The flips here are one "
            "seed's.",
            "The bound takes the number of batches, the columns' types and the list of classes "
            "as public. The seed is known, so this bounds instability and promises no privacy.",
        ]
