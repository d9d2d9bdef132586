"""A vote of models on disjoint parts of the rows, in which one removal changes one vote."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.parts import parts_of
from oneout.engine.rule import Part, Rule, Voter
from oneout.engine.setting import Keeping, Setting, for_voters
from oneout.errors import InputError
from oneout.formatting import percent
from oneout.learners.part import PartLearner
from oneout.learners.voting import check_parts
from oneout.measures.rules import DecisionRule
from oneout.measures.votes import Vote
from oneout.members import Member
from oneout.methods.estimator import Estimator
from oneout.methods.model import Model
from oneout.methods.network import Network
from oneout.remedies.base import Remedy, TrialFit, Voters
from oneout.summary import Settings, Summary


class Partitioned(Remedy):
    n_parts: Voters

    takes_amounts = False
    is_vote = has_proof = assumes_one_removal = True
    if_constant = "a lower remedy.n_parts"

    def settled(self, model: Model, data: Dataset) -> Model:
        """Each part settles its own encoding, epochs, attack radius and penalised groups."""
        self._refuse_pairs(data)
        check_parts(self.n_parts, data.possible_removals, "remedy.n_parts")
        return model

    def rule(self, model: Model, data: Dataset, keeping: Keeping, decision: DecisionRule) -> Rule:
        train = np.arange(data.train_rows)
        ids = np.array(data.ids[: data.train_rows], object) if data.has_ids else None
        parts = parts_of(
            data.take(train), _labels(model, data)[data.labels[train]], ids, self.n_parts
        )
        voters = tuple(_voter(model, data, rows, for_voters(keeping)) for rows in parts)
        if not any(voter.setting for voter in voters):
            raise InputError(
                f"With remedy.n_parts={self.n_parts}, no part has two classes. Use fewer parts."
            )
        return Rule(voters, Vote(), decision)

    def trial_fits(self, model: Model, rule: Rule, data: Dataset) -> list[TrialFit]:
        """An estimator may need more rows than the smallest part has."""
        if isinstance(model, Network):
            return []
        parts = [(len(v.part.rows), v.setting) for v in rule.voters if v.part and v.setting]
        rows, setting = min(parts, key=lambda part: part[0])
        name = f"{model.name}, on the {rows:,} rows of the smallest of its {self.n_parts} parts,"
        return [(name, partial(_try, setting))]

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

    def settings(self, model: Model | None = None) -> Settings:
        is_automatic = isinstance(model, Network) and model.steps is not None
        return ({"trainer.max_epochs": None} if is_automatic else {}) | super().settings()

    @classmethod
    def guarantee(cls, summary: Summary) -> list[str]:
        share, parts = summary["certified"]["test"], summary["settings"]["remedy.n_parts"]
        return [
            f"The model is a vote of {parts}, each trained on its own part of the rows. "
            f"{percent(share)} of new {summary['wording']['noun']} are certified: it is proved "
            f"that none of the {summary['possible_removals']:,} possible removals flips them, so "
            f"the exact LUF is at most {percent(1 - share)}.",
            "The proof takes the number of parts, the list of classes and the list of columns "
            "with their types as fixed beforehand.",
        ]


def _labels(model: Model, data: Dataset) -> NDArray[Any]:
    """Return each class's label as `PartitionedClassifier` would get it, since parts depend on it.

    That is the label of a Python call, or what pandas reads from a file. The papers' are 0, 1, ….
    """
    if isinstance(model, Estimator) and model.targets is not None:
        return np.array(model.targets)
    if data.encoded_once:
        return np.arange(len(data.classes))
    try:
        return np.array([{"false": 0, "true": 1}.get(c.lower(), c) for c in data.classes], float)
    except ValueError:
        return np.array(data.classes)


def _try(setting: Setting) -> None:
    (model,) = setting.learner.fit(setting.data, [Member(0)], lambda _: None)
    setting.learner.predict(model, setting.data.take(np.arange(2)))


def _voter(model: Model, data: Dataset, rows: NDArray[np.intp], keeping: Keeping) -> Voter:
    part = Part(rows, data.labels[rows])
    if len(set(part.labels.tolist())) < 2:
        return Voter(None, None, part)
    try:
        # The paper's scalings suit few rows badly, and its codebook comes from all of them.
        voter = model.voter(replace(data.split_anew(rows, rows[:0]), scaling=None), keeping, True)
    except InputError as error:
        raise InputError(f"In a part of {len(rows):,} rows: {error} Try fewer parts.") from error

    def on_everyone(setting: Setting | None) -> Setting | None:
        if setting is None:
            return None
        learner = PartLearner(setting.learner, rows)
        return Setting.here(data, learner, setting.keeping, on_everyone(setting.base))

    return Voter(on_everyone(voter.setting), voter.encoding, part)
