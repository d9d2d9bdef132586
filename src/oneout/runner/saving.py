"""An audit's models, with the manifest that says how to feed them."""

import io
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import cloudpickle
import numpy as np

from oneout.engine.cache import Cache
from oneout.engine.rule import Ballot, Voter
from oneout.engine.setting import Fit, Setting
from oneout.files import Files, json_bytes
from oneout.learners.network import NetworkLearner
from oneout.learners.protocol import Delegating, Learner
from oneout.learners.scoring import Smoothed
from oneout.learners.user_code import Factory
from oneout.members import Member
from oneout.reports.wording import differs_from_fitted
from oneout.runner.job import Job
from oneout.serving.manifest import FORMAT, Manifest, StoredBallot, StoredVoter
from oneout.serving.models import SavedModels
from oneout.storage.folder import CODE, FACTORY, MANIFEST
from oneout.summary import Summary

if TYPE_CHECKING:
    from oneout.learners.estimator import EstimatorLearner

CHECKED_SCORES = 20
ASSUMPTIONS = {
    "frozen": "the frozen steps never saw the training rows",
    "encoded_once": "no removal changes the encoding",
}


def models_of(job: Job, summary: Summary, cache: Cache) -> SavedModels | None:
    """Return the baseline's and each removal's models, which stay in the cache until used."""
    if job.inputs is None:
        return None
    rule, inputs = job.main.rule, job.inputs.copy()
    inputs["shape"] = job.data.shape
    manifest: Manifest = {
        "format": FORMAT,
        "inputs": inputs,
        "voters": [],
        "vote": asdict(rule.vote) if rule.vote else None,
        "baseline": [],
        "removals": [],
        "classes": summary["classes"],
        "decision": rule.decision.stored,
        "assumes": _assumptions(summary),
        "undecided": differs_from_fitted(summary) or bool(job.gate and job.gate.leaks),
        "exhaustive": summary["exhaustive"]
        and job.main.plan.removals.perturbation.takes_one_person,
        "nearly_constant": summary["nearly_constant"],
        "code": [],
        "libraries": rule.setting.versions,
    }
    files = (_add_rows if job.main.shortcut else _add_members)(manifest, job, cache)
    return SavedModels({**files, MANIFEST: partial(json_bytes, manifest)})


def _add_members(manifest: Manifest, job: Job, cache: Cache) -> Files:
    rule, plan = job.main.rule, job.main.plan
    learner, names = _whole(rule.setting.learner), dict[Fit, str]()

    def stored(ballot: Ballot, member: str, voter: int) -> StoredBallot:
        if not isinstance(ballot, tuple):
            return ballot
        name = member.replace(" ", "-") + (f".{voter}" if rule.vote else "")
        return names.setdefault(ballot, f"{name}.{learner.model_ending}")

    baseline = rule.ballots(plan.baseline.member)
    manifest["voters"] = [_describe(voter) for voter in dict.fromkeys(rule.voters)]
    manifest["baseline"] = [stored(ballot, "baseline", n) for n, ballot in enumerate(baseline)]
    manifest["removals"] = [
        {
            str(n): stored(ballot, entry.name, n)
            for n, ballot in enumerate(rule.ballots(entry.member))
            if ballot != baseline[n]
        }
        for entry in plan.removals
    ]
    manifest["code"] = sorted(learner.code.sources)
    files = {f"{CODE}/{path}": read for path, read in learner.code.files.items()}
    files |= {name: partial(_model, cache, *fit) for fit, name in names.items()}
    if isinstance(learner, NetworkLearner) and _factory_name(learner) == FACTORY:
        files[FACTORY] = partial(bytes, cloudpickle.dumps(learner.factory))
    return files


def _add_rows(manifest: Manifest, job: Job, cache: Cache) -> Files:
    """The shortcut stores no model: its recipe and the rows give every one."""
    from oneout.learners.labels import renumbered
    from oneout.learners.linear_recipe import built, linear_recipe
    from oneout.serving.stored_rows import rows_file

    data, setting = job.data, job.main.rule.setting
    learner, (train, test) = (
        cast("EstimatorLearner", setting.learner),
        np.split(np.arange(len(data.labels)), [data.train_rows]),
    )
    owner = data.removal_of_row
    arrays = {"labels": data.labels[train], "loo_index": owner, "weights": data.weights_of(train)}
    given: dict[str, Any] = {name: each for name, each in arrays.items() if each is not None}
    np.savez_compressed(labels := io.BytesIO(), **given)
    files = {
        "training": rows_file("training", data.take(train), manifest["inputs"]),
        "test": rows_file("test", data.take(test), manifest["inputs"]),
        "labels": ("labels.npz", labels.getvalue()),
    }
    baseline = cache.load(setting, job.main.plan.baseline.member)
    manifest["shortcut"] = {
        "recipe": linear_recipe(
            renumbered(built(learner.recipe), learner.targets, learner.targets)
        ),
        "encodes": learner.encodes,
        "files": {part: name for part, (name, _) in files.items()},
        "first_scores": baseline.scores[train[:CHECKED_SCORES], -1].tolist(),
    }
    return {name: partial(bytes, content) for name, content in files.values()}


def _model(cache: Cache, setting: Setting, member: Member) -> bytes:
    is_tallied = cache.has(setting.models_only, member)
    return cache.load_model(setting.models_only if is_tallied else setting, member)


def _assumptions(summary: Summary) -> list[str]:
    leaks = summary["columns"]["giveaways"] if "columns" in summary else ()
    return [
        *(said for key, said in ASSUMPTIONS.items() if summary.get(key)),
        *(f"{name} is known at the time of the decision" for name in leaks),
        *["the refit stands for the fitted model, which it differs from"]
        * differs_from_fitted(summary),
    ]


def _whole(learner: Learner[Any]) -> "NetworkLearner | EstimatorLearner":
    while isinstance(learner, Delegating):
        learner = learner.learner
    return cast("NetworkLearner | EstimatorLearner", learner)


def _factory_name(learner: NetworkLearner) -> str | None:
    """A function that was given in Python is stored as a pickle."""
    if learner.factory is None:
        return None
    return str(learner.factory) if isinstance(learner.factory, Factory) else FACTORY


def _describe(voter: Voter) -> StoredVoter | None:
    if voter.setting is None:
        return None
    learner = _whole(voter.setting.learner)
    if not isinstance(learner, NetworkLearner):
        described: StoredVoter = {"kind": "estimator", "encodes": learner.encodes}
        if learner.native is not None and not learner.encodes:
            described["native"] = asdict(learner.native)
        return described
    return {
        "kind": "network",
        "recipe": asdict(learner.recipe),
        "factory": _factory_name(learner),
        "encoding": voter.encoding and voter.encoding.columns,
        "smoothing": asdict(learner.scoring) if isinstance(learner.scoring, Smoothed) else None,
    }
