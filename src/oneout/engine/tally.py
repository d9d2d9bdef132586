"""Many removals, which the workers train and reduce, so that only their statistics travel."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from oneout.engine.cache import Cache, MemoryCache
from oneout.engine.plan import Entry, Series
from oneout.engine.rule import Decider, Rule
from oneout.engine.setting import Fit, Setting, pooled
from oneout.engine.stacks import cut_stacks, stack_size_for
from oneout.engine.trained import Trained
from oneout.engine.trainer import Trainer
from oneout.fingerprints import code_fingerprint, fingerprint
from oneout.learners.protocol import Advance
from oneout.measures.changes import FlipStats, Reduced
from oneout.members import Member

CODE = (
    "engine/rule",
    "measures/amounts",
    "measures/changes",
    "measures/bands",
    "measures/means",
    "measures/quota",
    "measures/rules",
    "measures/votes",
    "perturbations",
)


class Tallied(NamedTuple):
    stats: Reduced
    models: list[bytes]


@dataclass(frozen=True, eq=False)
class Tally:
    """A task. `known` has the baseline's fits. The cache files its result by `key` and `batch`."""

    rule: Rule
    baseline: Member
    known: Mapping[Fit, Trained]
    key: str
    batch: str
    keeps_models: bool
    stack_size: int | None
    removals: Series | tuple[Entry, ...] = ()

    needs = gives = frozenset[Fit]()

    @property
    def setting(self) -> Setting:
        return self.rule.setting

    @cached_property
    def fits(self) -> list[Fit]:
        """All that its removals need beyond the baseline's."""
        fits = (fit for entry in self.removals for fit in self.rule.fits(entry.member))
        return [fit for fit in dict.fromkeys(fits) if fit not in self.known]

    @property
    def size(self) -> int:
        return len(self.fits)

    @property
    def kept(self) -> list[Fit]:
        return [
            (setting, member)
            for setting, member in self.fits
            if self.keeps_models and setting.keeps(member)
        ]

    def with_inputs(self, cache: Cache) -> "Tally":
        return replace(self, removals=tuple(self.removals))

    def run(self, advance: Advance) -> Tallied:
        cache = MemoryCache(self.known)
        for stack in cut_stacks(pooled(self.fits), 1, self.stack_size):
            stack.save(stack.with_inputs(cache).run(advance), cache)
        stats = Decider(self.rule, cache.load).read(self.baseline, self.removals)
        return Tallied(stats.reduced, [cache.load_model(*fit) for fit in self.kept])

    def save(self, result: Tallied, cache: Cache) -> None:
        for (setting, member), model in zip(self.kept, result.models, strict=True):
            cache.save(setting.models_only, member, Trained.of(None, model))
        cache.save_tally(self.key, self.batch, result.stats)


def tallied(
    rule: Rule,
    removals: Series,
    trainer: Trainer,
    keeps_models: bool,
    announces_from: float = float("inf"),
) -> FlipStats:
    """Return the removals' statistics, from the cache where it has them or the members' scores."""
    cache, baseline = trainer.cache, removals.baseline
    trainer.train(fits := list(rule.fits(baseline)))
    decider = Decider(rule, cache.load)
    known = {fit: Trained.of(cache.load(*fit)) for fit in fits}
    identity = (
        rule.key,
        rule.decision.stored,
        repr(baseline),
        removals.perturbation.settings(removals.data),
    )
    key = fingerprint(*identity, code_fingerprint(*CODE))
    empty = Tally(
        rule,
        baseline,
        known,
        key,
        fingerprint(list(removals.indices))[:8],
        keeps_models,
        trainer.workers.stack_size,
    )

    def of(indices: list[int]) -> Tally:
        return replace(empty, removals=removals.only(indices))

    with trainer.reserved(setting for setting, _ in fits):
        stats, wanted = decider.read(baseline, ()), set(removals.indices)
        for stored in cache.tallies(key):
            task = of(indices := stored.keys.tolist())
            if wanted.issuperset(indices) and all(
                cache.has(s.models_only, m) for s, m in task.kept
            ):
                stats.merge(stored)
                wanted.difference_update(indices)
        is_left = wanted.__contains__
        scored, missing = list[int](), list[int]()
        for index in filter(is_left, removals.indices):
            (scored if all(cache.has(*fit) for fit in of([index]).fits) else missing).append(index)
        decider.read(baseline, removals.only(scored), stats)
        # Removals from one part of a vote can share stacks.
        missing.sort(key=lambda index: min(rule.touched(removals.entry(index).member), default=0))
        fresh = pooled(of(missing).fits)
        trainer.count(pooled(of(list(removals.indices)).fits), fresh)
        size = stack_size_for(rule.setting, len(missing), trainer.workers.count, empty.stack_size)
        tasks = [of(missing[start : start + size]) for start in range(0, len(missing), size)]
        trainer.begin(fresh, announces_from)
        share = 1 / max(sum(map(len, fresh.values())), 1)
        for _, result in trainer.workers.run(tasks, cache, {rule.setting: share}):
            stats.merge(result.stats)
    return stats
