"""One audit to make: its members, and how their predictions become findings."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from oneout.engine.plan import Plan
from oneout.engine.setting import Setting
from oneout.measures.decisions import Prediction, Threshold
from oneout.members import Member
from oneout.studies.audit.exhibits import exhibits_of
from oneout.studies.audit.findings import Findings, measure
from oneout.studies.audit.trials import Trials, trials_of
from oneout.studies.methods.robustness import AttackTest

Load = Callable[[Setting, Member], Prediction]
MAIN = ""


@dataclass(frozen=True)
class Arm:
    """A plan for one learner."""

    setting: Setting
    plan: Plan


@dataclass(frozen=True)
class Request:
    """The audited arm, under MAIN, and any that are audited beside it, by name.

    `settings` describes the audit in the user's keys, and `about` adds other keys to its summary.
    `attacked` is a test of the baseline.
    """

    arms: Mapping[str, Arm]
    settings: Mapping[str, Any]
    threshold: Threshold | None = None
    about: Mapping[str, Any] = field(default_factory=dict)
    attacked: AttackTest | None = None

    @property
    def main(self) -> Arm:
        return self.arms[MAIN]

    @property
    def members(self) -> Iterator[tuple[Setting, Member]]:
        """All that the findings need, with each model before its other scorings."""
        for arm in self.arms.values():
            for setting in dict.fromkeys((arm.setting.trained, arm.setting)):
                yield from ((setting, entry.member) for entry in arm.plan.entries)
        if self.attacked is not None:
            yield self.attacked.setting, self.main.plan.reference.member

    def decided(self, load: Load, setting: Setting, member: Member) -> Prediction:
        """Load a member's prediction. A threshold applies only now, so it retrains nothing."""
        prediction = load(setting, member)
        return prediction if self.threshold is None else self.threshold.apply(prediction)

    def findings(self, load: Load) -> Findings:
        def trials(arm: Arm) -> Trials:
            return trials_of(arm.setting.data, arm.plan, partial(self.decided, load, arm.setting))

        about = {
            "settings": dict(self.settings),
            **self.about,
            **self._under_attack(load),
            "data_hash": self.main.setting.data.fingerprint,
            "environment": self.main.setting.environment,
        }
        beside = {name: trials(arm) for name, arm in self.arms.items() if name != MAIN}
        findings = measure(trials(self.main), about, beside, self.threshold)
        return replace(findings, exhibits=exhibits_of(self.main.setting.data, findings.trials))

    def _under_attack(self, load: Load) -> dict[str, Any]:
        if self.attacked is None:
            return {}
        setting = self.attacked.setting
        decisions = self.decided(load, setting, self.main.plan.reference.member).decisions
        accuracy = float((decisions == setting.data.labels).mean())
        return {"under_attack": {"accuracy": accuracy, **asdict(self.attacked.attack)}}


def pooled_members(*requests: Request) -> dict[Setting, list[Member]]:
    """Pool the requests' members, so that seeds share stacks and nothing trains twice."""
    wanted: dict[Setting, dict[Member, None]] = {}
    for setting, member in (each for request in requests for each in request.members):
        wanted.setdefault(setting, {})[member] = None
    return {setting: list(members) for setting, members in wanted.items()}
