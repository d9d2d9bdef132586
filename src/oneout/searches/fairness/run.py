"""One search, from the grid to its folder."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from oneout.engine.setting import Setting
from oneout.fingerprints import fingerprint
from oneout.measures.decisions import Prediction
from oneout.reports.fairness import render_fairness
from oneout.reports.fairness_wording import verdict
from oneout.runner.run import Runner, run_sweep
from oneout.searches.fairness import evidence
from oneout.searches.fairness.audits import Audits
from oneout.searches.fairness.candidates import Candidate, Space, rivals_of
from oneout.searches.fairness.results import candidate_table, described
from oneout.searches.fairness.selection import Evaluator, Metrics, best_typical, free
from oneout.searches.log import SearchLog
from oneout.storage.search_folder import check_free, write_folder
from oneout.storage.swap import staged_for

CURVE_POINTS = 10


@dataclass(frozen=True)
class FairnessSearch:
    """`settings` describes it in the user's keys, and `label` names it in MLflow."""

    space: Space
    evaluator: Evaluator
    grid: Sequence[Candidate]
    weights: Sequence[float]
    is_full: bool
    audits: Audits
    settings: Mapping[str, Any]
    label: str
    folder: Path


@dataclass
class FairnessSearcher:
    search: FairnessSearch
    runner: Runner
    figures: dict[Candidate, dict[str, Metrics]] = field(default_factory=dict)

    def run(self) -> dict[str, Any]:
        """Write the search's folder, and return its selection."""
        search = self.search
        check_free(search.folder)
        chosen = self._choose()
        table = candidate_table(self.figures, chosen, search.space, search.evaluator.measure)
        selection = {
            "settings": dict(search.settings),
            **described(
                search.evaluator, self.figures, chosen, table, lambda c: self._load(c).decisions
            ),
            "curves": self._curves(chosen),
        }
        with staged_for(search.folder) as staged:
            filings = search.audits.filings(search.space, chosen, staged)
            swept = run_sweep(list(filings.values()), self.runner, compares=False)
            selection["audits"] = dict(zip(filings, swept.summaries, strict=True))
            write_folder(selection, table, render_fairness(selection, table), staged, search.folder)
        self._log.conclude(selection, verdict(selection), search.folder)
        return selection

    @cached_property
    def _log(self) -> SearchLog:
        search, data = self.search, self.search.space.data
        key = fingerprint(Setting.here(data, search.space.learner).key, search.settings)
        return SearchLog(self.runner.tracker, data.name, key, search.label)

    def _choose(self) -> dict[str, Candidate | None]:
        """Train and judge the candidates. Only their figures on the dev rows have a say."""
        search, measure = self.search, self.search.evaluator.measure
        self._judge(
            [*search.grid, *(rivals_of(search.grid, search.weights) if search.is_full else [])]
        )
        typical = best_typical(self._dev, measure)
        if not search.is_full:
            self._judge(rivals_of([typical], search.weights))
        pools = {
            "selected": [c for c in self.figures if c.role == "fair"],
            "stagewise": [c for c in self.figures if c.role == "fair" and c.typical == typical],
            "control": [c for c in self.figures if c.role == "control"],
        }
        picks = {
            name: next(iter(free(pool, typical, self._dev, measure)), None)
            for name, pool in pools.items()
        }
        return {"typical": typical, **picks}

    @property
    def _dev(self) -> dict[Candidate, Metrics]:
        return {candidate: figures["dev"] for candidate, figures in self.figures.items()}

    def _judge(self, candidates: Sequence[Candidate]) -> None:
        """Log each candidate as it reaches the cache, while the workers go on."""
        space = self.search.space
        waiting = {(space.setting(each), space.member(each)): each for each in candidates}
        # The order of the candidates settles ties, so it may not depend on which ends first.
        self.figures |= {candidate: {} for candidate in candidates}
        wanted = space.members((setting, each) for (setting, _), each in waiting.items())
        with self.runner.training(wanted, announces=True) as run:
            self._log.look_again()
            for stack in run.stacks:
                self._record(waiting.pop((stack.setting, member), None) for member in stack.members)
            self._record(waiting.values())

    def _record(self, candidates: Iterable[Candidate | None]) -> None:
        for candidate in filter(None, candidates):
            prediction = self._load(candidate)
            figures = {
                part: self.search.evaluator.figures(prediction.decisions, part)
                for part in ("dev", "test")
            }
            self.figures[candidate] = figures
            space, own = self.search.space, asdict(candidate)
            self._log.candidate(
                key=f"{space.setting(candidate).key[:16]} {fingerprint(own)[:16]}",
                name=candidate.name,
                params={**own, "role": candidate.role, "seed": space.member(candidate).seed},
                figures=figures,
                people=space.data.people,
                predict=partial(
                    self.runner.trainer.cache.load,
                    space.setting(candidate),
                    space.member(candidate),
                ),
                dev_rows=self.search.evaluator.dev_rows,
            )

    def _load(self, candidate: Candidate, epochs: int | None = None) -> Prediction:
        space = self.search.space
        return self.runner.trainer.cache.load(
            space.setting(candidate, epochs), space.member(candidate)
        )

    def _curves(self, chosen: Mapping[str, Candidate | None]) -> dict[str, Any]:
        """Follow a model with the penalty, and the same without.

        A fit of fewer epochs is the start of the longer one, so each point is a member of its own.
        """
        space, typical = self.search.space, chosen["typical"]
        assert typical is not None
        fair = chosen["selected"] or replace(typical, weight=max(self.search.weights))
        last = space.learner.recipe.epochs
        shown = sorted({math.ceil(last * n / CURVE_POINTS) for n in range(1, CURVE_POINTS + 1)})
        epochs = [*shown[:-1], None]
        wanted = space.members(
            (space.setting(c, n), c) for c in (fair.typical, fair) for n in epochs
        )
        # These fits are no candidates, so the search does not count them.
        with replace(self.runner.trainer).training(wanted) as run:
            list(run.stacks)
        return {"epochs": shown} | {
            name: {
                "name": c.name,
                **evidence.curves(self.search.evaluator, [self._load(c, n) for n in epochs]),
            }
            for name, c in (("without", fair.typical), ("with", fair))
        }
