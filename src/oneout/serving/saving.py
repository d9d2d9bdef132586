"""Writing an audit's models to its folder."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from oneout.engine.cache import Cache
from oneout.engine.rule import Ballot, Decider, Voter
from oneout.engine.setting import Fit
from oneout.files import write_json
from oneout.findings.request import Request
from oneout.learners.estimator import EstimatorLearner
from oneout.learners.network import NetworkLearner
from oneout.learners.protocol import Delegating, Learner
from oneout.learners.scoring import Smoothed
from oneout.measures.decisions import is_nearly_constant
from oneout.methods.estimator import Estimator
from oneout.methods.rules import Model
from oneout.reports.remedies import SCORE
from oneout.reports.wording import Summary, differs_from_fitted
from oneout.serving.models import FORMAT
from oneout.storage.folder import CODE, MANIFEST

ASSUMPTIONS = {
    "frozen": "the frozen steps never saw the training rows",
    "encoded_once": "no removal changes the encoding",
}


def save_models(folder: Path, inputs: Mapping[str, Any], request: Request, store: Cache) -> None:
    """Write the baseline and each removal's models, with all that is needed to feed them."""
    data, rule, plan = request.data, request.main.rule, request.main.plan
    learner, names = _whole(rule.setting.learner), dict[Fit, str]()

    def stored(ballot: Ballot, member: str, voter: int) -> str | int | None:
        if not isinstance(ballot, tuple):
            return ballot
        name = member.replace(" ", "-") + (f".{voter}" if rule.vote else "")
        return names.setdefault(ballot, f"{name}.{learner.model_ending}")

    baseline = rule.ballots(plan.baseline.member)
    decisions = Decider(rule, store.load)(plan.baseline.member).decisions
    unseen = slice(data.train_rows, None)
    manifest = {
        "format": FORMAT,
        "inputs": {**inputs, "shape": data.shape},
        "voters": [_describe(voter) for voter in dict.fromkeys(rule.voters)],
        "vote": rule.vote and asdict(rule.vote),
        "baseline": [stored(ballot, "baseline", n) for n, ballot in enumerate(baseline)],
        "removals": [
            {
                str(n): stored(ballot, entry.name, n)
                for n, ballot in enumerate(rule.ballots(entry.member))
                if ballot != baseline[n]
            }
            for entry in plan.removals
        ],
        "classes": data.classes,
        "threshold": rule.threshold and asdict(rule.threshold),
        "cut_off": rule.cut_off and asdict(rule.cut_off),
        "assumes": _assumptions(request.about),
        "undecided": differs_from_fitted(request.about)
        or bool(request.gate and request.gate.giveaways),
        "exhaustive": len(plan.removals) == data.possible_removals,
        "nearly_constant": is_nearly_constant(decisions[unseen], data.labels[unseen]),
        "code": sorted(learner.code.sources),
        "libraries": rule.setting.versions,
    }
    write_json(folder / MANIFEST, manifest)
    for fit, name in names.items():
        (folder / name).write_bytes(store.load_model(*fit))
    learner.code.write(folder / CODE)


def _assumptions(about: Summary) -> list[str]:
    leaks = about.get("columns", {}).get("giveaways", ())
    return [
        *(said for key, said in ASSUMPTIONS.items() if about.get(key)),
        *(f"{name} is known at the time of the decision" for name in leaks),
        *["the refit stands for the fitted model, which it differs from"]
        * differs_from_fitted(about),
    ]


def score_command(model: Model) -> str:
    runs_code = isinstance(model, Estimator) or model.factory is not None
    return SCORE + " --trust-model" * runs_code


def _whole(learner: Learner[Any]) -> NetworkLearner | EstimatorLearner:
    while isinstance(learner, Delegating):
        learner = learner.learner
    assert isinstance(learner, NetworkLearner | EstimatorLearner)
    return learner


def _describe(voter: Voter) -> dict[str, Any] | None:
    if voter.setting is None:
        return None
    learner = _whole(voter.setting.learner)
    if isinstance(learner, EstimatorLearner):
        return {"kind": "estimator", "encodes": learner.encodes}
    return {
        "kind": "network",
        "recipe": asdict(learner.recipe),
        "factory": learner.factory and str(learner.factory),
        "encoding": voter.encoding and voter.encoding.columns,
        "smoothing": asdict(learner.scoring) if isinstance(learner.scoring, Smoothed) else None,
    }
