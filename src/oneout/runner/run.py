"""Running audits: train what the cache lacks, measure, save and log."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from oneout.engine.cache import Cache
from oneout.engine.setting import Fit, pooled
from oneout.result import Audit
from oneout.runner.data import AuditData
from oneout.runner.job import Job, Output
from oneout.runner.log import AuditLog
from oneout.runner.models import model_of
from oneout.runner.planning import plan_job
from oneout.runner.runner import Runner
from oneout.runner.saving import models_of
from oneout.spec.audit import AuditSpec
from oneout.storage.folder import check_free
from oneout.storage.index import check_index, write_index


def run(spec: AuditSpec, data: AuditData, runner: Runner, output: Output | None = None) -> Audit:
    """Make one audit."""
    spec.perturbation.check(data.rows)
    model = model_of(spec, data)
    data.check(spec, spec.claims_proof(data.rows))
    runner.start([model.device], model.preload)
    runner.say(*data.lines)
    job = plan_job(spec, data, model, runner, output or Output())
    ((_, audit),) = run_jobs([job], runner, announces=True)
    return audit


def run_jobs(
    jobs: Sequence[Job], runner: Runner, announces: bool = False
) -> Iterator[tuple[int, Audit]]:
    """Train the jobs in shared stacks, and yield each one's position and audit once it is saved.

    MLflow is waited for only after the last.
    """
    for folder in filter(None, (job.folder for job in jobs)):
        check_free(folder)
    indexed = {job.output.parent for job in jobs if job.output.parent and not job.output.folder}
    for parent in indexed:
        check_index(parent)
    cache, tracker = runner.trainer.cache, runner.tracker
    jobs = [job.tallied(runner.trainer, runner.announces_from(announces)) for job in jobs]
    waiting = [(job, deque(job.fits), tracker and AuditLog(job, cache, tracker)) for job in jobs]
    wanted = pooled(fit for _, fits, _ in waiting for fit in fits)
    with runner.training(wanted, announces and not jobs[0].main.stats) as training:
        try:
            for missing in training.still_missing():
                for position, (job, fits, log) in enumerate(waiting):
                    if log:
                        log.catch_up(missing)
                    if _completes(fits, missing):
                        audit = _saved(job, cache)
                        if log:
                            log.finish(audit)
                        # A Python call's audit outlives the cache.
                        yield position, audit if tracker else audit.in_memory()
        finally:
            for parent in filter(Path.exists, indexed):
                write_index(parent)


def _completes(fits: deque[Fit], missing: set[Fit]) -> bool:
    """Drop the first fits while they are in the cache, and say whether the last went just now."""
    while fits and fits[0] not in missing:
        fits.popleft()
        if not fits:
            return True
    return False


def _saved(job: Job, cache: Cache) -> Audit:
    findings = job.findings(cache.load)
    audit = Audit(**vars(findings), spec=job.spec, models=models_of(job, findings.summary, cache))
    if job.folder is not None:
        audit.save(job.folder)
    return audit
