"""A learning rule: which models stand behind each member of an audit, and how they decide."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oneout.data.encoding import Encoding
from oneout.engine.plan import Entry
from oneout.engine.setting import Fit, Setting
from oneout.fingerprints import fingerprint
from oneout.measures.changes import FlipStats
from oneout.measures.decisions import Prediction
from oneout.measures.means import Mean
from oneout.measures.rules import TOP_CLASS, DecisionRule
from oneout.measures.votes import Vote
from oneout.members import Member

Load = Callable[[Setting, Member], Prediction]
Ballot = Fit | int | None
"""A model to train. A part with one class votes for it instead, and an empty one casts no vote."""


class Part(NamedTuple):
    """Some of the training rows, and their labels."""

    rows: NDArray[np.intp]
    labels: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Voter:
    """One model of a rule. A network has the `encoding` that new people need.

    With a `part`, it learns from that alone, and has no `setting` unless that has two classes.
    """

    setting: Setting | None
    encoding: Encoding | None = None
    part: Part | None = None

    def ballot(self, member: Member) -> Ballot:
        if self.part is not None:
            rows, labels = self.part
            is_out = np.isin(rows, member.left_out)
            if len(classes := np.unique(labels[~is_out]).tolist()) < 2:
                return next(iter(classes), None)
            member = replace(member, left_out=tuple(rows[is_out].tolist()))
        assert self.setting is not None
        return self.setting, member


@dataclass(frozen=True, eq=False)
class Rule:
    """One voter, or several and their `vote`, which may be a mean."""

    voters: tuple[Voter, ...]
    vote: Vote | Mean | None = None
    decision: DecisionRule = TOP_CLASS
    _on_all_rows: dict[Member, list[Ballot]] = field(default_factory=dict, init=False)

    @cached_property
    def setting(self) -> Setting:
        """The first voter's. All have the same libraries, numeric environment and user's code."""
        return next(voter.setting for voter in self.voters if voter.setting)

    @cached_property
    def key(self) -> str:
        settings = [voter.setting and voter.setting.key for voter in self.voters]
        return fingerprint(settings, repr(self.vote))

    @property
    def scores_each(self) -> int:
        """How many probabilities one member gives. An amount takes the room of two."""
        return len(self.setting.data.labels) * (len(self.setting.data.classes) or 2)

    @property
    def last_decision(self) -> DecisionRule:
        """The rule behind a member's own decisions."""
        return self.vote.last_rule(self.decision) if self.vote else self.decision

    def ballots(self, member: Member) -> list[Ballot]:
        """Return each voter's. A removal changes only those that learn from its rows."""
        if self.vote is None:
            return [self.voters[0].ballot(member)]
        whole = replace(member, left_out=())
        if whole not in self._on_all_rows:
            self._on_all_rows[whole] = [v.ballot(whole.voter(n)) for n, v in enumerate(self.voters)]
        ballots = self._on_all_rows[whole].copy()
        for n in self.touched(member):
            ballots[n] = self.voters[n].ballot(member.voter(n))
        return ballots

    def fits(self, member: Member) -> Iterator[Fit]:
        """Yield all that the member's prediction needs, each model before its other scorings."""
        for ballot in self.ballots(member):
            if isinstance(ballot, tuple):
                setting, trained = ballot
                yield from ((each, trained) for each in dict.fromkeys((setting.trained, setting)))

    def touched(self, member: Member) -> set[int]:
        if self.voters[0].part is None:
            return set(range(len(self.voters)))
        return set(np.flatnonzero(self._learns_from[list(member.left_out)].any(axis=0)).tolist())

    @cached_property
    def _learns_from(self) -> NDArray[np.bool_]:
        """As [training row, voter]."""
        marks = np.zeros((self.setting.data.train_rows, len(self.voters)), bool)
        for n, voter in enumerate(self.voters):
            marks[voter.part.rows if voter.part else slice(None), n] = True
        return marks


class Decider:
    """Turns members into predictions. The decision rule applies only now, not in training."""

    def __init__(self, rule: Rule, load: Load) -> None:
        self.rule, self._load, data = rule, load, rule.setting.data
        shape = (len(data.labels), len(data.classes))
        self._panel = (
            rule.vote.panel(lambda fit: load(*fit), rule.decision, *shape) if rule.vote else None
        )

    def __call__(self, member: Member) -> Prediction:
        if self._panel is None:
            return self.rule.decision.apply(self._load(self.rule.setting, member))
        return self._panel.decide(self.rule.ballots(member))

    def radius(self, member: Member) -> NDArray[np.int64] | None:
        """Return how many removals each decision provably survives, where there is a proof."""
        return None if self._panel is None else self._panel.radius(self.rule.ballots(member))

    def read(
        self, baseline: Member, entries: Iterable[Entry], stats: FlipStats | None = None
    ) -> FlipStats:
        """Add these members to the statistics, or else to new ones."""
        stats = stats or FlipStats(self(baseline), self.rule.last_decision)
        for entry in entries:
            assert entry.removal is not None
            stats.update(entry.removal.loo_index, self(entry.member), entry.removed_rows)
        return stats
