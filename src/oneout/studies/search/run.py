"""One search, from the grid to its folder."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oneout.engine.pool import Workers
from oneout.engine.store import Store
from oneout.errors import OneoutError
from oneout.files import staging_folder
from oneout.measures.decisions import Prediction
from oneout.studies.progress import Progress
from oneout.studies.search import evidence
from oneout.studies.search.audits import Audits
from oneout.studies.search.candidates import Candidate, Space, rivals_of
from oneout.studies.search.folder import check_free, write_folder
from oneout.studies.search.results import candidate_table, described
from oneout.studies.search.selection import Figures, Judge, best_typical, free
from oneout.studies.sweep.run import run_sweep
from oneout.studies.sweep.training import training

if TYPE_CHECKING:
    from oneout.studies.search.runs import SearchRun

CURVE_POINTS = 10


@dataclass(frozen=True)
class Search:
    """`settings` describes it in the user's keys, and `label` names it in MLflow."""

    space: Space
    judge: Judge
    grid: Sequence[Candidate]
    weights: Sequence[float]
    is_full: bool
    audits: Audits
    settings: Mapping[str, Any]
    label: str
    folder: Path


@dataclass
class Searcher:
    """Runs a search. The store, and by default MLflow's database, lie in `workspace`."""

    search: Search
    workers: Workers
    workspace: Path
    progress: Progress
    trained: int = 0
    reused: int = 0
    figures: dict[Candidate, dict[str, Figures]] = field(default_factory=dict)

    def run(self) -> dict[str, Any]:
        """Write the search's folder, and return its selection."""
        search = self.search
        check_free(search.folder)
        try:
            chosen = self._choose()
            table = candidate_table(self.figures, chosen, search.space, search.judge.measure)
            selection = {
                "settings": dict(search.settings),
                **described(
                    search.judge, self.figures, chosen, table, lambda c: self._load(c).decisions
                ),
                "curves": self._curves(chosen),
            }
            with staging_folder(search.folder) as staged:
                filings = search.audits.filings(search.space, chosen, staged)
                outcome = run_sweep(
                    list(filings.values()),
                    self.workers,
                    self.workspace,
                    self.progress,
                    compares=False,
                )
                self.trained, self.reused = (
                    self.trained + outcome.trained,
                    self.reused + outcome.reused,
                )
                selection["audits"] = dict(zip(filings, outcome.summaries, strict=True))
                write_folder(selection, table, staged, search.folder)
            self._log.finish(selection, search.folder)
        except BaseException as stop:
            if "_log" in vars(self):
                with suppress(OneoutError):
                    self._log.run.abandon("FAILED" if isinstance(stop, Exception) else "KILLED")
            raise
        return selection

    @cached_property
    def _store(self) -> Store:
        return Store(self.workspace / ".oneout")

    @cached_property
    def _log(self) -> "SearchRun":
        # MLflow takes seconds to import, which here pass while the workers are busy.
        from oneout.studies.search.runs import SearchRun

        search = self.search
        return SearchRun(search.space, search.judge, search.settings, search.label, self.workspace)

    def _choose(self) -> dict[str, Candidate | None]:
        """Train and judge the candidates. Only their figures on the dev rows have a say."""
        search, measure = self.search, self.search.judge.measure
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
    def _dev(self) -> dict[Candidate, Figures]:
        return {candidate: figures["dev"] for candidate, figures in self.figures.items()}

    def _judge(self, candidates: Sequence[Candidate]) -> None:
        """Log each candidate as it reaches the store, while the workers go on."""
        space = self.search.space
        waiting = {(space.setting(each), space.member(each)): each for each in candidates}
        # The order of the candidates settles ties, so it may not depend on which ends first.
        self.figures |= {candidate: {} for candidate in candidates}
        wanted = space.members((setting, each) for (setting, _), each in waiting.items())
        with training(wanted, self._store, self.workers, self.progress, announces=True) as run:
            self._log.run.look_again()
            for stack in run.stacks:
                self._record(waiting.pop((stack.setting, member), None) for member in stack.members)
            self._record(waiting.values())
        self.trained, self.reused = self.trained + run.trained, self.reused + run.reused

    def _record(self, candidates: Iterable[Candidate | None]) -> None:
        for candidate in filter(None, candidates):
            prediction = self._load(candidate)
            figures = {
                part: self.search.judge.figures(prediction.decisions, part)
                for part in ("dev", "test")
            }
            self.figures[candidate] = figures
            self._log.log(candidate, prediction, figures)

    def _load(self, candidate: Candidate, epochs: int | None = None) -> Prediction:
        space = self.search.space
        return self._store.load(space.setting(candidate, epochs), space.member(candidate))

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
        with training(wanted, self._store, self.workers, self.progress) as run:
            list(run.stacks)
        return {"epochs": shown} | {
            name: {
                "name": c.name,
                **evidence.curves(self.search.judge, [self._load(c, n) for n in epochs]),
            }
            for name, c in (("without", fair.typical), ("with", fair))
        }
