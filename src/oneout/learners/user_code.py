"""A user's factory, and the code that it runs."""

import hashlib
import importlib
import sys
import sysconfig
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import packages_distributions
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from oneout.errors import InputError
from oneout.files import Files

_IMPORTS = threading.Lock()
NOT_THE_MODELS = ("oneout", "__main__", "__mp_main__", "sitecustomize", "usercustomize")


@dataclass(frozen=True)
class Factory:
    """A function in a module, which is looked for in `folder` first. Only a call imports it."""

    module: str
    name: str
    folder: str | None = None

    @classmethod
    def named(cls, text: str, folder: Path) -> Self:
        """Read `module:factory` or `path/to/file.py:factory`."""
        module, _, name = text.rpartition(":")
        if not module or not name.isidentifier():
            raise InputError(f"A factory is named as module:function, got {text!r}.")
        if module.endswith(".py"):
            folder, module = (folder / module).parent, Path(module).stem
        return cls(module, name, str(folder.absolute()))

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    def imported(self) -> Any:
        # Under `importing_from`, copies of the modules stand in for those in the folder.
        if self.folder is not None and self.folder not in sys.path and not _IMPORTS.locked():
            sys.path.insert(0, self.folder)
        return getattr(importlib.import_module(self.module), self.name)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.imported()(*arguments, **options)


class TrainingFunction(Factory):
    """A function `(X, y)` that trains a model. Calling this gives it as an estimator."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        from oneout.learners.function_model import FunctionModel

        return FunctionModel(self.imported(), **options)


@dataclass(frozen=True)
class UserCode:
    """The source of a user's modules by relative path, and the libraries that they load.

    A model that was given as a Python object also has a `digest` of its pickle.
    """

    sources: dict[str, bytes] = field(default_factory=dict)
    libraries: tuple[str, ...] = ()
    digest: str = ""

    def __bool__(self) -> bool:
        return bool(self.sources or self.digest)

    def identity(self) -> dict[str, str]:
        sources = {path: source.hex() for path, source in self.sources.items()}
        return sources | ({"": self.digest} if self.digest else {})

    @property
    def files(self) -> Files:
        return {path: partial(bytes, source) for path, source in self.sources.items()}


def code_of_object(model: object) -> UserCode:
    """Hash the object's pickle, which holds the code that it uses from a script or a notebook."""
    import cloudpickle

    try:
        return UserCode(digest=hashlib.sha256(cloudpickle.dumps(model)).hexdigest())
    except Exception as error:
        raise InputError(
            f"The model cannot be pickled, so no worker can train it: {error}"
        ) from error


def code_loaded_since(before: set[str], known: UserCode, *factories: object) -> UserCode:
    """Add to the `known` code what a model imported into this worker, given what was there before.

    Only the first use of a factory in a process shows that, so later trial fits keep what it found.
    An object's modules were imported as it arrived, so they are all of the user's that are here.
    """
    modules = {each.module for each in factories if isinstance(each, Factory) and each.folder}
    if known.sources or not (modules or known.digest):
        return known
    files = {
        name: Path(file)
        for name, module in sys.modules.copy().items()
        if name in modules or name not in before or known.digest
        if isinstance(file := vars(module).get("__file__"), str) and Path(file).is_absolute()
        if name.partition(".")[0] not in NOT_THE_MODELS
    }
    sources = {
        name.replace(".", "/") + ("/__init__.py" if file.stem == "__init__" else ".py"): file
        for name, file in files.items()
        if file.suffix == ".py" and not _is_installed(file)
    }
    # A package's version need not change with its code. These copies cannot be imported.
    sources |= {f"{n}.txt": files[n] for n in modules & set(files) if _is_installed(files[n])}
    distributions = {} if known.digest else packages_distributions()
    libraries = sorted({d for name in files for d in distributions.get(name, ())})
    read = {path: file.read_bytes() for path, file in sources.items()}
    return UserCode(read, tuple(libraries), known.digest)


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    """Let the folder's modules stand in for any of the same names, for this block only."""
    names = {entry.name.removesuffix(".py") for entry in folder.glob("*")}

    def take_out() -> dict[str, ModuleType]:
        return {n: sys.modules.pop(n) for n in list(sys.modules) if n.partition(".")[0] in names}

    with _IMPORTS:
        path, others = sys.path.copy(), take_out()
        sys.path.insert(0, str(folder))
        try:
            yield
        finally:
            take_out()
            sys.path[:] = path
            sys.modules.update(others)


def place_in_users_code(error: BaseException) -> str:
    """Return " in FILE, line N" for the last of their lines that the error passed, or nothing."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        if file.is_file() and is_users(file):
            return f" in {file.name}, line {frame.lineno}"
    return ""


def is_users(file: Path | None) -> bool:
    """Whether code in this file is neither oneout's nor an installed library's."""
    return not (
        file is None or file.is_relative_to(Path(__file__).parents[1]) or _is_installed(file)
    )


def _is_installed(file: Path) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return in_packages or file.is_relative_to(sysconfig.get_path("stdlib"))
