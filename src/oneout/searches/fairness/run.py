"""One search, from the grid to its folder."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from oneout.config import Keys
from oneout.data.tables.spelling import spelling_key
from oneout.engine.setting import Setting
from oneout.fingerprints import fingerprint
from oneout.grouping import required_grouping
from oneout.measures.decisions import Prediction
from oneout.methods.network import Network
from oneout.reports.fairness import render_fairness
from oneout.reports.fairness_wording import findings, small_groups
from oneout.result import Audit
from oneout.runner.data import AuditData, load_data
from oneout.runner.job import Job, Output
from oneout.runner.models import model_of, settings_of
from oneout.runner.planning import plan_job
from oneout.runner.runner import Runner
from oneout.searches.fairness import evidence
from oneout.searches.fairness.candidates import Candidate, Space, grid_of, rivals_of
from oneout.searches.fairness.options import fairness_spec
from oneout.searches.fairness.results import candidate_table, described
from oneout.searches.fairness.selection import Evaluator, best_typical, free
from oneout.searches.log import SearchLog
from oneout.searches.result import Search, concluded
from oneout.selection import Curves, FairnessMetrics, FairnessSelection
from oneout.spec.audit import AuditSpec
from oneout.spec.keys import refuse_idle
from oneout.storage.index import folder_name
from oneout.storage.search_folder import AUDITED, check_free
from oneout.summary import Settings

CURVE_POINTS = 10
SEARCHED_BY_GRID = ("batch_size", "learning_rate", "weight_decay", "optimiser")
"""Keys under `trainer.` that a search sets."""


class FairnessSearch:
    """`rows` names a user's data, which `load` gives. Without it, the keys name a data set."""

    def __init__(
        self, keys: Keys, rows: Keys | None, load: Callable[[AuditSpec], AuditData] = load_data
    ) -> None:
        self.options, (spec, self.run_options) = fairness_spec(keys, rows)
        self.spec = spec = spec.changed(folder=str(Path.cwd())) if rows else spec
        self.data = data = load(spec)
        network = model_of(spec, data).for_data(data.rows)
        assert isinstance(network, Network)
        # The candidates differ in their batches, and all train for as many epochs.
        network, encoded = replace(network, steps=None), network.fed(data.rows)[0]
        data.check(spec, spec.claims_proof(data.rows))
        kind, _, split = self.options.measure.partition(".")
        named = {spelling_key(column): f"{kind}.{column}" for column in encoded.groups}
        measure = named.get(spelling_key(split), self.options.measure)
        groups = required_grouping(encoded.people, "A search")
        self.evaluator = Evaluator(encoded, data.dev_rows, groups, measure)
        self.grid, self.weights = (
            grid_of(dict(self.options.grid)),
            list(dict.fromkeys(spec.fairness.weights)),
        )
        self.settings = self._settings(network)
        refuse_idle(keys, self.settings)
        self._network = network = network.checked(data.rows)
        self.space = Space(encoded, network.learner(data.rows), network.robustness, spec.seed)
        self.metrics: dict[Candidate, dict[str, FairnessMetrics]] = {}

    @property
    def folder_name(self) -> str:
        named = self.settings | {"model": f"search-{self.options.strategy}"}
        return folder_name(named, self.space.data.fingerprint)

    def run(self, runner: Runner, folder: Path | None, output: Output) -> Search:
        """Save the search in any `folder`. `output` is for its audits."""
        if folder is not None:
            check_free(folder)
        space, evaluator, name = self.space, self.evaluator, self.space.data.name
        runner.start([space.learner.device], Network.preload)
        dev = f"Of those held out, {evaluator.dev_rows:,} are dev rows and the rest test rows."
        runner.say(*self.data.lines, dev * bool(self.data.lines), small_groups(evaluator.described))
        key = fingerprint(Setting.here(space.data, space.learner).key, self.settings)
        label = (
            f"{name}, {self.options.strategy} search, {self.spec.fairness.name}, seed {space.seed}"
        )
        self._runner, self._log = runner, SearchLog(runner.tracker, name, key, label)
        chosen = self._choose()
        table = candidate_table(self.metrics, chosen, space, evaluator.measure)
        selection: FairnessSelection = {
            "settings": self.settings,
            **described(evaluator, self.metrics, chosen, table, lambda c: self._load(c).decisions),
            "curves": self._curves(chosen),
            "audits": {},
        }
        jobs = {role: self._job(each, output) for role in AUDITED if (each := chosen[role])}

        def result_of(audits: Mapping[str, Audit]) -> Search:
            selection["audits"] = {role: audit.summary for role, audit in audits.items()}
            told = findings(selection), render_fairness(selection, table)
            return Search(audits["typical"], audits.get("selected"), table, selection, *told)

        search = concluded(jobs, runner, result_of, folder)
        self._log.conclude(search)
        return search

    def _settings(self, network: Network) -> Settings:
        """The grid and the weights take the place of one network's keys."""
        replaced = ("model", "fairness.weight", *(f"trainer.{key}" for key in SEARCHED_BY_GRID))
        shared = settings_of(self.spec, self.data, network)
        return {
            **{k: v for k, v in shared.items() if k not in replaced and not k.startswith("model.")},
            **self.options.model_dump(include={"goal", "strategy"}),
            "measure": self.evaluator.measure,
            "removals": self.spec.removals,
            "fairness.weights": self.weights,
            **{f"grid.{key}": values for key, values in self.options.grid},
        }

    def _job(self, candidate: Candidate, output: Output) -> Job:
        """Plan the audit whose baseline is this candidate, without the dev rows."""
        spec, data, tuned = self.spec, self.data.without_dev_rows(), asdict(candidate)
        trainer = {key: tuned[key] for key in SEARCHED_BY_GRID if key in tuned}
        fairness = {"weight": candidate.weight} if candidate.weight else {"name": "none"}
        spec = spec.changed(
            model=spec.model.changed(**{k: tuned[k] for k in ("hidden", "activation", "dropout")}),
            trainer=spec.trainer.changed(max_epochs=self._network.recipe.epochs, **trainer),
            fairness=spec.fairness.changed(**fairness),
        )
        network = replace(model_of(spec, data), code=self._network.code)
        output = replace(output, label=f"{data.rows.name}, audit of {candidate.name}")
        return plan_job(spec, data, network, self._runner, output)

    def _choose(self) -> dict[str, Candidate | None]:
        """Train and judge the candidates. Only their metrics on the dev rows have a say."""
        measure, is_full = self.evaluator.measure, self.options.strategy == "full"
        self._evaluate([*self.grid, *(rivals_of(self.grid, self.weights) if is_full else [])])
        typical = best_typical(self._dev, measure)
        if not is_full:
            self._evaluate(rivals_of([typical], self.weights))
        pools = {
            "selected": [c for c in self.metrics if c.role == "fair"],
            "stagewise": [c for c in self.metrics if c.role == "fair" and c.typical == typical],
            "control": [c for c in self.metrics if c.role == "control"],
        }
        picks = {
            name: next(iter(free(pool, typical, self._dev, measure)), None)
            for name, pool in pools.items()
        }
        return {"typical": typical, **picks}

    @property
    def _dev(self) -> dict[Candidate, FairnessMetrics]:
        return {candidate: metrics["dev"] for candidate, metrics in self.metrics.items()}

    def _evaluate(self, candidates: Sequence[Candidate]) -> None:
        """Log each candidate as it reaches the cache, while the workers go on."""
        space = self.space
        waiting = {(space.setting(each), space.member(each)): each for each in candidates}
        # The order of the candidates settles ties, so it may not depend on which ends first.
        self.metrics |= {candidate: {} for candidate in candidates}
        wanted = space.members((setting, each) for (setting, _), each in waiting.items())
        with self._runner.training(wanted, announces=True) as run:
            self._log.look_again()
            for stack in run.stacks:
                self._record(waiting.pop(fit, None) for fit in stack)
            self._record(waiting.values())

    def _record(self, candidates: Iterable[Candidate | None]) -> None:
        for candidate in filter(None, candidates):
            prediction = self._load(candidate)
            metrics = {
                part: self.evaluator.metrics(prediction.decisions, part) for part in ("dev", "test")
            }
            self.metrics[candidate] = metrics
            space, tuned = self.space, asdict(candidate)
            self._log.candidate(
                key=f"{space.setting(candidate).key[:16]} {fingerprint(tuned)[:16]}",
                name=candidate.name,
                params={**tuned, "role": candidate.role, "seed": space.member(candidate).seed},
                metrics=metrics,
                people=space.data.people,
                predict=partial(
                    self._runner.trainer.cache.load,
                    space.setting(candidate),
                    space.member(candidate),
                ),
                dev_rows=self.evaluator.dev_rows,
            )

    def _load(self, candidate: Candidate, epochs: int | None = None) -> Prediction:
        space = self.space
        return self._runner.trainer.cache.load(
            space.setting(candidate, epochs), space.member(candidate)
        )

    def _curves(self, chosen: Mapping[str, Candidate | None]) -> Curves:
        """Follow a model with the penalty, and the same without.

        A fit of fewer epochs is the start of the longer one, so each point is a member of its own.
        """
        space, typical = self.space, chosen["typical"]
        assert typical is not None
        fair = chosen["selected"] or replace(typical, weight=max(self.weights))
        last = space.learner.recipe.epochs
        shown = sorted({math.ceil(last * n / CURVE_POINTS) for n in range(1, CURVE_POINTS + 1)})
        epochs = [*shown[:-1], None]
        wanted = space.members(
            (space.setting(c, n), c) for c in (fair.typical, fair) for n in epochs
        )
        # These fits are no candidates, so the search does not count them.
        with replace(self._runner.trainer).training(wanted) as run:
            list(run.stacks)
        without, penalised = (
            evidence.curves(self.evaluator, c.name, [self._load(c, n) for n in epochs])
            for c in (fair.typical, fair)
        )
        return {"epochs": shown, "without": without, "with": penalised}
