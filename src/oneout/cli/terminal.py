"""What the terminal shows at the end of a sweep or an audit."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from oneout.reports.reading import readings
from oneout.reports.remedies import next_step
from oneout.reports.wording import evidence, flip_sentence, headline, is_overshadowed, quality
from oneout.runner.job import Job
from oneout.runner.runner import Runner
from oneout.runner.sweep import Swept
from oneout.storage.folder import REPORT
from oneout.summary import Summary

MOST_LISTED = 10
"""In a larger sweep, models that were trained alone appear only in the comparison."""


def print_audit(summary: Summary, folder: Path | None, model: str | None = None) -> None:
    """`model` is the address of a model that was logged."""
    lines = [*_findings(summary), *([f"MLflow model: {model}"] if model else [])]
    if summary["removals"]:
        advice, command = next_step(summary)
        command = command.replace("score FOLDER", f"score {shlex.quote(str(folder))}")
        lines.append(f"{advice} {command}".strip())
    print(*lines, _report(folder), sep="\n")


def print_sweep(jobs: Sequence[Job], swept: Swept) -> None:
    for job, summary in zip(jobs, swept.summaries, strict=True):
        if len(jobs) == 1:
            print_audit(summary, job.folder)
        elif summary["removals"] or len(jobs) <= MOST_LISTED:
            print(f"[{job.label}]", *_findings(summary), _report(job.folder), "", sep="\n")
    if swept.comparison is not None:
        print(f"Comparison: {swept.comparison}")


def conclude(runner: Runner) -> None:
    """Print the counts. A failure of MLflow ends the command only now, after all its results."""
    print(f"trained {runner.trainer.trained}, reused {runner.trainer.reused}")
    if runner.tracker and runner.tracker.failure:
        raise runner.tracker.failure


def _findings(summary: Summary) -> list[str]:
    if not summary["removals"]:
        return [headline(summary), evidence(summary), *readings(summary)]
    flips = [flip_sentence(summary)] if is_overshadowed(summary) else []
    accuracy = "Test {} is {}.".format(*quality(summary))
    return [headline(summary), *flips, f"{evidence(summary)} {accuracy}", *readings(summary)]


def _report(folder: Path | None) -> str:
    return f"Report: {folder and folder / REPORT}"
