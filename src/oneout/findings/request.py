"""One audit to make: its members, and how their predictions become findings."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from oneout.data.dataset import Dataset
from oneout.engine.plan import Plan
from oneout.engine.rule import Decider, Load, Rule
from oneout.engine.setting import Fit
from oneout.engine.trainer import Trainer
from oneout.findings.exhibits import exhibits_of
from oneout.findings.findings import Findings, findings_of
from oneout.findings.gate import Gate
from oneout.findings.trials import Trials, trials_of
from oneout.fingerprints import fingerprint
from oneout.methods.robustness import AttackTest

MAIN = ""


@dataclass(frozen=True)
class Arm:
    """A plan for one learning rule."""

    rule: Rule
    plan: Plan

    @property
    def fits(self) -> Iterator[Fit]:
        return (fit for entry in self.plan.entries for fit in self.rule.fits(entry.member))

    def trials(self, data: Dataset, load: Load) -> Trials:
        decider, vote = Decider(self.rule, load), self.rule.vote
        return replace(
            trials_of(data, self.plan, decider),
            threshold=None if vote else self.rule.threshold or self.rule.cut_off,
            radius=decider.radius(self.plan.baseline.member),
            refers=vote is not None and vote.alpha is not None,
        )


@dataclass(frozen=True)
class Request:
    """The audited arm, under MAIN, and any that are audited beside it, by name.

    `settings` describes the audit in the user's keys, and `about` adds other keys to its summary.
    `attacked` is a test of the baseline, and `gate` one of the findings.
    """

    data: Dataset
    arms: Mapping[str, Arm]
    settings: Mapping[str, Any]
    about: Mapping[str, Any] = field(default_factory=dict)
    attacked: AttackTest | None = None
    gate: Gate | None = None

    @property
    def main(self) -> Arm:
        return self.arms[MAIN]

    @property
    def fits(self) -> Iterator[Fit]:
        """All that the findings need."""
        for arm in self.arms.values():
            yield from arm.fits
        if self.attacked is not None:
            yield self.attacked.setting, self.main.plan.baseline.member

    def run(self, trainer: Trainer) -> Findings:
        """Train what the cache lacks, and log nothing."""
        trainer.train(self.fits)
        return self.findings(trainer.cache.load)

    def telling(self, about: Mapping[str, Any]) -> "Request":
        return replace(self, about={**self.about, **about})

    def findings(self, load: Load) -> Findings:
        code = self.main.rule.setting.learner.code
        about = {
            "settings": dict(self.settings),
            **self.about,
            **self._under_attack(load),
            **({"code": fingerprint(code.identity())[:8]} if code else {}),
            "data_hash": self.data.fingerprint,
            "environment": self.main.rule.setting.environment,
        }
        beside = {name: arm.trials(self.data, load) for name, arm in self.arms.items()}
        findings = findings_of(trials := beside.pop(MAIN), about, beside)
        if self.gate is not None:
            findings.summary["gate"] = self.gate.verdict(findings.summary, trials)
        return replace(findings, exhibits=exhibits_of(self.data, trials))

    def _under_attack(self, load: Load) -> dict[str, Any]:
        if self.attacked is None:
            return {}
        setting, member = self.attacked.setting, self.main.plan.baseline.member
        decisions = Decider(self.main.rule, load).of_model((setting, member)).decisions
        accuracy = float((decisions == setting.data.labels).mean())
        return {"under_attack": {"accuracy": accuracy, **asdict(self.attacked.attack)}}
