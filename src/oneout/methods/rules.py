"""From a model and its remedy to a learning rule: one model, several seeds, or several parts."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from oneout.data.dataset import Dataset
from oneout.data.parts import parts_of
from oneout.engine.rule import Part, Rule, Voter
from oneout.engine.setting import Keeping, Setting
from oneout.errors import InputError
from oneout.learners.part import PartLearner
from oneout.measures.decisions import Threshold
from oneout.measures.votes import Vote
from oneout.members import Member
from oneout.methods.estimator import Estimator
from oneout.methods.network import Network
from oneout.methods.remedy import Remedy

Model = Estimator | Network


def rule_of(
    model: Model, data: Dataset, keeping: Keeping, threshold: Threshold | None = None
) -> Rule:
    model, remedy = model.for_data(data), model.remedy
    if not remedy.is_vote:
        return Rule((model.voter(data, keeping),), None, threshold)
    # A voter has a seed of its own, as a control does.
    keeping = "no models" if keeping == "no models" else "all models"
    if remedy.name == "selective":
        voters = (model.voter(data, keeping),) * remedy.options["n_models"]
        return Rule(voters, Vote(remedy.options["alpha"]), threshold)
    train, count = np.arange(data.train_rows), remedy.options["n_parts"]
    ids = np.array(data.ids[: data.train_rows], object) if data.has_ids else None
    parts = parts_of(data.take(train), data.labels[train], ids, count)
    voters = tuple(_part(replace(model, remedy=Remedy()), data, rows, keeping) for rows in parts)
    if not any(voter.setting for voter in voters):
        raise InputError(f"With remedy.n_parts={count}, no part has two classes. Use fewer parts.")
    return Rule(voters, Vote(), threshold)


def smallest_part_preflights(model: Model, rule: Rule) -> list[tuple[str, Callable[[], None]]]:
    """An estimator that needs more rows than a part has must fail before the audit starts."""
    parts = [(len(v.part.rows), v.setting) for v in rule.voters if v.part and v.setting]
    if not parts or isinstance(model, Network):
        return []
    rows, setting = min(parts, key=lambda part: part[0])
    name = f"{model.name}, on the {rows:,} rows of the smallest of its {len(rule.voters)} parts,"
    return [(name, partial(_try, setting))]


def _try(setting: Setting) -> None:
    (model,) = setting.learner.fit(setting.data, [Member(0)], lambda _: None)
    setting.learner.predict(model, setting.data.take(np.arange(2)))


def _part(model: Model, data: Dataset, rows: NDArray[np.intp], keeping: Keeping) -> Voter:
    """The encoding, the epochs, an attack's radius and a penalty's groups are the part's own."""
    part = Part(rows, data.labels[rows])
    if len(set(part.labels.tolist())) < 2:
        return Voter(None, None, part)
    try:
        # The paper's scalings suit few rows badly, and its codebook comes from all of them.
        own = model.voter(replace(data.split_anew(rows, rows[:0]), scaling=None), keeping, True)
    except InputError as error:
        raise InputError(f"In a part of {len(rows):,} rows: {error} Try fewer parts.") from error

    def on_everyone(setting: Setting | None) -> Setting | None:
        if setting is None:
            return None
        learner = PartLearner(setting.learner, rows)
        return Setting.here(data, learner, setting.keeping, on_everyone(setting.base))

    return Voter(on_everyone(own.setting), own.encoding, part)
