"""Cutting members into stacks, and training one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from oneout.engine.setting import Setting
from oneout.errors import FitError
from oneout.learners.protocol import Advance, Scores
from oneout.members import Member


@dataclass(frozen=True)
class Stack:
    setting: Setting
    members: tuple[Member, ...]


def cut_stacks(
    members: Mapping[Setting, Sequence[Member]], workers: int, stack_size: int | None
) -> list[Stack]:
    """Cut each setting's members, in order. By default the workers get even shares."""
    stacks = []
    busy = {setting: waiting for setting, waiting in members.items() if waiting}
    for setting, waiting in busy.items():
        workers_each = math.ceil(workers / len(busy))
        size = stack_size or _even_size(len(waiting), setting.learner.stack_size, workers_each)
        stacks += [
            Stack(setting, tuple(waiting[start : start + size]))
            for start in range(0, len(waiting), size)
        ]
    return stacks


def _even_size(members: int, largest: int, workers: int) -> int:
    """Return the size that keeps all workers busy to the end, unless stacks would get tiny.

    >>> _even_size(101, largest=26, workers=3), _even_size(4, largest=26, workers=8)
    (17, 7)
    """
    rounds = math.ceil(members / (largest * workers))
    return max(math.ceil(members / (rounds * workers)), math.ceil(largest / 4))


def train_stack(stack: Stack, advance: Advance) -> list[Scores]:
    """Fit and score a stack in this process. Anything short of finite scores is a FitError."""
    data, learner = stack.setting.data, stack.setting.learner
    if Setting.here(data, learner) != stack.setting:
        raise FitError("The training code or a library changed during the run. Run it again.")
    try:
        models = learner.fit(data, stack.members, advance)
        scores = [learner.score(model, data.features) for model in models]
    except SystemExit as stop:
        # Lightning turns SIGTERM into an exit with status 0, which must not pass for success.
        raise FitError("A worker was told to stop. The same command resumes.") from stop
    except Exception as error:
        raise FitError(
            f"Training on {data.name} failed: {type(error).__name__}: {error}"
        ) from error
    for member, member_scores in zip(stack.members, scores, strict=True):
        if not np.isfinite(member_scores).all():
            raise FitError(
                f"Training on {data.name} gave scores that are not finite, for {member}. "
                "If it diverged, lower trainer.learning_rate."
            )
    return scores
