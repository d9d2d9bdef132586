"""Finding what a refit leaves as it was: a removed row may live on in that."""

import dis
import functools
import hashlib
import io
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
            f"Put the unfitted step in its place. If it never saw these rows, say so with {key}."
        )


def frozen_steps(unfitted: Any) -> list[str]:
    """Name the fitted models that a fresh copy of an estimator holds, or that its code uses.

    >>> from sklearn.preprocessing import FunctionTransformer, StandardScaler
    >>> frozen_steps(FunctionTransformer(StandardScaler().fit([[1], [2]]).transform))
    ['StandardScaler']
    """
    return _names(_outermost(unfitted, is_fitted))


def unmoved_steps(first: Any, second: Any) -> list[str]:
    """Name the models inside an estimator that came out alike from other rows and other labels.

    Its `fit` loads or keeps those. A scaler or a model of the mean can come out alike by chance.
    """

    def is_predictor(step: object) -> bool:
        is_trivial = type(step).__name__.startswith("Dummy")
        return step not in (first, second) and hasattr(step, "predict") and not is_trivial

    found = []
    for estimator in (first, second):
        is_own = is_users(_file_of(type(final_step(estimator))))
        steps = _outermost(estimator, lambda s: is_fitted(s) and is_predictor(s)) if is_own else ()
        found.append({_content(step): step for step in steps})
    return _names(step for key, step in found[0].items() if key in found[1])


def _content(step: object) -> bytes:
    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # Between the fields of a tree's nodes lie bytes that were never set.
            if isinstance(value, np.ndarray) and value.dtype.names:
                return list, ([value[name].copy() for name in value.dtype.names],)
            return super().reducer_override(value)

    Pickler(file := io.BytesIO()).dump(step)
    return hashlib.sha256(file.getbuffer()).digest()


def other_rows(labels: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Return half of each class's rows, and for every row the label of the next class."""
    classes, codes = np.unique(labels, return_inverse=True)
    halves = [np.flatnonzero(codes == code)[::2] for code in range(len(classes))]
    return np.sort(np.concatenate(halves)), np.roll(classes, -1)[codes]


def final_step(estimator: Any) -> Any:
    while isinstance(getattr(estimator, "steps", None), list):
        estimator = estimator.steps[-1][1]
    return estimator


def is_fitted(step: Any) -> bool:
    """Whether it has attributes such as `coef_`, beyond any that it is made with."""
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


def _learned(step: object) -> set[str]:
    attributes = getattr(step, "__dict__", {}).items()
    return {k for k, v in attributes if k.endswith("_") and k[0] != "_" and v is not None}


def _names(steps: Iterable[object]) -> list[str]:
    return sorted({type(step).__name__ for step in steps})


def _outermost(root: object, is_wanted: Any) -> Iterator[object]:
    waiting, seen = [root], {}
    while waiting:
        value = waiting.pop()
        if not isinstance(value, PLAIN) and id(value) not in seen:
            # Holding it keeps its id from being given to another object.
            seen[id(value)] = value
            if is_wanted(value):
                yield value
            else:
                waiting += _held_by(value)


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
    """A class from a notebook has no file, and a built-in one has none either."""
    module = named if isinstance(named, ModuleType) else sys.modules.get(named.__module__)
    if module is None or module.__name__ == "__main__":
        return Path("notebook")
    file = getattr(module, "__file__", None)
    return None if file is None else Path(file)
