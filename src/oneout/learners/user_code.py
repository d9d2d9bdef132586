"""A user's factory, and the code that it runs."""

import importlib
import sys
import sysconfig
from dataclasses import dataclass, field
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

from oneout.errors import InputError


@dataclass(frozen=True)
class Factory:
    """A function in a module, which is looked for in `folder` first. Only a call imports it."""

    module: str
    name: str
    folder: str

    @classmethod
    def named(cls, text: str, folder: Path) -> "Factory":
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
        if self.folder not in sys.path:
            sys.path.insert(0, self.folder)
        return getattr(importlib.import_module(self.module), self.name)

    def __call__(self, *arguments: Any) -> Any:
        return self.imported()(*arguments)


@dataclass(frozen=True)
class UserCode:
    """The source of a user's own modules by relative path, and the libraries that they load."""

    sources: dict[str, bytes] = field(default_factory=dict)
    libraries: tuple[str, ...] = ()

    def identity(self) -> dict[str, str]:
        return {path: source.hex() for path, source in self.sources.items()}


def code_loaded_since(before: set[str], factory: object) -> UserCode:
    """Describe what a factory and its model imported, given the modules that were there before."""
    if not isinstance(factory, Factory):
        return UserCode()
    files = {
        name: Path(file)
        for name, module in sys.modules.copy().items()
        if name == factory.module or name not in before
        if isinstance(file := vars(module).get("__file__"), str) and Path(file).is_absolute()
        if name.partition(".")[0] != "oneout"
    }
    sources = {
        name.replace(".", "/") + ("/__init__.py" if file.stem == "__init__" else ".py"): file
        for name, file in files.items()
        if file.suffix == ".py" and not _is_installed(file)
    }
    if factory.module in files and _is_installed(files[factory.module]):
        # A package's version need not change with its code. This copy cannot be imported.
        sources[f"{factory.module}.txt"] = files[factory.module]
    distributions = packages_distributions()
    libraries = {d for name in files for d in distributions.get(name, ())}
    return UserCode({path: f.read_bytes() for path, f in sources.items()}, tuple(sorted(libraries)))


def _is_installed(file: Path) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return in_packages or file.is_relative_to(sysconfig.get_path("stdlib"))
