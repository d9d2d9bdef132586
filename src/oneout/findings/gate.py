"""Limits on LUF and on the flip rate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.findings.trials import Trials
from oneout.measures.limits import Verdict, flip_rate_bounds
from oneout.reports.gate import outcome
from oneout.reports.wording import differs_from_fitted
from oneout.summary import About, Summary


@dataclass(frozen=True)
class Gate:
    """`limits` has `max_luf`, `max_flip_rate` or both. Any `leaks` keep it from passing."""

    limits: Mapping[str, float]
    leaks: Sequence[str] = ()

    def is_blocked(self, about: About) -> bool:
        """Whether no number of removals could pass it."""
        return bool(self.leaks) or differs_from_fitted(about)

    def verdict(self, summary: Summary, trials: Trials) -> dict[str, Any]:
        """Return the summary's `gate`. A move to or from a referral counts as a flip does."""
        gate: dict[str, Any] = dict(self.limits)
        if "max_flip_rate" in self.limits:
            changes = trials.stats.changes
            unseen = changes.member[~trials.people.is_train[changes.person]]
            counts = np.bincount(unseen, minlength=changes.members).tolist()
            by_index = dict(zip((each.loo_index for each in trials.removals), counts, strict=True))
            sample = random_sample(by_index) / summary["test_rows"]
            certified = summary.get("certified", {}).get("test", 0)
            bounds = flip_rate_bounds(sample, summary["possible_removals"], certified)
            gate["flip_rate"] = {**bounds._asdict(), "removals": len(sample)}
        gate |= {"giveaways": list(self.leaks)} if self.leaks else {}
        result = outcome({**summary, "gate": gate})
        undecided = {"undecided": True} if result == Verdict.UNDECIDED else {}
        return gate | {"passed": result == Verdict.PASSED} | undecided


def random_sample(test_flips: Mapping[int, int]) -> NDArray[np.int64]:
    """The removals from `loo_index` 0 up to the first gap are a random sample, and no others."""
    return np.array(
        [test_flips[n] for n in takewhile(test_flips.__contains__, range(len(test_flips)))]
    )
