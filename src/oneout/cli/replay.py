"""`oneout replay`: train two members of a stored audit afresh."""

from dataclasses import replace
from pathlib import Path

from oneout.cli.audit_command import AuditCommand
from oneout.cli.configs import CONF, compose
from oneout.cli.filings import filings_of
from oneout.cli.jobs import JobGroup
from oneout.cli.overrides import overrides_of
from oneout.cli.progress import progress_bar
from oneout.engine.pool import Resources, Workers
from oneout.errors import InputError, OneoutError
from oneout.measures.decisions import decision_words
from oneout.reports.wording import Summary, percent
from oneout.studies.audit.in_memory import run_in_memory
from oneout.studies.audit.request import Request
from oneout.studies.audit.trials import Trials
from oneout.studies.own.model import AuditOptions, prepare
from oneout.studies.progress import Progress
from oneout.studies.stored.explain import explain
from oneout.studies.stored.origin import can_replay, read_origin, runs_users_code


def run_replay(folder: Path, person_id: str, loo_index: int, trust_model: bool) -> None:
    """Print the person's two decisions. It is an error if they are not the audit's."""
    summary, explanations = explain(folder, person_id)
    _check(folder, summary, trust_model)
    if loo_index not in set(explanations[0].removals["loo_index"]):
        raise InputError(
            f"The audit in {folder} has no removal with the loo_index {loo_index}. "
            "--without takes no id: removals.csv has each id's loo_index."
        )
    with progress_bar() as bar, Workers(Resources(workers=1), bar.advance) as workers:
        request = _request(folder, summary, loo_index, workers, bar)
        if request.data.fingerprint != summary["data_hash"]:
            raise InputError(f"The data has changed since the audit in {folder} was made.")
        trials = run_in_memory(request, workers, bar).trials
    same = True
    for number, explanation in enumerate(explanations, start=1):
        who = f"id {explanation.person['id']}" + f", row {number}," * (len(explanations) > 1)
        stored = explanation.removals.set_index("loo_index")["decision"][loo_index]
        decided = _print_decisions(who, explanation.row, trials, summary)
        same &= decided == [explanation.person["decision"], stored]
    if not same:
        raise OneoutError(
            "These are not the audit's decisions. The model's code, a library or the processor "
            "differs from those in its summary.json."
        )
    print("Both models were trained afresh, and decide as they did in the audit.")


def _check(folder: Path, summary: Summary, trust_model: bool) -> None:
    if not can_replay(folder, summary):
        raise InputError(
            f"The audit in {folder} was made in Python, by a search for fairness or with "
            "your own configs, and cannot be rebuilt from its folder."
        )
    if runs_users_code(folder) and not trust_model:
        raise InputError(
            f"This runs the code that the audit in {folder} names. Pass --trust-model."
        )


def _print_decisions(who: str, row: int, trials: Trials, summary: Summary) -> list[str]:
    """Return the row's decision with all training rows, and without the removed person."""
    labels = ("With all training rows", f"Without id {trials.removals[0].id}")
    outcome, words = trials.baseline.outcomes[row], []
    for label, (scores, decisions) in zip(labels, (trials.baseline, *trials.without), strict=True):
        words.append(decision_words(summary["classes"])[decisions[row]])
        usual, score = summary["classes"][outcome], percent(scores[row, outcome])
        sure = f", with a score of {score} for “{usual}”" if summary["probabilities"] else ""
        print(f"{label}, {who} gets “{words[-1]}”{sure}.")
    return words


def _request(
    folder: Path, summary: Summary, loo_index: int, workers: Workers, progress: Progress
) -> Request:
    origin, settings = read_origin(folder), dict(summary["settings"])
    if origin is None:
        if not (CONF / "model" / f"{settings['model']}.yaml").exists():
            settings["model.name"] = settings.pop("model")
        group = JobGroup(compose(overrides_of(settings)), (), [loo_index])
        return replace(filings_of([group])[0].request, attacked=None)
    command = AuditCommand(**origin).here_if_moved()
    config = command.config()
    data = command.load(config).data
    options = AuditOptions([loo_index], config.seed, False, False, command.threshold)
    prepared = prepare(data, command.choice(config, data), options, {}, workers, progress)
    return replace(prepared.request, attacked=None)
