"""The rule that selects the most stable candidate among those as good as the typical model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from oneout.options import Share
from oneout.selection import Nearest
from oneout.selection import StabilityMetrics as Metrics
from oneout.summary import measured

TYPICAL = "typical"
ROUNDING = 1e-9


@dataclass(frozen=True)
class Tolerance:
    """How much lower each figure may be. The favourable rate may not be so much higher either."""

    accuracy: Share
    balanced_accuracy: Share
    favourable_rate: Share

    def exceeded(self, metrics: Metrics, typical: Metrics) -> list[str]:
        """Name the metrics that are outside it.

        >>> typical = {"accuracy": 0.75, "balanced_accuracy": 0.7, "favourable_rate": 0.7}
        >>> lax = {"accuracy": 0.74, "balanced_accuracy": 0.9, "favourable_rate": 0.9}
        >>> Tolerance(0.01, 0.02, 0.05).exceeded(lax, typical)
        ['favourable_rate']
        """
        names = []
        for name, allowed in asdict(self).items():
            before, after = measured(typical, name), measured(metrics, name)
            loss = 0 if before is None or after is None else before - after
            if (abs(loss) if name == "favourable_rate" else loss) > allowed + ROUNDING:
                names.append(name)
        return names


def objections(metrics: Metrics, typical: Metrics, tolerance: Tolerance) -> list[str]:
    """Name all that keeps a candidate from qualifying.

    A move between a decision and a referral counts against it as a flip does, so that referring
    people does not hide their changes.
    """
    others = {
        "nearly_constant": metrics["nearly_constant"],
        "no_more_stable": _instability(metrics)[:2] >= _instability(typical)[:2],
    }
    return [*tolerance.exceeded(metrics, typical), *(name for name in others if others[name])]


def select(dev: Mapping[str, Metrics], tolerance: Tolerance) -> str | None:
    """Ties go to the larger share certified, then to the more accurate, then to the first."""
    qualified = (name for name in dev if not objections(dev[name], dev[TYPICAL], tolerance))
    return min(qualified, key=lambda name: _instability(dev[name]), default=None)


def nearest(dev: Mapping[str, Metrics], tolerance: Tolerance) -> Nearest | None:
    """Return the candidate that came nearest to winning, of those that a tolerance kept out."""
    best = _instability(dev[select(dev, tolerance) or TYPICAL])[:2]
    failed = {name: objections(dev[name], dev[TYPICAL], tolerance) for name in dev}
    near = [n for n in dev if _instability(dev[n])[:2] < best and not dev[n]["nearly_constant"]]
    name = min(near, key=lambda n: (len(failed[n]), -dev[n]["accuracy"]), default=None)
    return None if name is None else {"name": name, "objections": failed[name]}


def _instability(metrics: Metrics) -> tuple[float, float, float]:
    return metrics["changed"], -metrics["certified"], -metrics["accuracy"]
