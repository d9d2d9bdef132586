"""Finding frozen steps: parts of a model that no refit changes, so may retain a removed row."""

import dis
import functools
import hashlib
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from oneout.errors import InputError
from oneout.learners.user_code import is_users

PLAIN = (str, bytes, int, float, complex, type(None), np.generic)
IGNORES_ROWS = (
    "The model gives the same scores when it is trained on other rows with other labels, so it "
    "does not learn from its training rows, and no removal could flip anyone. Pass the recipe "
    "that trains it, and not a model that is fitted, frozen or loaded from a file."
)


def refuse_frozen(steps: Sequence[str], is_unseen: bool, key: str = "frozen_unseen=true") -> None:
    if steps and not is_unseen:
        raise InputError(
            f"The model holds a step that is fitted already, and that no removal refits: "
            f"{', '.join(steps)}. A removed person could live on in it, so flips would be missed. "
            "Put the unfitted step in its place, or give a function that trains it all afresh as "
            "--fit and the fitted model as --deployed. If the step never saw these rows, say so "
            f"with {key}."
        )


def frozen_steps(unfitted: Any) -> list[str]:
    """Name the fitted models that a fresh copy of an estimator holds, or that its code uses.

    >>> from sklearn.preprocessing import FunctionTransformer, StandardScaler
    >>> frozen_steps(FunctionTransformer(StandardScaler().fit([[1], [2]]).transform))
    ['StandardScaler']
    """
    return _names(outermost(unfitted, is_fitted))


def unmoved_steps(
    first: Any,
    labels: NDArray[Any],
    refit: Callable[[NDArray[np.intp], NDArray[Any]], Any],
    score: Callable[[Any], NDArray[Any]],
) -> list[str]:
    """Refit a model on half of its rows with other labels, and name the steps that do not change.

    Those are models that a user's step loads or keeps in its `fit`. If the scores do not change,
    the model is refused, unless it gives everyone one decision, which the audit reports first.
    """
    classes, codes = np.unique(labels, return_inverse=True)
    halves = [np.flatnonzero(codes == code)[::2] for code in range(len(classes))]
    rows, scores = np.sort(np.concatenate(halves)), score(first)
    try:
        second = refit(rows, np.roll(classes, -1)[codes[rows]])
        is_same = np.array_equal(scores, score(second))
    except Exception:
        # A fit that fails on other rows does depend on its rows.
        return []
    decisions = scores if scores.ndim == 1 else scores.argmax(axis=1)
    if is_same and len(np.unique(decisions)) > 1:
        raise InputError(IGNORES_ROWS)
    before, after = ({_content(step): step for step in _kept_by_users(m)} for m in (first, second))
    return _names(step for key, step in before.items() if key in after)


def users_steps(model: Any) -> list[object]:
    """Return the outermost estimators in a model whose classes the user wrote."""

    def is_wanted(step: object) -> bool:
        return hasattr(type(step), "fit") and is_users(_file_of(type(step)))

    return list(outermost(model, is_wanted))


def _kept_by_users(model: Any) -> Iterator[object]:
    """Yield the fitted models in user steps, but not encoders or dummies, which can coincide."""

    def is_wanted(step: object) -> bool:
        telling = ("predict", "n_samples_seen_", "components_")
        is_telling = is_fitted(step) and any(hasattr(step, name) for name in telling)
        return is_telling and not type(step).__name__.startswith("Dummy")

    def is_function(step: object) -> bool:
        return type(step).__name__ == "FunctionModel"

    def is_wrapped(step: object) -> bool:
        return type(step).__name__ == "FrozenEstimator"

    yield from outermost([vars(step) for step in users_steps(model)], is_wanted)
    for trained in (each.model_ for each in outermost(model, is_function)):  # type: ignore[attr-defined]
        yield from outermost(trained, is_wrapped)
        steps = getattr(trained, "steps", ())
        yield from outermost(steps if steps else trained, is_wanted)


def _content(step: object) -> bytes:
    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # A tree's nodes have uninitialised padding bytes between their fields.
            if isinstance(value, np.ndarray) and value.dtype.names:
                return list, ([value[name].copy() for name in value.dtype.names],)
            return super().reducer_override(value)

    Pickler(file := io.BytesIO()).dump(step)
    return hashlib.sha256(file.getbuffer()).digest()


def final_step(estimator: Any) -> Any:
    while isinstance(getattr(estimator, "steps", None), list):
        estimator = estimator.steps[-1][1]
    return estimator


def is_fitted(step: Any) -> bool:
    """Whether it has attributes such as `coef_`, beyond any that its constructor sets."""
    if type(step).__name__ in ("FrozenEstimator", "Booster"):
        return True
    if isinstance(step, type | ModuleType) or not hasattr(type(step), "fit"):
        return False
    if hasattr(type(step), "is_fitted") and callable(step.is_fitted):
        return bool(step.is_fitted())
    if learned := _learned(step):
        with suppress(Exception):
            learned -= _learned(type(step)(**step.get_params(deep=False)))
    return bool(learned)


def _learned(step: Any) -> set[str]:
    attributes = getattr(step, "__dict__", {}).items()
    learned = {k for k, v in attributes if k.endswith("_") and k[0] != "_" and v is not None}
    with suppress(Exception):
        # A pipeline answers for its last step, which is looked at by itself.
        if step is final_step(step) and step.__sklearn_is_fitted__():
            learned.add("its own word")
    return learned


def _names(steps: Iterable[object]) -> list[str]:
    return sorted({type(step).__name__ for step in steps})


def outermost(root: object, is_wanted: Callable[[object], bool]) -> Iterator[object]:
    waiting, seen = [root], {}
    while waiting:
        value = waiting.pop()
        if not isinstance(value, PLAIN) and id(value) not in seen:
            # Holding it keeps its id from being given to another object.
            seen[id(value)] = value
            if is_wanted(value):
                yield value
            else:
                waiting.extend(_held_by(value))


def _held_by(value: object) -> Iterable[object]:
    match value:
        case Mapping():
            return value.values()
        case list() | tuple() | set() | frozenset():
            return value
        case np.ndarray():
            return value.flat if value.dtype == object else ()
        case functools.partial():
            return value.func, value.args, value.keywords
        case MethodType():
            return value.__self__, value.__func__
        case FunctionType():
            return _used_by(value)
        case type():
            return [*vars(value).values(), *value.__bases__] if is_users(_file_of(value)) else ()
        case ModuleType():
            return ()
    return [type(value), *getattr(value, "__dict__", {}).values()]


def _used_by(function: FunctionType) -> list[object]:
    """Return its closure and defaults, and if it is the user's, the globals that it reads."""
    used: list[object] = [function.__defaults__, function.__kwdefaults__]
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            used.append(cell.cell_contents)
    codes = [function.__code__] if is_users(Path(function.__code__.co_filename)) else []
    for code in codes:
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        names = {i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"}
        for value in map(function.__globals__.get, names):
            used.append(value)
            if isinstance(value, ModuleType) and is_users(_file_of(value)):
                used += map(vars(value).get, code.co_names)
    return used


def _file_of(named: type | ModuleType) -> Path | None:
    """Return the source file: a placeholder for a notebook's class, and None for a built-in one."""
    module = named if isinstance(named, ModuleType) else sys.modules.get(named.__module__)
    if module is None or module.__name__ == "__main__":
        return Path("notebook")
    file = getattr(module, "__file__", None)
    return None if file is None else Path(file)
