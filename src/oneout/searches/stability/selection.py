"""The rule that selects the most stable candidate among those as good as the typical model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import cast

from oneout.options import Share
from oneout.selection import Nearest
from oneout.selection import StabilityMetrics as Metrics

TYPICAL = "typical"
ROUNDING = 1e-9


@dataclass(frozen=True)
class Tolerance:
    """How much worse each figure may be. The favourable rate may not be so much higher either.

    That of `rmse` is a share of the typical model's.
    """

    accuracy: Share
    balanced_accuracy: Share
    favourable_rate: Share
    auc: Share
    brier: Share
    rmse: Share

    def exceeded(self, metrics: Metrics, typical: Metrics) -> list[str]:
        """Name the metrics that are outside it.

        >>> typical = {"accuracy": 0.75, "favourable_rate": 0.7, "brier": 0.2, "rmse": 50}
        >>> lax = {"accuracy": 0.74, "favourable_rate": 0.9, "brier": 0.1, "rmse": 52}
        >>> Tolerance(0.01, 0.02, 0.05, 0.01, 0.01, 0.02).exceeded(lax, typical)
        ['favourable_rate', 'rmse']
        """
        names = []
        for name, allowed in asdict(self).items():
            before, after = (cast(float | None, each.get(name)) for each in (typical, metrics))
            if before is None or after is None:
                continue
            losses = {"favourable_rate": abs(after - before), "brier": after - before}
            loss = (
                (after - before) / (before or 1)
                if name == "rmse"
                else losses.get(name, before - after)
            )
            if loss > allowed + ROUNDING:
                names.append(name)
        return names


def objections(metrics: Metrics, typical: Metrics, tolerance: Tolerance) -> list[str]:
    """Name all that keeps a candidate from qualifying.

    A move between a decision and a referral counts against it as a flip does, so that referring
    people does not hide their changes.
    """
    is_dropped = metrics["removals"] < typical["removals"]
    others = {
        "nearly_constant": metrics["nearly_constant"],
        "no_more_stable": not is_dropped and _instability(metrics)[:2] >= _instability(typical)[:2],
        "dropped": is_dropped,
    }
    return [*tolerance.exceeded(metrics, typical), *(name for name in others if others[name])]


def is_hopeless(metrics: Metrics, dev: Mapping[str, Metrics], tolerance: Tolerance) -> bool:
    """Whether no further removals could get it selected. They can only change more people."""
    best = dev[select(dev, tolerance) or TYPICAL]
    is_worse = (metrics["changed"] or 0) > (best["changed"] or 0)
    return is_worse or metrics["nearly_constant"] or bool(tolerance.exceeded(metrics, dev[TYPICAL]))


def select(dev: Mapping[str, Metrics], tolerance: Tolerance) -> str | None:
    """Ties go to the larger share certified, then to the more accurate, then to the first."""
    qualified = (name for name in dev if not objections(dev[name], dev[TYPICAL], tolerance))
    return min(qualified, key=lambda name: _instability(dev[name]), default=None)


def nearest(dev: Mapping[str, Metrics], tolerance: Tolerance) -> Nearest | None:
    """Return the candidate that came nearest to winning, of those that a tolerance kept out."""
    best = _instability(dev[select(dev, tolerance) or TYPICAL])[:2]
    failed = {name: objections(dev[name], dev[TYPICAL], tolerance) for name in dev}
    near = [
        n
        for n in dev
        if {"nearly_constant", "dropped"}.isdisjoint(failed[n]) and _instability(dev[n])[:2] < best
    ]
    name = min(near, key=lambda n: (len(failed[n]), _instability(dev[n])[2]), default=None)
    return None if name is None else {"name": name, "objections": failed[name]}


def _instability(metrics: Metrics) -> tuple[float, float, float]:
    error = metrics.get("rmse") or -(metrics["accuracy"] or metrics.get("auc") or 0)
    return metrics["changed"] or 0, -metrics["certified"], error
