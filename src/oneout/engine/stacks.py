"""Cutting members into stacks, and training one."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from oneout.engine.cache import Cache
from oneout.engine.setting import Fit, Setting
from oneout.engine.trained import Trained
from oneout.errors import FitError
from oneout.learners.protocol import Advance
from oneout.members import Member
from oneout.models.blocks import padded


@dataclass(frozen=True)
class Stack:
    """Members that one worker takes at once, with their `models` if the setting has a base."""

    setting: Setting
    members: tuple[Member, ...]
    models: tuple[bytes, ...] = ()

    @property
    def size(self) -> int:
        return len(self.members)

    @property
    def needs(self) -> set[Fit]:
        return {(self.setting.base, member) for member in self.members if self.setting.base}

    @property
    def gives(self) -> Set[Fit]:
        return {(self.setting, member): None for member in self.members}.keys()

    def with_inputs(self, cache: Cache) -> "Stack":
        scored = self.members if self.setting.base else ()
        return replace(self, models=tuple(cache.load_model(self.setting, each) for each in scored))

    def run(self, advance: Advance) -> list[Trained]:
        return train_stack(self, advance)

    def save(self, result: list[Trained], cache: Cache) -> None:
        for member, trained in zip(self.members, result, strict=True):
            cache.save(self.setting, member, trained)


def cut_stacks(
    members: Mapping[Setting, Sequence[Member]], workers: int, stack_size: int | None
) -> list[Stack]:
    """Cut each setting's members, in order."""
    stacks = []
    for setting, waiting in members.items():
        size = stack_size_for(setting, len(waiting), workers, stack_size)
        stacks += [
            Stack(setting, tuple(waiting[start : start + size]))
            for start in range(0, len(waiting), size)
        ]
    return stacks


def stack_size_for(setting: Setting, members: int, workers: int, chosen: int | None) -> int:
    """Unless the user has chosen a size, the workers get even shares."""
    even = _even_size(max(members, 1), setting.learner.stack_size, workers)
    return chosen or padded(even, setting.learner.stack_step)


def _even_size(members: int, largest: int, workers: int) -> int:
    """Return the size that keeps all workers busy to the end, unless stacks would get tiny.

    >>> _even_size(101, largest=26, workers=3), _even_size(4, largest=26, workers=8)
    (17, 7)
    """
    rounds = math.ceil(members / (largest * workers))
    return max(math.ceil(members / (rounds * workers)), math.ceil(largest / 4))


def train_stack(stack: Stack, advance: Advance) -> list[Trained]:
    """Fit and score a stack in this process. Anything short of finite scores is a FitError."""
    setting = stack.setting
    if Setting.here(setting.data, setting.learner, setting.keeping, setting.base) != setting:
        raise FitError("The training code or a library changed during the run. Run it again.")
    try:
        if setting.base is None:
            models: Iterable[object] = _fitted(stack, advance)
        else:
            models = _loaded(stack, advance)
        return [_finish(setting, *pair) for pair in zip(stack.members, models, strict=True)]
    except SystemExit as stop:
        # Lightning turns SIGTERM into an exit with status 0, which must not pass for success.
        raise FitError("A worker was told to stop. The same command resumes.") from stop
    except FitError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise FitError(f"Training on {setting.data.name} failed: {cause}") from error


def _fitted(stack: Stack, advance: Advance) -> list[object]:
    data, models = stack.setting.data, dict[Member, object]()
    for edit in dict.fromkeys(member.edit for member in stack.members):
        alike = [member for member in stack.members if member.edit == edit]
        table = data if edit is None else edit.applied(data)
        models |= zip(alike, stack.setting.learner.fit(table, alike, advance), strict=True)
    return [models[member] for member in stack.members]


def _loaded(stack: Stack, advance: Advance) -> Iterator[object]:
    for stored in stack.models:
        yield stack.setting.learner.load(stored)
        advance(1)


def _finish(setting: Setting, member: Member, model: object) -> Trained:
    data, learner = setting.data, setting.learner
    prediction = learner.predict(model, data.features)
    if not np.isfinite(prediction.scores).all():
        which = "on changed rows" if member.draw or member.edit else "on all rows"
        which = f"without id {data.ids[member.left_out[0]]}" if member.left_out else which
        raise FitError(
            f"Training on {data.name} {which} gave scores that are not finite. If a network "
            "diverged, lower trainer.learning_rate."
        )
    return Trained.of(prediction, learner.dump(model) if setting.keeps(member) else b"")
