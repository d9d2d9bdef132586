"""One search for stability, from its candidates to its folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from oneout.data.dataset import Dataset
from oneout.engine.plan import plan_audit
from oneout.engine.rule import Rule
from oneout.engine.setting import pooled
from oneout.errors import InputError
from oneout.findings.request import Arm
from oneout.fingerprints import fingerprint
from oneout.learners.protocol import Preflight
from oneout.measures.decisions import Prediction, Threshold
from oneout.methods.rules import Model, rule_of, smallest_part_preflights
from oneout.reports.stability import render_stability
from oneout.reports.stability_wording import verdict
from oneout.runner.data import OwnData
from oneout.runner.filing import Filing
from oneout.runner.own_filing import Destination, filing_of
from oneout.runner.planning import (
    AuditOptions,
    check_preflight,
    check_provable,
    first_removals,
    prepare,
    threshold_for,
)
from oneout.runner.run import Runner, run_sweep
from oneout.searches.log import SearchLog
from oneout.searches.stability.outcomes import Outcomes
from oneout.searches.stability.results import Chosen, candidate_table, described
from oneout.searches.stability.selection import TYPICAL, Tolerance, nearest, select
from oneout.serving.saving import score_command
from oneout.storage.search_folder import check_free, write_folder
from oneout.storage.swap import staged_for


@dataclass(frozen=True)
class Candidate:
    """A model, and what its audit records: its `settings`, and any command's arguments."""

    model: Model
    settings: Mapping[str, Any]
    origin: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class StabilitySearch:
    """`candidates` are named by the keys that make them of the TYPICAL model.

    `refused` has the reason for each that cannot work. `options` are for the two final audits.
    """

    own: OwnData
    candidates: Mapping[str, Candidate]
    refused: Mapping[str, str]
    folds: Sequence[Dataset]
    dev_removals: int
    tolerance: Tolerance
    options: AuditOptions
    settings: Mapping[str, Any]
    folder: Path
    logs_model: bool

    @property
    def claims_proof(self) -> bool:
        return any(
            self.options.claims_proof(c.model, self.own.data) for c in self.candidates.values()
        )


@dataclass
class StabilitySearcher:
    """`model` is the address of the chosen model, once that is logged."""

    search: StabilitySearch
    runner: Runner
    model: str | None = None
    _refused: dict[str, str] = field(default_factory=dict)

    def run(self) -> dict[str, Any]:
        """Write the search's folder, and return its selection."""
        search, runner = self.search, self.runner
        check_free(search.folder)
        self._refused = dict(search.refused)
        preflight = self._preflight()
        arms = self._arms(preflight)
        key = fingerprint([each[0].rule.key for each in arms.values()], search.settings)
        label = f"{search.own.data.name}, stability search, seed {search.options.seed}"
        log = SearchLog(runner.tracker, search.own.data.name, key, label)
        outcomes = self._on_dev_rows(arms, log)
        dev = {name: each.figures for name, each in outcomes.items()}
        chosen = {"typical": TYPICAL, "selected": select(dev, search.tolerance)}
        remedies = {name: search.candidates[name].model.remedy.name for name in dev}
        table = candidate_table(dev, remedies, chosen, search.tolerance)
        with staged_for(search.folder) as staged:
            filings = {r: self._filing(n, preflight, staged / r) for r, n in chosen.items() if n}
            swept = run_sweep(list(filings.values()), runner, compares=False)
            audits, self.model = dict(zip(filings, swept.summaries, strict=True)), swept.models[-1]
            selection = self._selection(outcomes, chosen, filings) | {"audits": audits}
            write_folder(
                selection, table, render_stability(selection, table), staged, search.folder
            )
        log.conclude(selection, verdict(selection), search.folder)
        return selection

    @property
    def _threshold(self) -> Threshold | None:
        data = self.search.own.data
        return threshold_for(self.search.options.threshold, data.classes, data.favourable)

    def _preflight(self) -> Preflight:
        search, typical = self.search, self.search.candidates[TYPICAL].model
        fits = typical.preflight(search.folds[0], search.options.seed)
        (preflight,) = self.runner.trainer.workers.try_out([(typical.name, fits)])
        check_preflight(typical, preflight, self._threshold, self.runner.trainer.progress)
        if search.claims_proof:
            check_provable(
                search.own.data, preflight, (c.model for c in search.candidates.values())
            )
        return preflight

    def _arms(self, preflight: Preflight) -> dict[str, list[Arm]]:
        """Plan each candidate's audit on each fold. Only the typical model has to work."""
        search, seed = self.search, self.search.options.seed
        plans = [plan_audit(f, seed, first_removals(search.dev_removals, f)) for f in search.folds]
        arms = {}
        for name, candidate in search.candidates.items():
            try:
                arms[name] = list(
                    map(Arm, self._rules(candidate.model.after(preflight), preflight), plans)
                )
            except InputError as error:
                if name == TYPICAL:
                    raise
                self._refused[name] = str(error)
        return arms

    def _rules(self, model: Model, preflight: Preflight) -> list[Rule]:
        folds, seed = self.search.folds, self.search.options.seed
        if model.remedy.name == "selective" and not preflight.is_random:
            raise InputError(f"The seed changes nothing in {model.name}.")
        rules = [rule_of(model, fold, "no models", self._threshold) for fold in folds]
        preflights: list[tuple[str, Callable[[], object]]] = [
            each for rule in rules for each in smallest_part_preflights(model, rule)
        ]
        if model.remedy.name == "private":
            preflights.append((model.name, model.preflight(folds[0], seed)))
        try:
            self.runner.trainer.workers.try_out(preflights)
        except InputError as error:
            # A model's own message can quote a feature's value, which no report may hold.
            self.runner.trainer.progress.say(str(error))
            raise InputError("A trial fit failed. The search printed the cause.") from error
        return rules

    def _on_dev_rows(self, arms: Mapping[str, list[Arm]], log: SearchLog) -> dict[str, Outcomes]:
        runner, folds = self.runner, self.search.folds
        wanted = pooled(fit for each in arms.values() for arm in each for fit in arm.fits)
        with runner.training(wanted, announces=True) as run:
            log.look_again()
            list(run.stacks)
        outcomes = {}
        for name, each in arms.items():
            audits = [
                arm.trials(fold, runner.trainer.cache.load)
                for arm, fold in zip(each, folds, strict=True)
            ]
            outcomes[name] = found = Outcomes.of(audits)
            log.candidate(
                key=fingerprint(name),
                name=name,
                params=self.search.candidates[name].settings,
                figures={"dev": found.figures},
                people=found.people,
                predict=partial(Prediction, found.scores, found.decisions),
            )
        return outcomes

    def _filing(self, name: str, preflight: Preflight, folder: Path) -> Filing:
        search, runner, candidate = self.search, self.runner, self.search.candidates[name]
        own, model = search.own, candidate.model.after(preflight)
        request = prepare(own.data, model, search.options, candidate.settings, runner.trainer)
        destination = Destination(folder, folder.parent, True, search.logs_model, candidate.origin)
        return filing_of(own, request, destination, {"score": score_command(candidate.model)})

    def _selection(
        self, outcomes: Mapping[str, Outcomes], chosen: Chosen, filings: Mapping[str, Filing]
    ) -> dict[str, Any]:
        search, data = self.search, self.search.own.data
        dev = {name: each.figures for name, each in outcomes.items()}
        test = {
            role: Outcomes.of([filing.request.main.trials(data, self.runner.trainer.cache.load)])
            for role, filing in filings.items()
        }
        return {
            "settings": dict(search.settings),
            "tolerance": asdict(search.tolerance),
            "rows": {
                "train": data.train_rows,
                "dev": len(outcomes[TYPICAL].decisions),
                "test": len(data.labels) - data.train_rows,
            },
            "folds": len(search.folds),
            "candidates": len(dev) - 1,
            "nearest": nearest(dev, search.tolerance),
            "refused": self._refused,
            **described(chosen, dev, test, search.tolerance),
            "dev_groups": {name: each.by_group() for name, each in outcomes.items()},
        }
