"""Auditing the candidates on the dev rows, the costly ones only while they can still win."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from oneout.data.dataset import Dataset
from oneout.engine.setting import pooled
from oneout.findings.findings import findings_of
from oneout.runner.job import Retrainings
from oneout.runner.runner import Runner
from oneout.searches.stability.outcomes import Outcomes
from oneout.searches.stability.selection import Tolerance, is_hopeless

ROUNDS = (3, 8, None)
"""After so many removals, a costly candidate is looked at again."""


def on_dev_rows(
    planned: Mapping[str, Sequence[Retrainings]],
    costly: Collection[str],
    folds: Sequence[Dataset],
    tolerance: Tolerance,
    runner: Runner,
    when_reserved: Callable[[], object],
) -> dict[str, Outcomes]:
    """Each candidate has its retrainings on each fold. At first the costly ones get no removal."""

    def audited(counts: Mapping[str, int | None]) -> dict[str, Outcomes]:
        cut = {name: [_first(each, counts[name]) for each in planned[name]] for name in counts}
        wanted = pooled(fit for name in cut for each in cut[name] for fit in each.fits)
        with runner.training(wanted, announces=len(counts) > 1) as training:
            when_reserved()
            list(training.stacks)
        found, load = {}, runner.trainer.cache.load
        for name in cut:
            trials = (each.trials(fold, load) for each, fold in zip(cut[name], folds, strict=True))
            found[name] = Outcomes.of([(t.people, findings_of(t, {}, {})) for t in trials])
        return found

    outcomes = audited({name: 0 if name in costly else None for name in planned})
    for name in costly:
        for count in ROUNDS:
            dev = {each: found.metrics for each, found in outcomes.items()}
            if is_hopeless(dev[name], dev, tolerance):
                break
            outcomes |= audited({name: count})
    return outcomes


def _first(retrainings: Retrainings, count: int | None) -> Retrainings:
    removals = retrainings.plan.removals
    plan = replace(retrainings.plan, removals=removals.only(removals.indices[:count]))
    return replace(retrainings, plan=plan)
