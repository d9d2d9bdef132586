"""Limits on LUF and on the flip rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import cast

import numpy as np
from numpy.typing import NDArray

from oneout.findings.trials import Trials
from oneout.measures.limits import Verdict, flip_rate_bounds
from oneout.reports.gate import outcome
from oneout.reports.wording import certified_share, differs_from_fitted
from oneout.summary import About, FlipRateBounds, GateVerdict, Summary


@dataclass(frozen=True)
class Gate:
    """`limits` has `max_luf`, `max_flip_rate` or both. Any `leaks` keep it from passing."""

    limits: Mapping[str, float]
    leaks: Sequence[str] = ()

    def is_blocked(self, about: About) -> bool:
        """Whether no number of removals could pass it."""
        return bool(self.leaks) or differs_from_fitted(about)

    def verdict(self, summary: Summary, trials: Trials) -> GateVerdict:
        """Return the summary's `gate`. A move to or from a referral counts as a flip does."""
        gate = cast(GateVerdict, dict(self.limits))
        if "max_flip_rate" in gate:
            gate["flip_rate"] = _flip_rate(summary, trials)
        if self.leaks:
            gate["giveaways"] = list(self.leaks)
        result = outcome({**summary, "gate": gate})
        gate["passed"] = result == Verdict.PASSED
        if result == Verdict.UNDECIDED:
            gate["undecided"] = True
        return gate


def _flip_rate(summary: Summary, trials: Trials) -> FlipRateBounds:
    changes = trials.stats.changes
    unseen = changes.member[~trials.people.is_train[changes.person]]
    counts = np.bincount(unseen, minlength=changes.members).tolist()
    by_index = dict(zip((each.loo_index for each in trials.removals), counts, strict=True))
    sample = random_sample(by_index) / summary["test_rows"]
    low, high = flip_rate_bounds(sample, trials.possible_removals, certified_share(summary))
    if trials.shortcut:
        high += trials.shortcut["uncounted"]["test"] / len(sample) / summary["test_rows"]
    return {"low": low, "high": high, "removals": len(sample)}


def random_sample(test_flips: Mapping[int, int]) -> NDArray[np.int64]:
    """The removals from `loo_index` 0 up to the first gap are a random sample, and no others."""
    return np.array(
        [test_flips[n] for n in takewhile(test_flips.__contains__, range(len(test_flips)))]
    )
