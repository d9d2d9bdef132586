"""The audits of `oneout train`, with their folders and their names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from oneout.cli.jobs import JobGroup
from oneout.cli.next_steps import search_command
from oneout.cli.overrides import key_of
from oneout.cli.terminal import conclude, print_sweep
from oneout.errors import InputError
from oneout.files import CONF
from oneout.runner import sweep
from oneout.runner.job import Job
from oneout.runner.runner import Runner
from oneout.spec.keys import refuse_idle


def run_groups(groups: Sequence[JobGroup]) -> None:
    if len({(g.options.changed(output_dir=""), g.spec.trainer.accelerator) for g in groups}) > 1:
        raise InputError(
            "workers, stack_size, cluster and trainer.accelerator each take one value in a sweep."
        )
    jobs = jobs_of(groups)
    with Runner(groups[0].options, Path.cwd(), tracks=True) as runner:
        swept = sweep.run_sweep(jobs, runner)
    print_sweep(jobs, swept)
    conclude(runner)


def jobs_of(groups: Sequence[JobGroup]) -> list[Job]:
    # Where a sweep asks for one audit both with and without controls, the later one stands.
    groups, jobs = sorted(groups, key=lambda group: bool(group.spec.controls)), {}
    for group, job in zip(groups, sweep.plan_sweep([g.spec for g in groups]), strict=True):
        parent, commands = group.options.output_folder, _next_commands(group, job)
        output = replace(job.output, parent=parent, label=_label(group, job), commands=commands)
        jobs[output.folder_for(job.settings, job.data.fingerprint)] = replace(job, output=output)
    given = [key_of(override) for group in groups for override in group.overrides]
    refuse_idle(given, {key for job in jobs.values() for key in job.settings})
    return list(jobs.values())


def _next_commands(group: JobGroup, job: Job) -> dict[str, str]:
    """A search knows only the built-in configs, and would take days on images."""
    given = [each.partition("=") for each in group.overrides]
    files = [CONF / key / f"{value}.yaml" for key, _, value in given if (CONF / key).is_dir()]
    if job.data.image_shape is not None or not all(map(Path.exists, files)):
        return {}
    keys = [f"dataset={job.settings['dataset']}", *group.overrides]
    keys += [f"seed={group.spec.seed}"] if group.spec.seed else []
    return {"search": search_command([], list(dict.fromkeys(keys)))}


def _label(group: JobGroup, job: Job) -> str:
    """Name an audit by its data, model, method and seed, and whatever else the user set."""
    # The words below say those without a dot. A recipe's keys reach the settings under others.
    keys = [key for key in job.settings if "." in key or key == "batches"]
    recipes = ("dataset.recipe.", "dataset.robust.")
    given = (each.replace("\\", "") for each in group.overrides)
    changes = [each for each in given if key_of(each) in keys or each.startswith(recipes)]
    named = ("dataset", "dataset.pairs", "model", "robustness", "fairness", "remedy", "scale")
    words = filter(None, map(job.settings.get, named))
    told = [str(word) for word in words if word not in ("redrawn", "none", "paper")]
    return ", ".join([*told, f"seed {group.spec.seed}", *changes])
