"""One audit to make: its members, and how their predictions become findings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from oneout.engine.plan import Plan
from oneout.engine.setting import Setting
from oneout.measures.decisions import Prediction, Threshold
from oneout.members import Member
from oneout.studies.audit.findings import Findings, measure
from oneout.studies.audit.trials import Trials, trials_of

Load = Callable[[Setting, Member], Prediction]
MAIN = ""


@dataclass(frozen=True)
class Arm:
    """A plan for one learner, and the seconds that one member should take, if that is known."""

    setting: Setting
    plan: Plan
    seconds: float | None = None


@dataclass(frozen=True)
class Request:
    """The audited arm, under MAIN, and any that are audited beside it, by name.

    `settings` describes the audit in the user's keys, and `about` adds other keys to its summary.
    """

    arms: Mapping[str, Arm]
    settings: Mapping[str, Any]
    threshold: Threshold | None = None
    about: Mapping[str, Any] = field(default_factory=dict)

    @property
    def main(self) -> Arm:
        return self.arms[MAIN]

    def decided(self, load: Load, arm: Arm, member: Member) -> Prediction:
        """Load a member's prediction. A threshold applies only now, so it retrains nothing."""
        prediction = load(arm.setting, member)
        return prediction if self.threshold is None else self.threshold.apply(prediction)

    def findings(self, load: Load) -> Findings:
        def trials(arm: Arm) -> Trials:
            return trials_of(arm.setting.data, arm.plan, partial(self.decided, load, arm))

        about = {
            "settings": dict(self.settings),
            **self.about,
            "data_hash": self.main.setting.data.fingerprint,
            "environment": self.main.setting.environment,
        }
        beside = {name: trials(arm) for name, arm in self.arms.items() if name != MAIN}
        return measure(trials(self.main), about, beside, self.threshold)


def pooled_members(*requests: Request) -> dict[Setting, list[Member]]:
    """Pool the requests' members, so that seeds share stacks and nothing trains twice."""
    wanted: dict[Setting, dict[Member, None]] = {}
    for arm in (arm for request in requests for arm in request.arms.values()):
        wanted.setdefault(arm.setting, {}).update(
            {entry.member: None for entry in arm.plan.entries}
        )
    return {setting: list(members) for setting, members in wanted.items()}
