"""A vote of several seeds, which refers the people on whom they do not agree enough."""

from oneout.data.dataset import Dataset
from oneout.engine.rule import Rule
from oneout.engine.setting import Keeping, for_voters
from oneout.formatting import percent
from oneout.learners.protocol import Preflight
from oneout.learners.voting import check_models
from oneout.measures.rules import DecisionRule
from oneout.measures.votes import Vote
from oneout.methods.model import Model
from oneout.remedies.base import Remedy, Voters
from oneout.summary import Summary


class Selective(Remedy):
    n_models: Voters
    alpha: float

    takes_amounts = takes_quota = False
    is_ensemble = True

    @property
    def gives_scores(self) -> bool:
        return False

    @property
    def models_per_removal(self) -> int:
        return self.n_models

    def applied(self, model: Model, data: Dataset) -> Model:
        check_models(self.n_models, self.alpha, "remedy.")
        return model

    def rule(self, model: Model, data: Dataset, keeping: Keeping, decision: DecisionRule) -> Rule:
        voter = model.voter(data, for_voters(keeping))
        return Rule((voter,) * self.n_models, Vote(self.alpha), decision)

    def objection(self, model: Model, preflight: Preflight) -> str | None:
        if preflight.is_random:
            return None
        return (
            f"The seed changes nothing in {model.name}, so its models will all agree and nobody "
            "will be referred. remedy=partitioned suits it better."
        )

    @classmethod
    def guarantee(cls, summary: Summary) -> list[str]:
        decided, count = summary["accuracy_decided"], summary["settings"]["remedy.n_models"]
        rest = "" if decided is None else f"; among the rest, the accuracy is {percent(decided)}"
        return [
            f"The model is a vote of {count}, each with its own seed. "
            f"{percent(summary['referred']['test'])} of new {summary['wording']['noun']} are "
            f"referred, as those do not agree enough about them. Referrals count as errors{rest}. "
            "This proves nothing about removals."
        ]
