"""Ways to make a model's decisions more stable. Each module holds one, and is found by its name."""

from importlib import import_module
from pkgutil import iter_modules

from oneout.remedies.base import Remedy

REMEDIES: dict[str, type[Remedy]] = {"none": Remedy} | {
    name: getattr(import_module(f"{__name__}.{name}"), name.title().replace("_", ""))
    for _, name, _ in iter_modules(__path__)
    if name != "base"
}
