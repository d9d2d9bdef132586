"""The audits of a search's typical and selected models."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oneout.data.dataset import Dataset
from oneout.engine.cache import Cache
from oneout.engine.plan import plan_audit
from oneout.engine.rule import Rule
from oneout.findings.request import MAIN, Arm, Request
from oneout.learners.network import NetworkLearner
from oneout.methods.network import Network
from oneout.runner.data import OwnData
from oneout.runner.filing import Filing
from oneout.searches.fairness.candidates import Candidate, Space
from oneout.serving.saving import save_models
from oneout.storage.folder import MODELS
from oneout.storage.search_folder import AUDITED


@dataclass(frozen=True)
class Audits:
    """`data` has the training and test rows, and `network` what all candidates share.

    `settings_of` gives a learner's keys.
    """

    data: Dataset
    own: OwnData
    network: Network
    loo_indices: Sequence[int]
    settings_of: Callable[[NetworkLearner], dict[str, Any]]

    def filings(
        self, space: Space, chosen: Mapping[str, Candidate | None], folder: Path
    ) -> dict[str, Filing]:
        return {
            name: self._filing(space, name, c, folder) for name in AUDITED if (c := chosen[name])
        }

    def _filing(self, space: Space, name: str, candidate: Candidate, folder: Path) -> Filing:
        learner = space.learner_of(candidate)
        voter = self.network.voter_of(learner, self.data, "all models")
        rule = Rule((voter,))
        plan = plan_audit(self.data, space.seed, self.loo_indices)
        about = {**self.own.about, "model": {"has_randomness": True, "encoded_by_oneout": True}}
        about |= self.network.about(self.data)
        settings = {"dataset": self.data.name, "model": "network", **self.settings_of(learner)}
        arms = {MAIN: Arm(rule, plan)}
        request = Request(self.data, arms, settings, about, space.robustness.attacked(rule.setting))

        def attach(store: Cache, staged: Path) -> None:
            save_models(staged / MODELS, self.own.inputs, request, store)

        label = f"{self.data.name}, audit of {candidate.name}"
        return Filing(request, label, folder / name, indexed=False, attach=attach)
