"""The mean of models on bags of people. A hash picks each bag, so a removal moves nobody else."""

from oneout.data.dataset import Dataset
from oneout.data.parts import bags_of
from oneout.engine.rule import Rule
from oneout.engine.setting import Keeping
from oneout.measures.means import Mean
from oneout.measures.rules import DecisionRule
from oneout.methods.model import Model
from oneout.options import Fraction
from oneout.remedies.base import Voters
from oneout.remedies.subsets import OnSubsets
from oneout.summary import Summary


class Bagged(OnSubsets):
    n_bags: Voters
    share: Fraction

    noun = "bag"

    @property
    def models_per_removal(self) -> int:
        return max(round(self.share * self.n_bags), 1)

    def rule(self, model: Model, data: Dataset, keeping: Keeping, decision: DecisionRule) -> Rule:
        bags = bags_of(*self._hashed(model, data), self.n_bags, self.share)
        return Rule(self._voters(model, data, bags, keeping), Mean(), decision)

    @classmethod
    def guarantee(cls, summary: Summary) -> list[str]:
        count, share = (summary["settings"][f"remedy.{key}"] for key in ("n_bags", "share"))
        return [
            f"The model is the mean of {count}, each trained on its own {share:.0%} of the people. "
            "That proves nothing, so only the retrainings of this audit speak for it."
        ]
