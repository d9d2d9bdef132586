"""A search for stability: each candidate is the user's audit, with more keys."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from oneout.config import Keys, configured
from oneout.data.images.pairs import PairDataset
from oneout.errors import InputError
from oneout.fingerprints import fingerprint
from oneout.learners.protocol import Preflight
from oneout.measures.decisions import Prediction
from oneout.measures.rules import TOP_CLASS, CutOff
from oneout.methods.model import Model
from oneout.remedies.base import TrialFit
from oneout.reports.stability import render_stability
from oneout.reports.stability_wording import findings
from oneout.result import Audit
from oneout.runner.data import AuditData, load_data
from oneout.runner.job import Job, Output, Retrainings
from oneout.runner.models import model_of, settings_of
from oneout.runner.planning import (
    as_threshold,
    check_preflight,
    check_probabilities,
    check_provable,
    plan_job,
)
from oneout.runner.runner import Runner
from oneout.searches.log import SearchLog
from oneout.searches.result import Search, concluded
from oneout.searches.stability.dev_rounds import on_dev_rows
from oneout.searches.stability.options import StabilityOptions, split_keys
from oneout.searches.stability.outcomes import Outcomes, dev_folds
from oneout.searches.stability.results import Chosen, candidate_table, described
from oneout.searches.stability.selection import TYPICAL, nearest, select
from oneout.selection import StabilitySelection
from oneout.spec.audit import AuditSpec
from oneout.spec.data import DataSet
from oneout.spec.keys import Specified
from oneout.storage.index import folder_name
from oneout.storage.search_folder import check_free
from oneout.summary import Settings


@dataclass(frozen=True)
class Candidate:
    spec: AuditSpec
    model: Model
    settings: Settings


class StabilitySearch:
    """`specify` turns keys into the spec of a candidate, and `load` gives the data.

    Candidates are named by the keys that make them of the TYPICAL model. `refused` has the reason
    for each that cannot work, and `chosen_label` names the chosen model's audit in MLflow.
    """

    def __init__(
        self,
        keys: Keys,
        specify: Callable[[Keys], Specified],
        load: Callable[[AuditSpec], AuditData] = load_data,
    ) -> None:
        ours, theirs = split_keys(keys)
        self.options = options = StabilityOptions.checked(configured("stability", ours))
        spec, self.run_options = specify(theirs)
        self.data, self.chosen_label = load(spec), ""
        if isinstance(rows := self.data.rows, PairDataset):
            raise InputError("Pairs of faces share people, so no dev rows can be carved from them.")
        self.candidates, self.refused = {TYPICAL: self._candidate(spec)}, {}
        for name, each in options.candidates(theirs):
            try:
                self.candidates[name] = self._candidate(specify(each).spec)
            except InputError as error:
                self.refused[name] = str(error)
        if len(self.candidates) == 1:
            raise InputError(f"No candidate can be tried. {next(iter(self.refused.values()))}")
        self.settings = self.candidates[TYPICAL].settings | options.settings
        is_small, seed = rows.train_rows < options.few_rows, spec.dataset.split_seed
        self._folds = dev_folds(rows, options.folds, is_small, seed)
        self.data.check(spec, any(c.spec.claims_proof(rows) for c in self.candidates.values()))

    @property
    def folder_name(self) -> str:
        named = self.settings | {"model": f"{self.settings['model']}-stability"}
        return folder_name(named, self.data.rows.fingerprint)

    def run(self, runner: Runner, folder: Path | None, output: Output) -> Search:
        """Save the search in any `folder`. `output` is for its audits."""
        if folder is not None:
            check_free(folder)
        typical, rows, tolerance = self.candidates[TYPICAL], self.data.rows, self.options.tolerance
        runner.start(
            (each.model.device for each in self.candidates.values()), typical.model.preload
        )
        runner.say(*self.data.lines)
        preflight = self._preflight(runner)
        planned = self._planned(preflight, runner)
        key = fingerprint([each[0].rule.key for each in planned.values()], self.settings)
        label = f"{rows.name}, stability search, seed {typical.spec.seed}"
        log = SearchLog(runner.tracker, rows.name, key, label)
        outcomes = self._on_dev_rows(planned, runner, log)
        dev = {name: each.metrics for name, each in outcomes.items()}
        chosen = {"typical": TYPICAL, "selected": select(dev, tolerance)}
        remedies = {name: self.candidates[name].spec.remedy.name for name in dev}
        table, jobs = candidate_table(dev, remedies, chosen, tolerance), {}
        for role, name in chosen.items():
            if name is not None:
                jobs[role] = self._job(self.candidates[name], runner, output)
                self.chosen_label = jobs[role].label

        def result_of(audits: Mapping[str, Audit]) -> Search:
            selection = self._selection(outcomes, chosen, audits)
            told = findings(selection), render_stability(selection, table)
            return Search(audits["typical"], audits.get("selected"), table, selection, *told)

        search = concluded(jobs, runner, result_of, folder)
        log.conclude(search)
        return search

    def _candidate(self, spec: AuditSpec) -> Candidate:
        spec = spec.changed(removals=self.options.removals, controls=False, reference=False)
        model = model_of(spec, self.data)
        settled = spec.remedy.settled(model, self.data.rows)
        return Candidate(spec, model, settings_of(spec, self.data, settled))

    def _job(self, candidate: Candidate, runner: Runner, output: Output) -> Job:
        """A scorecard gets every removal, where its proof holds."""
        spec, model = candidate.spec, candidate.model
        if spec.remedy.replaces_model:
            # A sweep has no key for the shortcut.
            proves = spec.shortcut or isinstance(spec.dataset, DataSet)
            job = plan_job(
                spec.changed(removals=None, shortcut=proves), self.data, model, runner, output
            )
            if job.main.shortcut:
                return job
        return plan_job(spec, self.data, model, runner, output)

    def _preflight(self, runner: Runner) -> Preflight:
        """The typical model's trial fits stand for those of every candidate that wraps it."""
        spec, model = self.candidates[TYPICAL].spec, self.candidates[TYPICAL].model
        fits = model.preflight(self._folds[0], spec.seed)
        (preflight,) = runner.trainer.workers.try_out([(model.name, fits)])
        check_preflight(spec, model, preflight, self.data.rows, runner)
        for candidate in self.candidates.values():
            if not candidate.spec.remedy.replaces_model:
                check_provable(candidate.spec, preflight, self.data.rows)
        return preflight

    def _planned(self, preflight: Preflight, runner: Runner) -> dict[str, list[Retrainings]]:
        """Plan each candidate's audit on each fold. Only the typical model has to work."""
        spec, planned = (
            self.candidates[TYPICAL].spec.changed(removals=self.options.dev_removals),
            {},
        )
        plans = [spec.plan(fold, spec.loo_indices(fold)) for fold in self._folds]
        if spec.top is not None and spec.top >= 1:
            spec = spec.changed(
                top=spec.top / (len(self.data.rows.labels) - self.data.rows.train_rows)
            )
        for name, candidate in self.candidates.items():
            remedy = candidate.spec.remedy
            try:
                self.candidates[name] = candidate = self._tried(candidate, preflight, runner)
                model, decided = candidate.model, spec.changed(threshold=candidate.spec.threshold)
                own = TOP_CLASS if remedy.replaces_model else preflight.decision
                rules = [
                    remedy.rule(
                        remedy.settled(model, fold),
                        fold,
                        "no models",
                        decided.decision_rule(fold, own),
                    )
                    for fold in self._folds
                ]
                pairs = zip(rules, self._folds, strict=True)
                _try_out([fit for pair in pairs for fit in remedy.trial_fits(model, *pair)], runner)
                planned[name] = list(map(Retrainings, rules, plans))
            except InputError as error:
                if name == TYPICAL:
                    raise
                self.refused[name] = str(error)
        return planned

    def _tried(self, candidate: Candidate, typical: Preflight, runner: Runner) -> Candidate:
        """Give a scorecard its own trial fits, and it or a mean the user's cut-off as a setting."""
        spec, model, rows, preflight = candidate.spec, candidate.model, self.data.rows, typical
        if spec.remedy.replaces_model:
            fits = model.preflight(self._folds[0], spec.seed)
            (preflight,) = runner.trainer.workers.try_out([(model.name, fits)])
        cut = spec.decision_rule(rows, typical.decision)
        if isinstance(cut, CutOff) and (spec.remedy.replaces_model or spec.remedy.averages):
            spec = spec.changed(threshold=as_threshold(cut, rows))
        check_probabilities(spec, model, preflight, rows)
        if objection := spec.remedy.objection(model, preflight):
            raise InputError(objection)
        return Candidate(spec, model.after(preflight), candidate.settings)

    def _on_dev_rows(
        self, planned: Mapping[str, list[Retrainings]], runner: Runner, log: SearchLog
    ) -> dict[str, Outcomes]:
        costly = [
            name for name in planned if self.candidates[name].spec.remedy.models_per_removal > 1
        ]
        outcomes = on_dev_rows(
            planned, costly, self._folds, self.options.tolerance, runner, log.look_again
        )
        for name, found in outcomes.items():
            log.candidate(
                key=fingerprint(name),
                name=name,
                params=self.candidates[name].settings,
                metrics={"dev": found.metrics},
                people=found.people,
                rule=found.rule,
                predict=partial(Prediction, found.scores, found.decisions),
            )
        return outcomes

    def _selection(
        self,
        outcomes: Mapping[str, Outcomes],
        chosen: Chosen,
        audits: Mapping[str, Audit],
    ) -> StabilitySelection:
        rows, tolerance = self.data.rows, self.options.tolerance
        dev = {name: each.metrics for name, each in outcomes.items()}
        test = {role: Outcomes.of([(rows.people, audit)]) for role, audit in audits.items()}
        return {
            "settings": self.settings,
            "tolerance": asdict(tolerance),
            "rows": {
                "train": rows.train_rows,
                "dev": len(outcomes[TYPICAL].decisions),
                "test": len(rows.labels) - rows.train_rows,
            },
            "folds": len(self._folds),
            "candidates": len(dev) - 1,
            "nearest": nearest(dev, tolerance),
            "refused": self.refused,
            **described(chosen, dev, test, tolerance),
            "dev_groups": {name: each.by_group() for name, each in outcomes.items()},
            "audits": {role: audit.summary for role, audit in audits.items()},
        }


def _try_out(fits: list[TrialFit], runner: Runner) -> None:
    try:
        runner.trainer.workers.try_out(fits)
    except InputError as error:
        # A model's own message can quote a feature's value, which no report may hold.
        runner.say(str(error))
        raise InputError("A trial fit failed. The search printed the cause.") from error
