"""A vote or a mean of models on disjoint parts of the rows, of which a removal changes one."""

from typing import Literal

import numpy as np

from oneout.data.dataset import Dataset
from oneout.data.parts import parts_of
from oneout.engine.rule import Rule
from oneout.engine.setting import Keeping
from oneout.errors import InputError
from oneout.formatting import percent
from oneout.learners.voting import check_parts
from oneout.measures.means import Mean
from oneout.measures.rules import DecisionRule
from oneout.measures.votes import Vote
from oneout.methods.model import Model
from oneout.remedies.base import Voters
from oneout.remedies.subsets import OnSubsets
from oneout.summary import Summary


class Partitioned(OnSubsets):
    n_parts: Voters
    voting: Literal["hard", "soft"] = "hard"

    noun = "part"
    takes_amounts = takes_quota = False
    has_proof = assumes_one_removal = True
    if_constant = "a lower remedy.n_parts"

    @property
    def gives_scores(self) -> bool:
        return self.voting == "soft"

    @property
    def own_keys(self) -> dict[str, object]:
        """A vote's settings lack `voting`, so that its folder keeps its name."""
        return {key: value for key, value in super().own_keys.items() if value != "hard"}

    def settled(self, model: Model, data: Dataset) -> Model:
        model = super().settled(model, data)
        check_parts(self.n_parts, data.possible_removals, "remedy.n_parts")
        return model

    def rule(self, model: Model, data: Dataset, keeping: Keeping, decision: DecisionRule) -> Rule:
        voters = self._voters(
            model, data, parts_of(*self._hashed(model, data), self.n_parts), keeping
        )
        if self.gives_scores:
            return Rule(voters, Mean(is_disjoint=True), decision)
        return Rule(voters, Vote(), decision)

    def check_provable(self, data: Dataset) -> None:
        train = slice(data.train_rows)
        ids, labels = np.array(data.ids[train], object), data.labels[train]
        for k, name in enumerate(data.classes if len(data.classes) > 2 else ()):
            if len(set(ids[labels == k])) == 1:
                raise InputError(
                    f"Only one training person has the class {name!r}. Without them every part "
                    "would change, so remedy=partitioned could prove nothing. Correct or delete "
                    "their rows."
                )

    @classmethod
    def guarantee(cls, summary: Summary) -> list[str]:
        share, parts = summary["certified"]["test"], summary["settings"]["remedy.n_parts"]
        kind = "the mean" if "remedy.voting" in summary["settings"] else "a vote"
        return [
            f"The model is {kind} of {parts}, each trained on its own part of the rows. "
            f"{percent(share)} of new {summary['wording']['noun']} are certified: it is proved "
            f"that none of the {summary['possible_removals']:,} possible removals flips them, so "
            f"the exact LUF is at most {percent(1 - share)}.",
            "The proof takes the number of parts, the list of classes and the list of columns "
            "with their types as fixed beforehand.",
        ]
