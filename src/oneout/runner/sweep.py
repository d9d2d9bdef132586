"""A sweep: the audits of several specs on built-in networks, which share stacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from oneout.comparison.folder import comparison_folder, write_comparison
from oneout.data.dataset import Dataset
from oneout.engine.plan import Plan, plan_one_model
from oneout.engine.rule import Rule
from oneout.engine.setting import Keeping
from oneout.errors import InputError
from oneout.methods.network import Network
from oneout.methods.robustness import BUILT_IN
from oneout.runner.data import AuditData, load_data
from oneout.runner.job import Job, Output, Retrainings
from oneout.runner.models import model_of, settings_of
from oneout.runner.run import run_jobs
from oneout.runner.runner import Runner
from oneout.spec.audit import AuditSpec
from oneout.summary import Summary


@dataclass(frozen=True)
class Swept:
    """Each audit's summary, in order, and the report that compares them if there are several."""

    summaries: list[Summary]
    comparison: Path | None


def plan_sweep(specs: Sequence[AuditSpec]) -> list[Job]:
    """Load each data set once, and plan each audit. Only a user's objective needs trial fits."""
    loaded: dict[object, AuditData] = {}
    rules: dict[str, tuple[Network, Rule]] = {}
    has_attack, jobs = any(spec.robustness.name in BUILT_IN for spec in specs), []
    for spec in specs:
        data = loaded[spec.dataset] = loaded.get(spec.dataset) or load_data(spec)
        rows, plan, model = data.rows, _plan(spec, data.rows), model_of(spec, data)
        if (key := repr((rows.fingerprint, model, spec.remedy))) not in rules:
            network = spec.remedy.settled(model, rows)
            assert isinstance(network, Network)
            # A ResNet's weights would take 100 MB for each member.
            keeping: Keeping = "no models" if network.recipe.pretrained else "all models"
            network = network.checked(rows)
            rules[key] = network, spec.remedy.rule(network, rows, keeping, spec.decision_rule(rows))
        network, rule = rules[key]
        settings, robustness = settings_of(spec, data, network), network.robustness
        if not plan.removals:
            settings["loo_index"] = spec.loo_index
        if has_attack and not rule.vote:
            # The plain model faces the same attack as the robust ones beside it.
            robustness = robustness.with_radius(network.fed(rows)[0])
        attacked = None if rule.vote else robustness.attacked(rule.setting)
        main, output = Retrainings(rule, plan), Output(logs_every_member=True)
        about = network.about(rows)
        jobs.append(Job(rows, main, settings, about, attacked=attacked, spec=spec, output=output))
    return jobs


def run_sweep(jobs: Sequence[Job], runner: Runner) -> Swept:
    """Make and save every audit. The comparison too is written without waiting for MLflow."""
    folders = [job.folder for job in jobs if job.folder]
    compared = comparison_folder(folders) if len(folders) > 1 else None
    runner.start((job.main.rule.setting.learner.device for job in jobs), Network.preload)
    summaries, comparison = {}, None
    for position, audit in run_jobs(jobs, runner):
        summaries[position] = audit.summary
        if compared and len(summaries) == len(jobs):
            comparison = write_comparison(folders, compared)
    return Swept([summaries[n] for n in range(len(jobs))], comparison)


def _plan(spec: AuditSpec, rows: Dataset) -> Plan:
    spec.perturbation.check(rows)
    if loo_indices := spec.loo_indices(rows):
        return spec.plan(rows, loo_indices, Network.controls if spec.controls else ())
    if spec.controls:
        raise InputError(
            "controls=true trains as many controls as removals, and there are none. "
            "Add -m loo_index=0:100."
        )
    return plan_one_model(rows, spec.seed, spec.loo_index, spec.perturbation)
