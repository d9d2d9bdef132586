"""Privacy accounting by Opacus: how much noise DP-SGD needs, and what it then guarantees."""

import math
import warnings
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec

from oneout.errors import InputError
from oneout.training.recipe import Privacy, Recipe, sample_rate

# The PRV accountant is tighter, but for a large epsilon it needs gigabytes and minutes.
ORDERS = (
    *(1 + n / 10 for n in range(1, 100)),
    *range(11, 64),
    *(round(1.2**n) for n in range(23, 39)),
)


@dataclass(frozen=True)
class Account:
    """The privacy cost of a DP-SGD run. The `epsilon` spent is a little under that asked for."""

    epsilon: float
    delta: float
    noise_multiplier: float
    sample_rate: float
    steps: int

    @property
    def luf_bound(self) -> float:
        """The bound on LUF from Black and Fredrikson's Proposition 3.3. At 1 it is vacuous."""
        return min(math.expm1(min(self.epsilon, 1)) + self.delta, 1.0)


@dataclass(frozen=True)
class Budget:
    """The privacy budget and clipping norm that a user sets for DP-SGD.

    With `rounds_rows`, the public number of rows is the true one rounded up to whole batches. Then
    deleting someone from the table changes the sampling rate only where it takes a batch away.
    """

    epsilon: float
    delta: float
    clip: float
    rounds_rows: bool

    def public_rows(self, recipe: Recipe, rows: int) -> int:
        return -(-rows // recipe.batch_size) * recipe.batch_size if self.rounds_rows else rows

    def account(self, recipe: Recipe, rows: int) -> Account:
        rate = sample_rate(recipe.batch_size, self.public_rows(recipe, rows))
        return account_for(self.epsilon, self.delta, rate, recipe.steps(rows))

    def privacy(self, recipe: Recipe, rows: int) -> Privacy:
        noise = self.account(recipe, rows).noise_multiplier
        return Privacy(self.clip, noise, self.public_rows(recipe, rows))


@cache
def account_for(epsilon: float, delta: float, sample_rate: float, steps: int) -> Account:
    if find_spec("opacus") is None:
        raise InputError("remedy=private needs Opacus: install oneout's `private` extra.")
    from opacus.accountants import RDPAccountant
    from opacus.accountants.utils import get_noise_multiplier

    accountant, orders = RDPAccountant(), list(ORDERS)
    with warnings.catch_warnings(action="ignore"):
        try:
            noise = get_noise_multiplier(
                target_epsilon=epsilon,
                target_delta=delta,
                sample_rate=sample_rate,
                steps=steps,
                epsilon_tolerance=epsilon / 100,
                alphas=orders,
            )
        except ValueError as error:
            raise InputError(
                f"No amount of noise reaches remedy.epsilon={epsilon:g} at remedy.delta={delta:g}. "
                "Raise one of them."
            ) from error
        accountant.history = [(noise, sample_rate, steps)]
        spent = float(accountant.get_epsilon(delta, alphas=orders))
    return Account(spent, delta, noise, sample_rate, steps)
