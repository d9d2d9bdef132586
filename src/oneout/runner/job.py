"""One planned audit: the fits that it needs, and how they become its result."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

from oneout.data.dataset import Dataset
from oneout.engine.plan import Plan, Series
from oneout.engine.rule import Load, Rule
from oneout.engine.setting import Fit
from oneout.engine.tally import tallied
from oneout.engine.trainer import Trainer
from oneout.findings.exhibits import exhibits_of
from oneout.findings.findings import Findings, findings_of
from oneout.findings.gate import Gate
from oneout.findings.scores import keeps_scores
from oneout.findings.trials import Trials, trials_of
from oneout.fingerprints import fingerprint
from oneout.measures.changes import FlipStats
from oneout.measures.decisions import Scores
from oneout.methods.robustness import AttackTest
from oneout.serving.described import Inputs
from oneout.spec.audit import AuditSpec
from oneout.storage.index import folder_name
from oneout.summary import About, Points, Settings, ShortcutAccount, UnderAttack

LOGGED_REMOVALS = 100
"""The first so many removals keep their scores in any audit, for their runs in MLflow."""


class Shortcut(NamedTuple):
    """How a proof decided all removals but the `refits`. In a small audit it has their `scores`."""

    account: ShortcutAccount
    refits: frozenset[int]
    scores: Callable[[int], Scores] | None


@dataclass(frozen=True)
class Retrainings:
    """The members of one learning rule. `stats` has any removals that are read already."""

    rule: Rule
    plan: Plan
    stats: FlipStats | None = None
    shortcut: Shortcut | None = None

    @property
    def logged(self) -> Series:
        fitted = sorted(self.shortcut.refits) if self.shortcut else self.plan.removals.indices
        return self.plan.removals.only(fitted[:LOGGED_REMOVALS])

    @property
    def unread(self) -> Series:
        return self.plan.removals.besides(self.stats.keys if self.stats else ())

    @property
    def fits(self) -> Iterator[Fit]:
        """Those whose scores have to be in the cache."""
        plan, rest = self.plan, self.unread.besides(self.logged.indices)
        entries = chain([plan.baseline], self.logged, rest, *plan.controls.values())
        return (fit for entry in entries for fit in self.rule.fits(entry.member))

    def tallied(self, trainer: Trainer, keeps_models: bool, announces_from: float) -> "Retrainings":
        """Have the workers reduce the removals, if they are too many to keep their scores."""
        rule, rest = self.rule, self.unread.besides(self.logged.indices)
        if not rest or keeps_scores(len(self.plan.removals), rule.scores_each):
            return self
        stats = tallied(rule, rest, trainer, keeps_models and not self.shortcut, announces_from)
        if self.stats:
            stats.merge(self.stats.reduced)
        return replace(self, stats=stats)

    def trials(self, data: Dataset, load: Load) -> Trials:
        trials = trials_of(data, self.plan, self.rule, load, self.stats)
        if self.shortcut is None:
            return trials
        (account, refits, scores), indices = self.shortcut, self.plan.removals.indices

        def scores_without(position: int) -> Scores:
            if scores is None or indices[position] in refits:
                return trials.scores_without(position)
            return scores(indices[position])

        return replace(trials, scores_without=scores_without, shortcut=account)


@dataclass(frozen=True)
class Output:
    """Where an audit is saved: in `folder`, in a folder of its own in `parent`, or nowhere.

    `label` names it in MLflow, and `commands` are those that its report may suggest. With
    `logs_every_member`, as in a sweep, each member has a child run.
    """

    folder: Path | None = None
    parent: Path | None = None
    label: str | None = None
    commands: Mapping[str, str] | None = None
    logs_model: bool = False
    logs_every_member: bool = False

    def folder_for(self, settings: Settings, data_hash: str) -> Path | None:
        return self.folder or (self.parent and self.parent / folder_name(settings, data_hash))


@dataclass(frozen=True)
class Job:
    """The audited model's members, and those of any `references` on the same removals.

    `about` has the summary's keys that are known before training. With `inputs`, the audit keeps
    its models. `attacked` is a test of the baseline, and `gate` one of the findings. A scorecard
    has its `points`.
    """

    data: Dataset
    main: Retrainings
    settings: Settings
    about: About = field(default_factory=About)
    references: Mapping[str, Retrainings] = field(default_factory=dict)
    attacked: AttackTest | None = None
    gate: Gate | None = None
    inputs: Inputs | None = None
    spec: AuditSpec | None = None
    output: Output = Output()
    points: Points | None = None

    @property
    def fits(self) -> Iterator[Fit]:
        for each in (self.main, *self.references.values()):
            yield from each.fits
        if self.attacked is not None:
            yield self.attacked.setting, self.main.plan.baseline.member

    def tallied(self, trainer: Trainer, announces_from: float) -> "Job":
        if self.output.logs_every_member:
            return self
        main = self.main.tallied(trainer, self.inputs is not None, announces_from)
        others = {
            name: each.tallied(trainer, False, announces_from)
            for name, each in self.references.items()
        }
        return replace(self, main=main, references=others)

    @property
    def folder(self) -> Path | None:
        return self.output.folder_for(self.settings, self.data.fingerprint)

    @property
    def label(self) -> str:
        told = [
            str(self.settings[key])
            for key in ("dataset", "model", "remedy")
            if key in self.settings
        ]
        return self.output.label or ", ".join([*told, f"seed {self.settings['seed']}"])

    def findings(self, load: Load) -> Findings:
        setting, about = self.main.rule.setting, self.about.copy()
        if self.output.commands is not None:
            about["commands"] = dict(self.output.commands)
        if self.attacked is not None:
            fit = self.attacked.setting, self.main.plan.baseline.member
            rule = self.main.rule.decision
            right = (
                rule.apply(load(*fit)) if rule.predicts_class else load(*fit)
            ).decisions == fit[0].data.labels
            found = {"accuracy": float(right.mean()), **asdict(self.attacked.attack)}
            about["under_attack"] = cast(UnderAttack, found)
        if (code := setting.learner.code).sources:
            about["code"] = fingerprint(code.identity())[:8]
        about["data_hash"], about["environment"] = self.data.fingerprint, setting.environment
        trials = self.main.trials(self.data, load)
        references = {name: each.trials(self.data, load) for name, each in self.references.items()}
        findings = findings_of(trials, self.settings, about, references)
        if self.gate is not None:
            findings.summary["gate"] = self.gate.verdict(findings.summary, trials)
        exhibits = exhibits_of(self.data, trials)
        if self.points is not None:
            exhibits["points"] = self.points
        return replace(findings, exhibits=exhibits)
