"""`oneout replay`: train two members of a stored audit afresh."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from oneout.cli.audit_command import AuditCommand
from oneout.cli.configs import compose
from oneout.cli.filings import filings_of
from oneout.cli.jobs import JobGroup
from oneout.cli.overrides import overrides_of
from oneout.cli.progress import progress_bar
from oneout.engine.pool import Resources, Workers
from oneout.engine.trainer import Trainer
from oneout.errors import InputError, OneoutError
from oneout.files import CONF
from oneout.findings.request import Request
from oneout.findings.trials import Trials
from oneout.formatting import percent
from oneout.measures.decisions import decision_words
from oneout.reports.wording import Summary, keeps_removed_rows
from oneout.runner.planning import AuditOptions, prepare
from oneout.storage.explain import explain
from oneout.storage.origin import can_replay, read_origin, runs_users_code
from oneout.training.devices import device_for


def run_replay(folder: Path, person_id: str, loo_index: int, trust_model: bool) -> None:
    """Print the person's two decisions. It is an error if they are not the audit's."""
    summary, explanations = explain(folder, person_id)
    _check(folder, summary, trust_model)
    if loo_index not in set(explanations[0].removals["loo_index"]):
        raise InputError(
            f"The audit in {folder} has no removal with the loo_index {loo_index}. "
            "--without takes no id: removals.csv has each id's loo_index."
        )
    with _safe_imports(), progress_bar() as bar, Workers(Resources(1), bar.advance) as workers:
        request = _request(folder, summary, loo_index, trainer := Trainer(workers, bar))
        if request.data.fingerprint != summary["data_hash"]:
            raise InputError(f"The data has changed since the audit in {folder} was made.")
        trainer.train(request.fits)
        trials = request.main.trials(request.data, trainer.cache.load)
    same = True
    for number, explanation in enumerate(explanations, start=1):
        who = f"id {explanation.person['id']}" + f", row {number}," * (len(explanations) > 1)
        stored = explanation.removals.set_index("loo_index")["decision"][loo_index]
        decided = _print_decisions(who, explanation.row, trials, summary)
        same &= decided == [explanation.person["decision"], stored]
    if not same:
        cause = (
            "The model's code, a library or the processor differs from those in its summary.json."
        )
        if keeps_removed_rows(summary):
            cause = "It encoded the columns once, and this really deletes the person. Audit again."
        raise OneoutError(f"These are not the audit's decisions. {cause}")
    print("Both models were trained afresh, and decide as they did in the audit.")


@contextmanager
def _safe_imports() -> Iterator[None]:
    """Python would start a worker with the working folder on its path, which may be the audit's."""
    added = {"PYTHONSAFEPATH"} - set(os.environ)
    os.environ.update(dict.fromkeys(added, "1"))
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def _check(folder: Path, summary: Summary, trust_model: bool) -> None:
    if not can_replay(folder, summary):
        raise InputError(
            f"The audit in {folder} was made in Python, by a search for fairness or with "
            "your own configs, and cannot be rebuilt from its folder."
        )
    if runs_users_code(folder, summary) and not trust_model:
        raise InputError(
            f"This runs the code that the audit in {folder} names. Pass --trust-model."
        )


def _print_decisions(who: str, row: int, trials: Trials, summary: Summary) -> list[str]:
    """Return the row's decision with all training rows, and without the removed person."""
    labels = ("With all training rows", f"Without id {trials.removals[0].id}")
    outcome, words = trials.baseline.outcomes[row], []
    without = trials.scores_without(0), trials.stats.changes.decisions_of(0)
    for label, (scores, decisions) in zip(labels, (trials.baseline, without), strict=True):
        words.append(decision_words(summary["classes"])[decisions[row]])
        usual, score = summary["classes"][outcome], percent(scores[row, outcome])
        sure = f", with a score of {score} for “{usual}”" if summary["probabilities"] else ""
        print(f"{label}, {who} gets “{words[-1]}”{sure}.")
    return words


def _request(folder: Path, summary: Summary, loo_index: int, trainer: Trainer) -> Request:
    origin, settings = read_origin(folder), dict(summary["settings"])
    if origin is None:
        if not (CONF / "model" / f"{settings['model']}.yaml").exists():
            settings["model.name"] = settings.pop("model")
        sweep = compose(overrides_of(settings | {"trainer.accelerator": _accelerator(summary)}))
        return replace(filings_of([JobGroup(sweep, (), [loo_index])])[0].request, attacked=None)
    command = AuditCommand(**origin).here_if_moved()
    config = command.config()
    config.trainer.accelerator, data = _accelerator(summary), command.load(config).data
    options = AuditOptions([loo_index], config.seed, False, False, command.threshold)
    return replace(prepare(data, command.choice(config, data), options, {}, trainer), attacked=None)


def _accelerator(summary: Summary) -> str:
    """Another device would round differently."""
    if (device := summary["environment"]["device"]) == "cpu":
        return "cpu"
    if not device_for("auto").is_gpu:
        raise InputError(f"The audit trained on a GPU ({device}), and torch can use none here.")
    return "gpu"
